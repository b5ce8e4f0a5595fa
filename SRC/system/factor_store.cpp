#include "system/factor_store.h"

#include "CplusplusFactor/adapters/adapter.h"
#include "CplusplusFactor/adapters/engines.h"
#include "CplusplusFactor/lowrank/tiling.h"

#include "base/parallel.h"
#include "comm/grid.h"
#include "sparse/pattern.h"

namespace arborlu::detail {
namespace {

// The bytes in a refusal of exact factors would pass for the least that serves, though compressed factors may
// fit in far fewer.
void as_last_resort(const std::function<void()>& work) {
  try {
    work();
  } catch (const AgreedError&) {
    throw;
  } catch (const Error& error) {
    if (error.status() != ARBORLU_OUT_OF_MEMORY) throw;
    fail(ARBORLU_OUT_OF_MEMORY,
         "{}. That is for exact factors; compressed ones may need less, but did not fit either",
         error.what());
  }
}

}  // namespace

template <class T>
FactorStore<T>::FactorStore(DeviceMatrix<T>& a, Border<T>* border, Grid& grid, const AnalysisOptions& options,
                            std::function<Count()> more)
    : a_(a),
      border_(border),
      grid_(grid),
      ranks_(grid.ranks.size()),
      options_(options),
      compression_(options),
      more_(std::move(more)),
      engine_(make_engine(a.backend(), grid, options.tile_size)) {
  compress(compression_.tolerance());
}

template <class T>
void FactorStore<T>::plan(const Members& members, Symmetry symmetry) {
  release();

  first_position_.assign(1, 0);
  for (const Member& member : members)
    first_position_.push_back(first_position_.back() + kept_positions(*member.tree));
  symmetry_ = symmetry;
  tree_ = join_trees(members);
  totals_ = totals_of(*tree_);
  FactorsPointer<T> factors;
  // Only factors in full precision hold an update that can serve as the Schur complement.
  if (border_ != nullptr && !is_mixed() && a_.halo().order() > 0) {
    DeviceMatrix<T>& whole = border_->whole;
    const auto bordered = std::make_shared<const Tree>(border_->partition.bordered(*tree_, border_->mapping));
    // The border changes which ranks have which pivots.
    if (bordered->share) first_position_.back() = kept_positions(*(tree_ = bordered));
    factors = engine().plan(bordered, whole.host().pattern, whole.lines(), symmetry);
    factors = with_border<T>(std::move(factors), a_.backend(),
                             {whole.scaled(), whole.order(), a_.order(), border_->interior});
  } else if (a_.halo().is_divided()) {
    factors = with_chunked_substitution<T>(engine().plan(tree_, a_.host().pattern, a_.lines(), symmetry),
                                           a_.backend(), a_, a_.host().pattern, a_.halo(),
                                           members.front().analysis->singletons);
  } else {
    factors = with_substitution<T>(engine().plan(tree_, a_.host().pattern, a_.lines(), symmetry),
                                   a_.backend(), a_, join_singletons(members));
  }
  factors_ = with_spilling(std::move(factors), a_.device(), more_);
  a_.borrow_from(factors_.get());
  state_ = State::planned;
}

// A failure may leave a plan that was to spill half made, so it gives the plan up.
template <class T>
int FactorStore<T>::factor() {
  if (compress_if_too_large()) return 0;
  const NamedRange range(a_.device(), "factor");
  summaries_.reset();
  fixed_.reset();
  try {
    const ProgressScope progress(ARBORLU_PHASE_FACTOR,
                                 totals_.cost.flops / (is_symmetric(symmetry_) ? 2 : 1) / ranks_);
    // Saved factors come without their flags. These make the pivots be looked at, and start no search.
    int flags = small_pivot | (symmetry_ == Symmetry::definite ? breakdown : 0);
    if (fill_)
      std::exchange(fill_, nullptr)();
    else if (const int kept = std::exchange(kept_flags_, none); kept != none && a_.is_inspected())
      flags = kept;
    else if (!fits([&] { flags = factors_->factor(a_.scaled()); }))
      return 0;
    ProgressScope::finish();
    if (!totals_.has_null_marks || (flags & small_pivot) == 0) fixed_.emplace();
    state_ = State::factored;
    ++factorizations_;
    compression_.settle();
    return flags;
  } catch (...) {
    release();
    throw;
  }
}

// Compressed factors that do not fit give way to exact ones, which a GPU can spill. On a CPU those only say
// how much they need, which is of no use to a caller that asked for compression.
template <class T>
bool FactorStore<T>::fits(const std::function<void()>& work) {
  if (compression_.has_given_way()) {
    as_last_resort(work);
    return true;
  }
  if (!compression_.is_on() || !(a_.device().is_gpu() || compression_.is_unasked())) {
    work();
    return true;
  }
  try {
    grid_.ranks.together(work);
    return true;
  } catch (const Error& error) {
    if (error.status() != ARBORLU_OUT_OF_MEMORY) throw;
  }
  compress(0);
  compression_.give_way();
  return false;
}

template <class T>
bool FactorStore<T>::compress_if_too_large() {
  if (const double earlier = compression_.to_resume(); earlier > 0) {
    compress(earlier);
    return true;
  }
  const double tolerance = compression_.for_lack_of_memory();
  if (tolerance == 0 || state_ != State::planned || factorizations_ > 0 || fill_) return false;
  const bool has_large_fronts = totals_.cost.largest >= 4 * lowrank::widest_side(options_.tile_size);
  if (!grid_.ranks.any(has_large_fronts && factors_->bytes_needed(1) + more_() > a_.device().available()))
    return false;
  compress(tolerance);
  return true;
}

template <class T>
void FactorStore<T>::compress(double tolerance) {
  release();
  mixed_ = options_.mixed || tolerance > 0
               ? make_mixed_engine(a_.backend(), grid_, options_.tile_size, tolerance)
               : nullptr;
  compression_.set(tolerance);
}

template <class T>
void FactorStore<T>::release() {
  state_ = State::empty;
  factorizations_ = 0;
  fill_ = nullptr;
  kept_flags_ = none;
  readings_.reset();
  a_.borrow_from(nullptr);
  factors_.reset();
  member_of_position_ = {};
}

template <class T>
void FactorStore<T>::promote() {
  compression_.interrupt();
  compression_.bar();
  options_.mixed = false;
  if (is_mixed()) compress(0);
}

template <class T>
std::optional<SearchResult> FactorStore<T>::search(const Tree& tree, const SearchRequest& request) {
  release();
  const ProgressScope progress(ARBORLU_PHASE_SEARCH, 1);
  std::optional<SearchResult> found = engine().search(tree, a_.host().pattern, a_.scaled(), request);
  ProgressScope::finish();
  return found;
}

// Reading the pivots back can take longer than factoring, so they are summarised where they lie if that is
// one device.
template <class T>
const Array<PivotSummary>& FactorStore<T>::summaries() {
  if (summaries_) return *summaries_;
  using Summarise = SummarisePivots<T>;
  const Index members = length(first_position_) - 1, count = tree_->positions();
  Cells<Maxima> found(members, Maxima{});
  if (const Pivoting<T> in_place = factors_->pivots_in_place(); in_place.diagonal != nullptr && count > 0) {
    if (members > 1 && member_of_position_.size() == 0) {
      const Array<Index> member_of = expand({first_position_.begin(), first_position_.end()});
      a_.device().download(member_of_position_.reserve(a_.device(), count), member_of.data(), count);
    }
    found = a_.segments().reduce(count, {member_of_position_.data(), 1}, Summarise{in_place});
  } else {
    PivotValues<T> pivots = factors_->pivots();
    Summarise summarise{};
    summarise.pivoting.symmetry = symmetry_;
    summarise.pivoting.kinds = tree_->kinds.empty() ? nullptr : tree_->kinds.data();
    summarise.pivoting.diagonal = pivots.diagonal.data();
    summarise.pivoting.subdiagonal = pivots.subdiagonal.data();
    summarise.pivoting.floor = static_cast<Real<T>>(precision());
    for (Index k = 0; k < members; ++k)
      for (Index p = positions(k).begin; p < positions(k).end; ++p) summarise(p, 0, found[k]);
    agree_on_maxima<Summarise>(a_.ranks(), found);
  }
  Array<PivotSummary> summaries;
  for (const Maxima& m : found)
    summaries.push_back({static_cast<Count>(m.value[Summarise::negative]),
                         1 / m.value[Summarise::largest_reciprocal], m.value[Summarise::largest]});
  return summaries_.emplace(std::move(summaries));
}

template <class T>
Array<T> FactorStore<T>::pivot_values() {
  PivotValues<T> pivots = factors_->pivots();
  Array<T>& values = pivots.diagonal;
  parallel_for(tree_->kinds.empty() ? 0 : length(values), light_grain, [&](Index p) {
    if (tree_->kinds[p] == PivotKind::pair_first)
      split_pair(values[p], values[p + 1], pivots.subdiagonal[p], is_hermitian(symmetry_));
    if (tree_->kinds[p] == PivotKind::null && values[p] == T(fixed_pivot)) values[p] = 0;
  });
  return std::move(values);
}

template <class T>
const FixedPivots& FactorStore<T>::fixed_pivots() {
  if (fixed_) return *fixed_;
  const Array<T> values = pivot_values();
  const auto line_at = [&](Index position, bool column) {
    const Index line = lines_of(*tree_, column)[position];
    return whole_positions(*tree_) > totals_.positions ? border_->partition.number_of(line) : line;
  };
  FixedPivots fixed{{}, {}, {0}};
  for (Index k = 0; k + 1 < length(first_position_); ++k) {
    for (Index p = positions(k).begin; p < positions(k).end; ++p) {
      if (tree_->kinds[p] != PivotKind::null || values[p] != T(0)) continue;
      fixed.rows.push_back(line_at(p, false));
      fixed.columns.push_back(line_at(p, true));
    }
    fixed.start.push_back(length(fixed.rows));
  }
  fixed.rows = a_.ranks().concatenate(fixed.rows);
  fixed.columns = a_.ranks().concatenate(fixed.columns);
  fixed.start.back() = length(fixed.rows);
  return fixed_.emplace(std::move(fixed));
}

ARBORLU_INSTANTIATE_CLASS(FactorStore);

}  // namespace arborlu::detail
