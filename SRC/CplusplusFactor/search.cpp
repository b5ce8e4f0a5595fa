#include "CplusplusFactor/search.h"

#include <algorithm>
#include <numeric>

#include "base/parallel.h"

namespace arborlu::detail {
namespace {

constexpr Index tiny_front = 32;  // One warp's worth of rows.
constexpr double area_allowance =
    2;  // Fronts that pass a pivot on grow in area sooner than in factor entries.
constexpr Count front_grain = 4096;

struct Depths {
  Array<Index> start, fronts;
};

Depths sort_by_depth(const Tree& tree) {
  Array<Index> depth(tree.fronts());
  Depths depths{Array<Index>(1, 0), Array<Index>(tree.fronts())};
  for (Index f = tree.fronts() - 1; f >= 0; --f) {
    depth[f] = tree.parent[f] == none ? 0 : depth[tree.parent[f]] + 1;
    if (depth[f] + 1 == length(depths.start)) depths.start.push_back(0);
    ++depths.start[depth[f]];
  }
  std::partial_sum(depths.start.begin(), depths.start.end(), depths.start.begin());
  for (Index f = tree.fronts() - 1; f >= 0; --f) depths.fronts[--depths.start[depth[f]]] = f;
  return depths;
}

double squared(Index size) { return static_cast<double>(size) * size; }

}  // namespace

template <class T>
PivotSearch<T>::PivotSearch(Backend<T>& backend, const Tree& tree, const Pattern& a,
                            const SearchRequest& request)
    : PivotSearch(backend, tree, map_assembly(tree, a, is_symmetric(request.symmetry)), request) {}

template <class T>
PivotSearch<T>::PivotSearch(Backend<T>& backend, const Tree& tree, Assembly assembly,
                            const SearchRequest& request)
    : backend_(backend),
      tree_(tree),
      request_(request),
      assembly_(std::move(assembly)),
      place_(tree.fronts()),
      entries_(cost_of(tree).entries) {
  outcome_.fronts.resize(tree.fronts());
  outcome_.labels.reserve(tree.eliminated() + tree.eliminated() / 2);
  for (Index f = 0; f < tree.fronts(); ++f) area_ += squared(tree.size(f));
  entry_limit_ = request.growth * (entries_ + growth_slack);
  area_limit_ = request.growth * area_allowance * (area_ + growth_slack);
}

template <class T>
bool PivotSearch<T>::run(const ScaledMatrix<T>& a, bool roots_finish) {
  Device& device = backend_.device();
  const NamedRange range(device, "search");
  Mirrors mirror(device);
  const Buffer<T> values(device, length(assembly_.places));
  a.fill_slots(backend_, mirror(assembly_.slots), values.data());
  AssembleForSearch<T> assemble{};
  assemble.first = mirror(tree_.first);
  assemble.child_start = mirror(assembly_.child_start);
  assemble.map = mirror(assembly_.row_map);
  assemble.slot_start = mirror(assembly_.slot_start);
  assemble.list_start = mirror(tree_.start);
  assemble.places = mirror(assembly_.places);
  assemble.values = values.data();
  assemble.symmetry = request_.symmetry;

  Depths depths = sort_by_depth(tree_);
  reserve_levels(depths.start, depths.fronts);
  for (Index depth = length(depths.start) - 2; depth >= 0; --depth) {
    const std::span<Index> ids(depths.fronts.data() + depths.start[depth],
                               depths.fronts.data() + depths.start[depth + 1]);
    const Classes classes = describe_level(ids, roots_finish);
    if (!within_growth()) return false;
    std::swap(current_, below_);
    upload_level(ids);
    assemble.level = current_.view();
    assemble.below = below_.view();
    assemble.child_places = child_places_.data();
    search_whole(assemble, {0, classes.tiny}, tiny_front);
    search_whole(assemble, {classes.tiny, classes.whole}, backend_.tuning().search_whole);
    search_in_panels(assemble, {classes.whole, length(ids)});
    record_level();
  }
  return true;
}

// Allocations are slow on a GPU, and fresh memory is on a CPU, so the two storages start large enough for
// most delays.
template <class T>
void PivotSearch<T>::reserve_levels(const Array<Index>& start, const Array<Index>& fronts) {
  struct Sizes {
    Count fronts = 0, labels = 0, scalars = 0;
  };
  std::array<Sizes, 2> most{};
  const Index depths = length(start) - 1;
  for (Index depth = 0; depth < depths; ++depth) {
    Sizes level{start[depth + 1] - start[depth]};
    for (Index k = start[depth]; k < start[depth + 1]; ++k) {
      level.labels += tree_.pivots(fronts[k]);
      level.scalars += Count{tree_.size(fronts[k])} * (tree_.size(fronts[k]) + 1);
    }
    Sizes& sizes = most[(depths - depth) % 2];
    sizes = {std::max(sizes.fronts, level.fronts), std::max(sizes.labels, level.labels),
             std::max(sizes.scalars, level.scalars)};
  }
  Device& device = backend_.device();
  for (const auto& [storage, sizes] : {std::pair(&current_, most[0]), std::pair(&below_, most[1])}) {
    storage->fronts.reserve(device, sizes.fronts);
    storage->labels.reserve(device, sizes.labels + sizes.labels / 4);
    storage->matrices.reserve(device, sizes.scalars + sizes.scalars / 16);
    outcomes_.reserve(device, sizes.fronts);
    child_places_.reserve(device, sizes.fronts);
  }
}

// Sizes the level's fronts from their children's delays, and sorts them into classes.
template <class T>
typename PivotSearch<T>::Classes PivotSearch<T>::describe_level(std::span<Index> ids, bool roots_finish) {
  parallel_for(length(ids), front_grain, [&](Index k) {
    Index candidates = tree_.pivots(ids[k]);
    for (const Index child : assembly_.children_of(ids[k]))
      candidates += outcome_.fronts[child].candidates - outcome_.fronts[child].eliminated;
    outcome_.fronts[ids[k]].candidates = candidates;
  });
  const auto size = [&](Index f) { return outcome_.fronts[f].candidates + tree_.updates(f); };
  const Index most_whole = backend_.tuning().search_whole;
  const auto whole = std::partition(ids.begin(), ids.end(), [&](Index f) { return size(f) <= most_whole; });
  const auto tiny = std::partition(ids.begin(), whole, [&](Index f) { return size(f) <= tiny_front; });
  level_.resize(ids.size());
  level_labels_ = 0;
  Index children = 0;
  for (Index k = 0; k < length(ids); ++k) {
    const Index f = ids[k], candidates = outcome_.fronts[f].candidates;
    const bool must_finish = tree_.parent[f] == none && (roots_finish || tree_.updates(f) == 0);
    level_[k] = {nullptr, level_labels_,        f,           children, size(f), candidates, 0, candidates, 0,
                 0,       Rigour::whole_column, must_finish, false};
    level_labels_ += candidates;
    children += length(assembly_.children_of(f));
    place_[f] = k;
  }
  return {static_cast<Index>(tiny - ids.begin()), static_cast<Index>(whole - ids.begin())};
}

// Estimates the final factors as if this level eliminated all its candidates.
template <class T>
bool PivotSearch<T>::within_growth() {
  double pending = 0;
  for (const SearchFront<T>& f : level_) {
    entries_ -= front_entries(tree_.pivots(f.id), tree_.updates(f.id));
    pending += front_entries(f.candidates, f.size - f.candidates);
    area_ += squared(f.size) - squared(tree_.size(f.id));
  }
  return entries_ + pending <= entry_limit_ && area_ <= area_limit_;
}

template <class T>
void PivotSearch<T>::upload_level(std::span<const Index> ids) {
  Device& device = backend_.device();
  const auto scalars = [](const SearchFront<T>& f) { return Count{f.size} * (f.size + 1); };
  Count total = 0;
  for (const SearchFront<T>& f : level_) total += scalars(f);
  const auto reserve = [&](auto& buffer, Count count) {
    return buffer.reserve(device, count <= buffer.size() ? count : count + count / 4);
  };
  T* next = reserve(current_.matrices, total);
  for (SearchFront<T>& f : level_) f.a = std::exchange(next, next + scalars(f));
  Array<Index> child_places;
  for (const Index f : ids)
    for (const Index child : assembly_.children_of(f)) child_places.push_back(place_[child]);
  reserve(current_.labels, level_labels_);
  device.copy(current_.fronts.data(), level_.data(), length(level_));
  device.copy(child_places_.data(), child_places.data(), length(child_places));
  eliminated_.resize(level_.size());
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

// The tile lists cover the most that any round can need, so only the end of the rounds is read back.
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
  const auto base = static_cast<Count>(outcome_.labels.size());
  outcome_.labels.resize(base + level_labels_);
  backend_.device().copy(outcome_.labels.data() + base, current_.labels.data(), level_labels_);
  backend_.device().download(eliminated_.data(), outcomes_.data(), length(eliminated_));
  for (Index k = 0; k < length(level_); ++k) {
    const SearchFront<T>& f = level_[k];
    outcome_.fronts[f.id] = {base + f.labels, f.candidates, eliminated_[k]};
    entries_ += front_entries(eliminated_[k], f.size - eliminated_[k]);
  }
}

#define INSTANTIATE(T) template class PivotSearch<T>;
ARBORLU_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace arborlu::detail
