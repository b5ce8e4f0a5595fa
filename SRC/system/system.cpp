#include "system/system.h"

#include <numeric>

#include "comm/grid.h"

namespace arborlu::detail {
namespace {

constexpr Count staged_vectors = 2;  // B and X, where the caller's cannot be used in place.

template <class T>
DeviceMatrix<T> make_matrix(Analysed& analysed, Backend<T>& backend) {
  Array<Index> start = line_up(analysed.members);
  return {backend, join_matrices(analysed.members), is_hermitian(analysed.symmetry),
          analysed.members.empty() ? nullptr : analysed.members.front().halo, std::move(start)};
}

}  // namespace

template <class T>
System<T>::System(std::unique_ptr<Analysed> analysed, Backend<T>& backend, Grid& grid,
                  const AnalysisOptions& options, const CheckOptions& checks, Statistics& statistics,
                  MakeFallback<T> make_fallback)
    : analysed_(std::move(analysed)),
      grid_(grid),
      options_(options),
      checks_(checks),
      statistics_(statistics),
      make_fallback_(make_fallback),
      matrix_(make_matrix(*analysed_, backend)),
      border_(analysed_->partition
                  ? std::make_unique<Border<T>>(backend, *analysed_->partition,
                                                is_hermitian(analysed_->symmetry), analysed_->mapping)
                  : nullptr),
      store_(matrix_, border(), grid, options, [this] { return bytes_to_solve(); }),
      symmetry_(analysed_->may_be_definite ? Symmetry::definite : analysed_->symmetry),
      evidence_(member_count()),
      null_pivots_(member_count(), none) {
  if (!analysed_->images) return;
  images_.emplace(*std::exchange(analysed_->images, nullptr), device());
  courier_.emplace(backend, ranks());
}

template <class T>
const T* System<T>::with_images(const T* values) {
  if (!images_) return values;
  const Count given = whole().host().map.given;
  T* const all = given_.reserve(device(), given + images_->legs().arriving);
  device().copy(all, values, given);
  courier_->fetch(*images_, values, all + given);
  return all;
}

template <class T>
void System<T>::prepare(const T* values, bool has_values) {
  if (has_values) {
    values = with_images(values);
    if (border_) border_->whole.load(values);
    if (!matrix_.load(values).is_finite) find_invalid_values();
  }
  rescale(those_of(sound_members(), [&](Index k) { return has_values && !members()[k].ever_scaled; }));
  plan();
}

template <class T>
void System<T>::load(const T* values) {
  promised_ = false;
  const bool is_ahead = values != nullptr && may_factor_ahead();
  store_.outdate();
  values = with_images(values);
  const auto loaded = is_ahead ? load_and_factor(values) : whole().load(values);
  if (border_) matrix_.load(values);
  for (Index k = 0; k < member_count() && loaded.changed; ++k) {
    Member& member = own_members()[k];
    member.history = {.was_augmented = member.history.augmented};
    member.fault = {};
    null_pivots_[k] = none;
  }
  statistics_.set(ARBORLU_STAT_LONE_MEMBERS, count_members([](auto& m) { return m.history.augmented; }));
  if (!loaded.is_finite) find_invalid_values();
}

// Such a member takes part in the factorization, where it spoils only itself.
template <class T>
void System<T>::find_invalid_values() {
  const Array<T> values = whole().download_values();
  for (Member& member : own_members()) {
    const Canonical& a = border_ ? whole().host() : *member.matrix;
    const auto begin = values.begin() + member.first_entry, end = begin + a.pattern.entries();
    const auto bad = std::find_if_not(begin, end, is_finite<T>);
    if (!ranks().any(bad != end)) continue;
    const Halo& own = whole().halo();
    const std::string fault = bad == end
                                  ? ""
                                  : describe_not_finite(a, static_cast<EntryIndex>(bad - begin),
                                                        analysed_->base, own.is_divided() ? &own : nullptr);
    member.fault = {ARBORLU_INVALID_INPUT,
                    ranks().first_text(bad == end ? INT64_MAX : own.own().begin, fault)};
  }
}

// A difference is judged against the scaling, so that must be made for these values before it refuses them.
template <class T>
void System<T>::find_asymmetric_members() {
  DeviceMatrix<T>& a = whole();
  const EntryRange all{0, entry_count(a.host().pattern.index)};
  if (!is_symmetric(symmetry_) || !a.find_asymmetry(all)) return;
  const auto find = [&](Index k) { return a.find_asymmetry(border_ ? all : members()[k].entries()); };
  const MemberList list = those_of(sound_members(), [&](Index k) { return find(k).has_value(); });
  rescale(list);
  for (const Index k : list) {
    const auto found = find(k);
    if (!found) continue;
    const Index shift = analysed_->base - members()[k].first_row;
    const Index row = found->first + shift, column = found->second + shift;
    own_members()[k].fault = {
        ARBORLU_INVALID_INPUT,
        row == column
            ? fmt::format("the matrix is not Hermitian: its diagonal entry in row {} is not real", row)
            : fmt::format("the matrix is not {2}: its entries ({0}, {1}) and ({1}, {0}) disagree", row,
                          column, is_hermitian(symmetry_) && is_complex<T> ? "Hermitian" : "symmetric")};
  }
}

// New zeros may hide a singular structure behind rounding errors. The scaling's matching finds it.
template <class T>
void System<T>::find_singular_structures() {
  MemberList stale = those_of(sound_members(), [&](Index k) { return !members()[k].history.scaled; });
  if (!stale.empty() && !matrix_.is_inspected()) {
    const std::vector<bool> hold = matrix_.transversals_hold();
    std::erase_if(stale, [&](Index k) { return members()[k].ever_scaled && hold[k]; });
    if (!stale.empty()) rescale(stale);
  }
  if (!matrix_.is_inspected()) find_asymmetric_members();
  const auto name = [&](Index i) {
    return (border_ ? border_->partition.interior_unknown(i) : i) + analysed_->base;
  };
  for (Member& member : own_members())
    if (!member.fault.failed() && member.history.scaled && member.scaling.unmatched_row != none)
      member.fault = {ARBORLU_SINGULAR,
                      fmt::format("the matrix is structurally singular: no choice of nonzero entries gives "
                                  "row {} and column {} a pivot",
                                  name(member.scaling.unmatched_row), name(member.scaling.unmatched_column))};
}

template <class T>
void System<T>::factor() {
  if (!matrix_.has_values())
    fail(ARBORLU_INVALID_INPUT, "there are no values to factor: give them to arborlu_refactor");
  promised_ = has_shown_factors_ = false;
  store_.outdate();
  find_singular_structures();
  if (!sound_members().empty()) make_factors();
  promised_ = true;
}

template <class T>
FactorStore<T>& System<T>::factored() {
  if (store_.state() != FactorStore<T>::State::factored) make_factors();
  return store_;
}

template <class T>
void System<T>::release_factors() {
  promised_ = false;
  store_.release();
  augmented_.reset();
  for (Member& member : own_members()) member.history.augmented = false;
}

template <class T>
void System<T>::make_factors() try {
  store_.compress_if_too_large();  // Before any search, which must suit the precision.
  Symptoms symptoms(member_count(), Symptom::none);
  for (const Index k : sound_members()) {
    const Member& member = members()[k];
    const bool hopeless =
        member.scaling.weak_diagonal && !member.analysis->matched && member.tree == member.analysed_tree();
    if (hopeless && symmetry_ != Symmetry::definite) symptoms[k] = Symptom::breakdown;
  }
  repair(choose_repairs(symptoms));
  std::fill(evidence_.begin(), evidence_.end(), Evidence<T>{});
  while (store_.state() != FactorStore<T>::State::factored) {
    if (store_.state() == FactorStore<T>::State::empty && !store_.fits([this] { plan(); })) continue;
    const bool is_first = store_.factorizations() == 0;
    const int flags = store_.factor();
    if (store_.state() == FactorStore<T>::State::empty) continue;
    if (is_first || store_.compression().is_on()) describe_factors();  // Spilling and ranks show only now.
    try {
      count_null_pivots(flags);
      if (flags != 0) repair(choose_repairs(diagnose(flags)));
    } catch (...) {
      store_.outdate();  // Factors that broke down must not pass for good ones.
      throw;
    }
  }
} catch (...) {
  store_.compression().allow();
  throw;
}

// Finds the members whose pivots raised the flags. Under the scaling of other values a huge multiplier proves
// little, so then the checked solve decides.
template <class T>
Symptoms System<T>::diagnose(int flags) {
  Symptoms symptoms(member_count(), Symptom::none);
  const bool cholesky = symmetry_ == Symmetry::definite, broke_down = (flags & breakdown) != 0;
  // A pivot below rounding level is as bad as a zero. It gives x so much of a null vector that the rounding
  // errors of A x exceed the share of b that caused them, and an iteration around the solver then runs away.
  const double zero = store_.is_mixed() || (flags & small_pivot) == 0 ? 0 : null_distance<T>;
  if (!broke_down && zero == 0 && !(cholesky && store_.is_mixed())) return symptoms;
  for (const Index k : sound_members()) {
    const auto summary = [&] { return store_.summaries()[k]; };
    const History& history = members()[k].history;
    if (!cholesky) {
      // The fronts that a search skipped may hold a null pivot, which a complete one would have fixed.
      const Member& member = members()[k];
      const bool skipped = zero > 0 && member.scaling.weak_diagonal && member.tree != member.analysed_tree();
      if (!history.scaled || history.searches > 0) continue;
      if ((broke_down && member_count() == 1) ||
          has_bad_pivot(summary(), broke_down, skipped ? null_level<T>(member.order()) : zero))
        symptoms[k] = Symptom::breakdown;
    } else if (analysed_->symmetry != Symmetry::definite) {
      if (summary().smallest > (history.scaled ? zero : 0)) continue;
      symmetry_ = analysed_->symmetry;
      store_.release();
      break;
    } else if (!(summary().smallest > (store_.is_mixed() ? null_level<float>(members()[k].order()) : 0))) {
      // Single precision may have rounded a small pivot to either sign.
      symptoms[k] = Symptom::not_definite;
      if (next_repair(k, symptoms[k]).kind == Repair::none)
        own_members()[k].fault = {ARBORLU_NOT_POSITIVE_DEFINITE,
                                  "the matrix is not positive definite: its Cholesky factorization met a "
                                  "pivot that is not positive"};
    }
  }
  return symptoms;
}

template <class T>
void System<T>::apply(arborlu_operation operation, Columns<const T> b, Columns<T> x, Index columns) {
  Factorization<T>& factors = factored().factors();
  advance_by(0);  // Long repairs can be cancelled here.
  const NamedRange range(device(), "apply factors");
  factors.apply(matrix_.scaled(), operation, b, x, columns);
  if (augmented_ && members()[augmented_->members().front()].history.augmented)
    augmented_->apply(*this, operation, b, x, columns);
}

template <class T>
Count System<T>::bytes_to_check(Index columns) const {
  return matrix_.bytes_needed(columns) +
         workspace_.bytes_to_reserve(Refinement<T>::vectors * order() * columns);
}

template <class T>
Count System<T>::bytes_to_solve() const {
  return bytes_to_check(1) + staging_.bytes_to_reserve(staged_vectors * order());
}

template <class T>
PassCost System<T>::pass_cost(bool checked) {
  const Count work = (factored().tree().start.back() + order()) * Count{sizeof(T)};
  return {[this, checked](Index columns) {
            return store_.factors().bytes_needed(columns) + (checked ? bytes_to_check(columns) : 0);
          },
          work, factor_bytes_};
}

// The prediction stays what would avoid spilling.
template <class T>
void System<T>::plan() {
  store_.plan(members(), symmetry_);
  std::fill(null_pivots_.begin(), null_pivots_.end(), none);
  const TreeTotals& tree = store_.totals();
  const TreeCost& cost = tree.cost;
  const bool halved = is_symmetric(symmetry_);
  Count singletons = 0;
  for (const Member& m : members())
    singletons += length(m.analysis->singletons.leading.rows) + length(m.analysis->singletons.trailing.rows);
  singletons = ranks().sum(singletons);
  statistics_.set(ARBORLU_STAT_BLOCKS, tree.roots);
  statistics_.set(ARBORLU_STAT_PREDICTED_BYTES, device().held() + store_.factors().bytes_needed(1) +
                                                    store_.factors().counts().pending_bytes +
                                                    bytes_to_solve());
  statistics_.set(ARBORLU_STAT_SINGLETONS, singletons);
  statistics_.set(ARBORLU_STAT_FRONTS, tree.fronts);
  statistics_.set(ARBORLU_STAT_LARGEST_FRONT, cost.largest);
  statistics_.set(ARBORLU_STAT_FACTOR_ENTRIES,
                  (halved ? (cost.entries + tree.eliminated) / 2 : cost.entries) + singletons);
  statistics_.set(ARBORLU_STAT_FLOPS, cost.flops * (is_complex<T> ? 4 : 1) / (halved ? 2 : 1));
  statistics_.set(ARBORLU_STAT_MIXED, store_.is_mixed());
  statistics_.set(ARBORLU_STAT_MATCHED, count_members([](auto& m) { return m.analysis->matched; }) > 0);
  if (!members().empty()) statistics_.set(ARBORLU_STAT_ORDERING, members().front().analysis->ordering);
  describe_factors();
}

template <class T>
void System<T>::describe_factors() {
  const FactorCounts counts = store_.factors().counts();
  factor_bytes_ = counts.factor_bytes;
  statistics_.set(ARBORLU_STAT_LEVELS, counts.levels);
  statistics_.set(ARBORLU_STAT_FACTOR_BYTES, counts.factor_bytes);
  statistics_.set(ARBORLU_STAT_SPILLED_BYTES, counts.spilled_bytes);
  statistics_.set(ARBORLU_STAT_COMPRESSION_TOLERANCE, store_.compression().tolerance());
  statistics_.set(ARBORLU_STAT_MEAN_RANK,
                  static_cast<double>(counts.rank_sum) / std::max<Count>(counts.low_rank_tiles, 1));
  statistics_.set(ARBORLU_STAT_LARGEST_RANK, counts.largest_rank);
  const Count exact_bytes = (counts.factor_bytes + counts.saved_bytes) * (is_single<T> ? 1 : 2);
  statistics_.set(ARBORLU_STAT_SAVED_BYTES,
                  store_.compression().is_on() ? exact_bytes - counts.factor_bytes : 0);
  statistics_.set(ARBORLU_STAT_FUSED_FRONTS, counts.fused_fronts);
  statistics_.set(ARBORLU_STAT_MARSHALLED, counts.marshalled);
  statistics_.set(ARBORLU_STAT_BATCHED_LU, counts.batched_lu);
  statistics_.set(ARBORLU_STAT_BATCHED_TRSM, counts.batched_trsm);
  statistics_.set(ARBORLU_STAT_BATCHED_GEMM, counts.batched_gemm);
  statistics_.set(ARBORLU_STAT_DENSE_FACTORS, counts.dense_factors);
  statistics_.set(ARBORLU_STAT_DENSE_PRODUCTS, counts.dense_products);
}

// Reading the pivots back can take longer than factoring, so it is done only where some may be null. Their
// size says so only under the values' own scaling.
template <class T>
void System<T>::count_null_pivots(int flags) {
  if (std::find(null_pivots_.begin(), null_pivots_.end(), none) == null_pivots_.end()) return;
  const bool reads =
      (flags & small_pivot) != 0 && count_members([](auto& m) { return m.history.scaled; }) > 0;
  const Array<T> pivots = reads ? store_.pivot_values() : Array<T>();
  for (Index k = 0; k < member_count(); ++k) {
    const Range own = store_.positions(k);
    const double level = null_level<T>(members()[k].order());
    null_pivots_[k] = !reads || !members()[k].history.scaled
                          ? store_.fixed_pivots().count(k)
                          : static_cast<Index>(ranks().sum(
                                std::count_if(pivots.begin() + own.begin, pivots.begin() + own.end,
                                              [&](T pivot) { return magnitude(pivot) <= level; })));
  }
  statistics_.set(ARBORLU_STAT_NULL_PIVOTS,
                  std::accumulate(null_pivots_.begin(), null_pivots_.end(), Count{0}));
}

template <class T>
bool System<T>::has_unfixed_null_pivot(Index member) {
  return null_pivots_[member] > 0 && !store_.is_mixed() && members()[member].history.scaled &&
         null_pivots_[member] > store_.fixed_pivots().count(member);
}

template <class T>
void System<T>::learn_rank(Index member, Rank<T> rank) {
  statistics_.add(ARBORLU_STAT_NULL_PIVOTS,
                  rank.nullity() - std::exchange(null_pivots_[member], rank.nullity()));
  evidence_[member].rank = std::move(rank);
}

ARBORLU_INSTANTIATE_CLASS(System);

}  // namespace arborlu::detail
