#include "factors/parts.h"

#include "CplusplusFactor/results/half_solve.h"
#include "comm/grid.h"
#include "factors/readings.h"
#include "ordering/library_orderings.h"

namespace arborlu::detail {

template <class T>
void show_factors(System<T>& system, arborlu_factor_part part) {
  if (part == ARBORLU_FACTOR_CHOLESKY && system.halo().order() > 0 &&
      !is_hermitian(system.analysed().symmetry))
    fail(ARBORLU_INVALID_INPUT,
         "a Cholesky factor needs a matrix that was given as real symmetric, Hermitian or positive definite");
  make_plain_factors(system, true);
  const bool is_stale = system.has_shown_factors() && !readings_of(system).is_shown;
  system.has_shown_factors() = readings_of(system).is_shown = true;
  if (is_stale)
    fail(ARBORLU_INVALID_INPUT,
         "a repair has replaced the factors since they were last exported or used in a half solve, so those "
         "results do not fit the present ones: start again from the first");
  for (Index k = 0; k < system.member_count() && part == ARBORLU_FACTOR_CHOLESKY; ++k)
    if (const Count negative = system.store().summaries()[k].negative; negative > 0)
      require_member(
          system, k,
          {ARBORLU_NOT_POSITIVE_DEFINITE,
           fmt::format("the matrix has {} negative eigenvalues, and so no Cholesky factor", negative)});
}

template <class T>
void solve_with_part(System<T>& system, const DeviceScope& scope, arborlu_factor_part part,
                     arborlu_operation operation, const CallerColumns& b, const CallerColumns& x) {
  Passes<T> passes(scope, {b}, x, system.staging());
  show_factors(system, part);
  if (system.halo().order() == 0) return;
  const WholeFactors<T>& whole = whole_factors(system);
  const Index rows = whole.is_here() ? system.halo().order() : 0;
  std::optional<HalfSolve<T>> half;
  if (whole.is_here()) half.emplace(whole.stored(), whole.matrix(), part, operation);
  std::optional<RowFetch<T>> all;
  if (system.halo().is_divided()) all.emplace(system.matrix().backend(), system.halo(), natural_order(rows));
  Buffer<T> vectors;
  PassCost cost = system.pass_cost(false);
  cost.more_bytes = [&](Index columns) {
    return (half ? whole.stored().solve.bytes_needed(columns) : 0) +
           (all ? all->bytes_needed(columns) + vectors.bytes_to_reserve(2 * Count{rows} * columns) : 0);
  };
  const auto work = [&](const Pass<T>& pass) {
    if (!all) return half->apply(pass.inputs[0], pass.output, pass.columns);
    const Columns<T> given{vectors.reserve(system.device(), 2 * Count{rows} * pass.columns), rows},
        found = given.from(pass.columns);
    all->fetch(pass.inputs[0], given, pass.columns);
    if (half) half->apply(given, found, pass.columns);
    all->give(found, pass.output, pass.columns);
  };
  passes.run(
      system.ranks(), most_columns, cost, [](const Pass<T>& /*pass*/) {}, work);
}

ARBORLU_INSTANTIATE(show_factors);
ARBORLU_INSTANTIATE(solve_with_part);

}  // namespace arborlu::detail
