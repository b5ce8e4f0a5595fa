// The decisions of an enqueued solve, which are taken on the device by the rules of the blocking one.
#pragma once

#include "CplusplusFactor/functors/rules.h"
#include "arborlu_enqueue.h"

namespace arborlu::detail {

struct CellState {
  Errors errors;  // Of x.
  Index steps;    // That were kept.
  bool is_valid;  // A and b are finite.
  bool wants_step;
};

// The terms of u^H A x, and those of their bound, summed over pieces of rows. See is_clear_of_null_vectors.
template <class Sum>
struct CancellationSums {
  Columns<const Sum> terms, bounds;
  const Index* first_piece;  // Of each segment, and then their number.

  ARBORLU_HD double share(Index segment, Index column) const {
    Sum term = 0, bound = 0;
    for (Index p = first_piece[segment]; p < first_piece[segment + 1]; ++p) {
      term += terms(p, column);
      bound += bounds(p, column);
    }
    return magnitude(term) / real_part(bound);
  }
};

// Its rows are the cells. It takes in a residual, or gives the verdicts, or does both. Its results are
// coefficients for Combine, with one for each cell.
template <class T>
struct JudgeCells {
  static constexpr int maxima = 0;
  Rules rules;
  Index columns;
  CellState* states;
  Wide<T>*kept, *shrink, *blank;  // 1 where the trial replaces x; 1 / |x|; NaN where the cell has failed.

  const Maxima *residual = nullptr, *norms = nullptr;  // Null if there is no new residual.
  bool is_trial = false;  // The residual is of a step from x, and not of x itself.

  bool concludes = false;
  CancellationSums<Wide<T>> cancellation{};  // Null if it was not measured, and then a suspect cell fails.
  int* unsuspected = nullptr;                // Such a cell sets this to 0.
  Columns<arborlu_verdict> verdicts{};       // With a row for each column, and a column for each segment.

  ARBORLU_HD void operator()(Index cell, Index /*column*/, Maxima& /*out*/) const {
    if (residual != nullptr) take_residual(cell);
    if (concludes) conclude(cell);
  }

  ARBORLU_HD void take_residual(Index cell) const {
    CellState& state = states[cell];
    const Errors next = errors_of<T>(residual[cell], norms[cell]);
    if (is_trial) {
      const bool keeps = state.wants_step && rules.keeps(state.errors, next);
      kept[cell] = keeps ? 1 : 0;
      state.wants_step = keeps && rules.earns_another_step(state.errors, next);
      state.steps += keeps ? 1 : 0;
      if (keeps) state.errors = next;
    } else {
      const bool is_valid =
          std::isfinite(next.rhs) && std::isfinite(residual[cell].value[Residual<T>::row_norm]);
      state = {next, 0, is_valid, rules.wants_step(next)};
    }
    shrink[cell] = shrinking_factor(state.errors);
  }

  ARBORLU_HD void conclude(Index cell) const {
    constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
    const CellState& state = states[cell];
    const Errors& e = state.errors;
    const Index segment = cell / columns, column = cell % columns;
    bool passes = state.is_valid && rules.accepts(e) && !rules.wants_better_factors(e);
    if (passes && rules.is_suspect(e)) {
      const bool is_screened = cancellation.first_piece != nullptr;
      passes = is_screened && cancellation.share(segment, column) > clear_share<T>;
      if (!is_screened) *unsuspected = 0;
    }
    blank[cell] = passes ? 0 : not_a_number;
    if (verdicts.values == nullptr) return;
    verdicts(column, segment) = {passes           ? ARBORLU_SUCCESS
                                 : state.is_valid ? ARBORLU_INACCURATE
                                                  : ARBORLU_INVALID_INPUT,
                                 state.steps, state.is_valid ? rules.reported_error(e) : not_a_number};
  }
};

}  // namespace arborlu::detail
