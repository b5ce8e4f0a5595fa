#include "CplusplusFactor/search.h"

#include <algorithm>

#include "CplusplusFactor/search_subtrees.h"
#include "base/progress.h"

namespace arborlu::detail {

template <class T>
PivotSearch<T>::PivotSearch(Backend<T>& backend, const Tree& tree, const Pattern& a,
                            const SearchRequest& request, std::shared_ptr<const Assembly> assembly)
    : backend_(backend),
      tree_(tree),
      request_(request),
      assembly_(assembly ? std::move(assembly)
                         : std::make_shared<const Assembly>(
                               map_assembly(tree, a, is_symmetric(request.symmetry)))) {}

template <class T>
bool PivotSearch<T>::run(const ScaledMatrix<T>& a, bool roots_finish, const DeviceSlots& slots) {
  Device& device = backend_.device();
  const NamedRange range(device, "search");
  const Assembly& assembly = *assembly_;
  Tuning tuning = backend_.tuning();
  if (device.is_gpu()) tuning.subtree_size = 0;
  levels_.emplace(tree_, assembly, tuning, request_, roots_finish);
  Mirrors mirror(device);
  const Buffer<T> values(device, assembly.slot_start.back());
  const Buffer<Index> places(device, tree_.fronts());
  a.fill_slots(backend_, slots.slots_or(assembly, mirror), values.data());
  AssembleForSearch<T> assemble{};
  assemble.place_in_level = places.data();
  assemble.first = mirror(tree_.first);
  assemble.child_start = mirror(assembly.child_start);
  assemble.children = mirror(assembly.children);
  assemble.map = mirror(assembly.row_map);
  assemble.slot_start = mirror(assembly.slot_start);
  assemble.list_start = mirror(tree_.start);
  assemble.places = slots.places_or(assembly, mirror);
  assemble.values = values.data();
  assemble.symmetry = request_.symmetry;

  std::optional<SubtreeSearch<T>> subtrees;
  if (!levels_->subtrees().empty() &&
      !subtrees.emplace(backend_, tree_, *levels_, assemble, request_.thresholds).run())
    return false;
  reserve_levels();
  while (levels_->ascend()) {
    advance_to(levels_->share_done());
    if (!levels_->within_growth()) return false;
    std::swap(current_, below_);
    upload_level(roots_finish);
    assemble.level = current_.view();
    assemble.below = subtrees ? subtrees->waiting() : below_.view();
    search_whole(assemble, levels_->places(SearchLevels::tiny), SearchLevels::tiny_front);
    search_whole(assemble, levels_->places(SearchLevels::whole), backend_.tuning().search_whole);
    search_in_panels(assemble, levels_->places(SearchLevels::in_panels));
    record_level();
    if (subtrees) subtrees->pass_level(level_);
  }
  return levels_->outcome.is_complete || levels_->within_growth();
}

// Allocating is slow on a GPU, and touching fresh memory is slow on a CPU. So the storage for both levels
// starts out large enough for the usual number of delays.
template <class T>
void PivotSearch<T>::reserve_levels() {
  Device& device = backend_.device();
  for (const auto& [storage, sizes] :
       {std::pair(&below_, levels_->peak_sizes(0)), std::pair(&current_, levels_->peak_sizes(1))}) {
    storage->fronts.reserve(device, sizes.fronts);
    storage->labels.reserve(device, sizes.labels + sizes.labels / 4);
    storage->matrices.reserve(device, sizes.scalars + sizes.scalars / 16);
    outcomes_.reserve(device, sizes.fronts);
    level_.reserve(sizes.fronts);
    eliminated_.reserve(sizes.fronts);
  }
}

template <class T>
void PivotSearch<T>::upload_level(bool roots_finish) {
  Device& device = backend_.device();
  const auto reserve = [&](auto& buffer, Count count) {
    return buffer.reserve(device, count <= buffer.size() ? count : count + count / 4);
  };
  const SearchLevels::Sizes& sizes = levels_->sizes();
  T* matrices = reserve(current_.matrices, sizes.scalars);
  reserve(current_.labels, sizes.labels);
  reserve(current_.fronts, sizes.fronts);
  reserve(outcomes_, sizes.fronts);
  level_.resize(sizes.fronts);
  eliminated_.resize(sizes.fronts);
  levels_->for_fronts([&](Index f, Index size, const SearchLevels::Sizes& before) {
    SearchFront<T>& front = level_[before.fronts] =
        unsearched_front<T>(tree_, f, size - tree_.updates(f), roots_finish);
    front.a = matrices + before.scalars;
    front.labels = before.labels;
  });
  device.copy(current_.fronts.data(), level_.data(), sizes.fronts);
}

template <class T>
void PivotSearch<T>::search_whole(AssembleForSearch<T> assemble, Range fronts, Index rows) {
  assemble.first_front = fronts.begin;
  backend_.for_teams(fronts.size(), rows, assemble);
  backend_.for_teams(
      fronts.size(), rows,
      SearchPanels<T>{current_.view(), fronts.begin, request_.thresholds, is_symmetric(request_.symmetry),
                      outcomes_.data(), nullptr, nullptr, nullptr});
}

// The tile lists cover the most that any round can need, so the host reads back only whether the fronts are
// done.
template <class T>
void PivotSearch<T>::search_in_panels(AssembleForSearch<T> assemble, Range fronts) {
  if (fronts.size() == 0) return;
  Device& device = backend_.device();
  const TileShape shape = backend_.tuning().gemm_tile;
  enum { stripes, solves, updates, schur_updates, kinds };
  std::array<Array<Tile>, kinds> lists;
  const auto add = [&](int kind, Index op, Index count) {
    for (Index t = 0; t < count; ++t) lists[kind].push_back({op, t});
  };
  const auto grid = [&](Index m, Index n) { return divide_up(m, shape.rows) * divide_up(n, shape.columns); };
  Index most_rows = 0, most_candidates = 0;
  for (Index k = 0; k < fronts.size(); ++k) {
    const SearchFront<T>& f = level_[fronts.begin + k];
    const Index rest = f.size - f.candidates;
    add(stripes, fronts.begin + k, divide_up(f.size, AssembleForSearch<T>::stripe));
    add(solves, k, divide_up(f.size, backend_.tuning().trsm_rows));
    add(updates, 2 * k, grid(f.size, f.candidates));
    add(updates, 2 * k + 1, grid(f.candidates, rest));
    add(schur_updates, k, grid(rest, rest));
    most_rows = std::max(most_rows, f.size);
    most_candidates = std::max(most_candidates, f.candidates);
  }
  Count total = 0;
  for (const auto& list : lists) total += length(list);
  std::array<Tile*, kinds> tiles{};
  Tile* next = tiles_.reserve(device, total <= tiles_.size() ? total : 2 * total);
  for (int kind = 0; kind < kinds; ++kind) {
    tiles[kind] = std::exchange(next, next + length(lists[kind]));
    device.copy(tiles[kind], lists[kind].data(), length(lists[kind]));
  }

  assemble.stripes = tiles[stripes];
  backend_.for_teams(length(lists[stripes]), std::min(most_rows, 256), assemble);
  TrsmOp<T>* solve_ops = solves_.reserve(device, fronts.size());
  GemmOp<T>* update_ops = updates_.reserve(device, 3 * Count{fronts.size()});
  GemmOp<T>* schur_ops = update_ops + 2 * Count{fronts.size()};
  const SearchPanels<T> panels{
      current_.view(),  fronts.begin, request_.thresholds, is_symmetric(request_.symmetry),
      outcomes_.data(), solve_ops,    update_ops,          schur_ops};
  const FrontView<T> no_fronts{};
  const auto done = eliminated_.begin() + fronts.begin;
  Index rounds = std::max(divide_up(most_candidates, search_panel), 1);
  do {
    for (; rounds > 0; --rounds) {
      backend_.for_teams(fronts.size(), most_rows, panels);
      backend_.solve_panels(no_fronts, {solve_ops, tiles[solves], length(lists[solves])});
      backend_.update(no_fronts, {update_ops, tiles[updates], length(lists[updates])});
    }
    device.download(&*done, outcomes_.data() + fronts.begin, fronts.size());
    rounds = 1;
  } while (std::find(done, done + fronts.size(), none) != done + fronts.size());
  backend_.update(no_fronts, {schur_ops, tiles[schur_updates], length(lists[schur_updates])});
}

template <class T>
void PivotSearch<T>::record_level() {
  backend_.device().copy(levels_->level_labels(), current_.labels.data(), levels_->sizes().labels);
  backend_.device().download(eliminated_.data(), outcomes_.data(), length(eliminated_));
  levels_->record(eliminated_.data());
}

#define INSTANTIATE(T) template class PivotSearch<T>;
ARBORLU_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace arborlu::detail
