#include "system/probes.h"

namespace arborlu::detail {
namespace {

constexpr Index probe_columns = 3;
constexpr int probe_rounds = 3;

// The residual of a singular matrix keeps about 1 / sqrt(n) of a random b. It keeps less than this share of
// that in all the probe's columns about once in ten million times.
constexpr double luck = 5e-3;

// Each rank of a grid draws its own numbers, or b would repeat from block to block, and miss some null
// vectors.
std::uint32_t seed_of(const Communicator& ranks, std::uint32_t round) {
  return round + (probe_rounds + 1) * static_cast<std::uint32_t>(ranks.rank());
}

}  // namespace

// A multiplier is large only below a small pivot or after growth, and growth shows in later pivots.
template <class T>
bool has_small_growth(System<T>& system, Index member) {
  FactorStore<T>& store = system.factored();
  if (store.is_mixed()) return false;
  if (system.factored_symmetry() == Symmetry::definite) return true;
  const PivotSummary& pivots = store.summaries()[member];
  return std::max(pivots.largest, 1.0) <= std::pow(epsilon<T>, -0.25) * std::min(pivots.smallest, 1.0);
}

// A null vector leaves a pivot of rounding size, divided by the square of its entry there. Where that entry
// is small, an earlier pivot is. In a mesh with constant coefficients the errors of all rows have one sign,
// and add up in that pivot. The errors of mixed or compressed factors have no such bound.
template <class T>
bool has_clear_pivots(System<T>& system, Index member) {
  FactorStore<T>& store = system.factored();
  if (store.is_mixed()) return false;
  const PivotSummary& pivots = store.summaries()[member];
  const double errors = std::max(1e5 * epsilon<T>, 4 * null_distance<T> * system.members()[member].order());
  return pivots.smallest >= std::cbrt(epsilon<T>) && pivots.smallest >= errors * pivots.largest;
}

template <class T>
void measure_accuracy(System<T>& system, MemberList list) {
  FactorStore<T>& store = system.factored();
  // Substitution alone is backward stable.
  for (const Index k : list)
    if (whole_positions(*system.members()[k].tree) == 0) system.evidence(k).accuracy = Accuracy::sharp;
  std::erase_if(list, [&](Index k) { return system.evidence(k).accuracy != Accuracy::unknown; });
  if (list.empty()) return;
  DeviceMatrix<T>& a = system.matrix();
  const Rules rules = Rules::of<T>(0);
  const Columns<T> b{system.workspace(2 + Refinement<T>::vectors), a.order()}, x = b.from(1);
  a.backend().for_rows(
      a.order(), 1,
      FillRandom<T>{{a.column_scale(ARBORLU_NO_TRANSPOSE), 0}, false, seed_of(a.ranks(), 0), x});
  a.subtract_product(ARBORLU_NO_TRANSPOSE, {}, x, b, 1);
  Refinement<T> solve(system, rules, {ARBORLU_NO_TRANSPOSE, b, x, 1}, b.from(2).values);
  const Cells<Errors> first = solve.errors();
  CellSet cells(system.member_count(), false);
  for (const Index k : list) cells[k] = true;
  solve.refine(cells);
  for (const Index k : list) {
    // The rounding errors of b gather in the row of a fixed pivot, where no refinement removes them.
    const Errors& last = solve.errors()[k];
    const bool passes =
        rules.is_precise(last) || (last.significant <= rules.negligible && last.mixed <= rules.negligible &&
                                   store.fixed_pivots().count(k) > 0);

    system.evidence(k).accuracy = rules.is_precise(first[k])                     ? Accuracy::sharp
                                  : !passes                                      ? Accuracy::poor
                                  : first[k].mixed <= std::sqrt(rules.tolerance) ? Accuracy::fair
                                                                                 : Accuracy::refinable;
  }
}

// No matrix within null_distance of A is singular if the residual stays small even with null_distance |A| |x|
// added. That holds for any weights of the rows, so each round weights b by the last |A| |x|. This tends to
// the best scaling, whatever the solver's is.
template <class T>
void probe_regularity(System<T>& system, MemberList list) {
  if (list.empty()) return;
  system.factored();
  DeviceMatrix<T>& a = system.matrix();
  Rules rules = Rules::of<T>(0);
  rules.negligible = 0;
  constexpr Count weight_vectors = divide_up(sizeof(double), sizeof(T));
  const Count n = a.order();
  T* const workspace = system.workspace((weight_vectors + 2 + Refinement<T>::vectors) * probe_columns);
  const Columns<double> weights{reinterpret_cast<double*>(workspace), n};
  const Columns<T> b{workspace + weight_vectors * probe_columns * n, n}, x = b.from(probe_columns);
  Array<double> mismatch(system.member_count(), 0.0), last(system.member_count(), double{INFINITY});
  for (const Index k : list) system.evidence(k).probed = true;
  for (std::uint32_t round = 0; round < probe_rounds && !list.empty(); ++round) {
    a.backend().for_rows(
        a.order(), probe_columns,
        round == 0 ? FillRandom<T>{{a.row_scale(ARBORLU_NO_TRANSPOSE), 0}, true, seed_of(a.ranks(), 1), b}
                   : FillRandom<T>{weights, false, seed_of(a.ranks(), 1 + round), b});
    Refinement<T> solve(system, rules, {ARBORLU_NO_TRANSPOSE, b, x, probe_columns},
                        x.from(probe_columns).values, weights);
    if (round > 0) {
      CellSet cells(solve.errors().size(), false);
      for (const Index k : list) std::fill_n(cells.begin() + Count{k} * probe_columns, probe_columns, true);
      if (solve.refine(cells) > 0) solve.measure();
    }
    using Measure = MeasureProbe<T>;
    const Cells<Maxima> found = a.segments().reduce(a.order(), a.segments().map(probe_columns),
                                                    Measure{b, solve.residual(), weights});
    std::erase_if(list, [&](Index k) {
      double most = 0;
      for (Index c = 0; c < probe_columns; ++c) {
        const double* m = found[Count{k} * probe_columns + c].value;
        most = std::max(most, m[Measure::residual] + null_distance<T> * m[Measure::amplification]);
        if (round == 0) mismatch[k] = std::max(mismatch[k], m[Measure::residual]);
      }

      most *= std::sqrt(system.members()[k].order());
      const bool is_regular = most <= luck;
      if (is_regular) system.learn_rank(k, {.mismatch = mismatch[k]});
      // A singular matrix keeps its residual in every round, and inverse iteration will say more of it.
      const bool stalls = most > 1 && most > std::exchange(last[k], most) / 2;
      return is_regular || stalls;
    });
  }
}

// If a null vector dominates x, a solve with the adjoint gives the left one, u. The share of |u|^T |A| |x|
// that u^H A x is then says, to first order, what relative change of the entries makes A singular.
// A null vector that meets only zeros of A, as a constant pressure does, adds nothing to that bound. It shows
// in the residual r, for u^H r is then all of u^H b. So u^H A x must also exceed half of |u|^T |r|.
template <class T>
CellSet is_clear_of_null_vectors(System<T>& system, const Equations<T>& equations,
                                 const Cells<Errors>& errors) {
  const auto& [operation, b, x, columns] = equations;
  DeviceMatrix<T>& a = system.matrix();
  const Columns<T> u{system.workspace(Refinement<T>::vectors * columns), a.order()},
      scratch = u.from(columns);
  Cells<Wide<T>> shrink(errors.size());
  for (Count k = 0; k < std::ssize(errors); ++k) shrink[k] = shrinking_factor(errors[k]);
  const bool transposed = operation == ARBORLU_TRANSPOSE;
  a.segments().combine(shrink, x, 0, scratch, columns, transposed);
  system.apply(operation == ARBORLU_NO_TRANSPOSE ? ARBORLU_CONJUGATE_TRANSPOSE : ARBORLU_NO_TRANSPOSE,
               scratch, u, columns);
  a.segments().combine(shrink, u, 0, u, columns);
  CellSet clear;
  for (const double distance : a.cancellation(operation, u, !transposed, b, x, scratch, columns))
    clear.push_back(distance > clear_share<T>);
  return clear;
}

ARBORLU_INSTANTIATE(has_small_growth);
ARBORLU_INSTANTIATE(has_clear_pivots);
ARBORLU_INSTANTIATE(measure_accuracy);
ARBORLU_INSTANTIATE(probe_regularity);
ARBORLU_INSTANTIATE(is_clear_of_null_vectors);

}  // namespace arborlu::detail
