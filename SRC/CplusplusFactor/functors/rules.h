// The rules by which a solution is refined and judged. Write d = |A| |x| + |b|, and a for a row's 1-norm.
#pragma once

#include <algorithm>

#include "CplusplusFactor/functors/checks.h"

namespace arborlu::detail {

// What a residual shows of the solution in one cell. Residual defines the first four.
struct Errors {
  double rows_off_target, componentwise, significant, mixed;
  double normwise;                   // |r| / (|A| |x| + |b|) in max-norms.
  double residual_share;             // |r| / |b|, with each row divided by its largest entry of A.
  double rhs, relative_rhs;          // |b|, as it is and so divided.
  double solution, scaled_solution;  // |x|, as it is and in the scaled system.
};

template <class T>
ARBORLU_HD Errors errors_of(const Maxima& residual, const Maxima& norms) {
  using R = Residual<T>;
  const double *m = residual.value, size = norms.value[Norms<T>::plain];
  const auto ratio = [](double above, double below) {
    return above == 0 || !std::isfinite(above) ? above : above / below;
  };
  return {.rows_off_target = m[R::rows_off_target],
          .componentwise = m[R::componentwise],
          .significant = m[R::significant],
          .mixed = m[R::mixed],
          .normwise = ratio(m[R::residual], m[R::row_norm] * size + m[R::rhs]),
          .residual_share = ratio(m[R::relative_residual], m[R::relative_rhs]),
          .rhs = m[R::rhs],
          .relative_rhs = m[R::relative_rhs],
          .solution = size,
          .scaled_solution = norms.value[Norms<T>::scaled]};
}

// A vector is null if a relative change of the entries by this much makes it exactly so. Rounding a singular
// matrix a few times leaves it nearer than that.
template <class T>
constexpr double null_distance = 4 * epsilon<T>;

// A solution is clear of null vectors if the cancellation that is_clear_of_null_vectors measures is above
// this.
template <class T>
constexpr double clear_share = 4 * null_distance<T>;

// What brings a solution near 1, before the factors are applied to it.
ARBORLU_HD inline double shrinking_factor(const Errors& e) {
  return e.solution >= std::numeric_limits<double>::min() && std::isfinite(e.solution) ? 1 / e.solution : 1;
}

struct Rules {
  double tolerance;   // The largest backward error of a success.
  double target;      // Refinement aims at this in every row, so that a lightly loaded part is accurate too.
  double normwise;    // What a success may leave of a |x| in a row, however small its d is.
  double suspect;     // A residual above this share of b may mean that there is no solution.
  double negligible;  // A row whose d is below this share of a |x| may hold nothing but rounding errors.

  // A tolerance of 0 stands for the default.
  template <class T>
  static Rules of(double tolerance) {
    const double rounding = 64 * epsilon<T>, suspect = is_single<T> ? 3e-5 : 1e-10,
                 usual = is_single<T> ? 1e-4 : 1e-12;
    if (tolerance == 0) tolerance = usual;
    const double looser = std::max(tolerance / usual, 1.0);
    return {tolerance, std::min(rounding * looser, tolerance), std::min(rounding, tolerance),
            std::min(suspect * looser, 0.1), std::sqrt(epsilon<T>)};
  }

  RowLevels levels() const { return {target, normwise / tolerance, negligible}; }

  // Every row has |r| <= tolerance d + normwise a |x|. NaN never passes.
  ARBORLU_HD bool accepts(const Errors& e) const { return e.mixed <= tolerance; }

  // Only negligible rows need the second term. No repair could help those.
  ARBORLU_HD bool is_precise(const Errors& e) const { return accepts(e) && e.significant <= tolerance; }
  ARBORLU_HD bool needs_normwise_term(const Errors& e) const { return e.componentwise > tolerance; }
  ARBORLU_HD double reported_error(const Errors& e) const {
    return std::max(e.mixed, needs_normwise_term(e) ? 0 : e.componentwise);
  }

  // A large enough x has a small backward error for any b, but its residual stays large beside b.
  ARBORLU_HD bool is_suspect(const Errors& e) const { return !(e.residual_share <= suspect); }

  // Of a solution that is accepted. A residual as large as b shows that the rows which passed as negligible
  // are not so.
  ARBORLU_HD bool wants_better_factors(const Errors& e) const {
    return is_suspect(e) ? needs_normwise_term(e) && e.residual_share > 1 : !is_precise(e);
  }

  ARBORLU_HD bool wants_step(const Errors& e) const {
    return std::isfinite(e.mixed) && (e.componentwise > target || !accepts(e));
  }

  // Whether some measure falls below this share of what it was. The backward errors stay near 1 until every
  // row is nearly right, so until then a falling residual counts too.
  ARBORLU_HD bool falls(const Errors& now, const Errors& next, double share) const {
    const auto fell = [&](double Errors::*error) {
      return now.*error > target && next.*error < share * now.*error;
    };
    return fell(&Errors::componentwise) || fell(&Errors::significant) || fell(&Errors::mixed) ||
           next.rows_off_target < share * now.rows_off_target ||
           (!accepts(now) && next.residual_share < now.residual_share / 2);
  }

  // Every backward error falls when x runs off along a null vector, so x may at most double.
  ARBORLU_HD bool keeps(const Errors& now, const Errors& next) const {
    const bool spoils =
        (accepts(now) && next.mixed > std::max(now.mixed, target)) || (is_precise(now) && !is_precise(next));
    return next.scaled_solution <= 2 * now.scaled_solution && std::isfinite(next.mixed) && !spoils &&
           falls(now, next, 1);
  }
  ARBORLU_HD bool earns_another_step(const Errors& now, const Errors& next) const {
    return wants_step(next) && falls(now, next, 0.5);
  }

  // Whether the solution from an earlier set of factors is the better one. Only the residual tells poor
  // solutions apart.
  bool is_better(const Errors& earlier, const Errors& later) const {
    const auto grade = [&](const Errors& e) { return !accepts(e) ? 2 : is_suspect(e) ? 1 : 0; };
    if (grade(earlier) != grade(later)) return grade(earlier) < grade(later);
    if (grade(earlier) == 0 && !is_precise(later)) return earlier.significant < later.significant;
    if (grade(earlier) == 0) return !needs_normwise_term(earlier) && needs_normwise_term(later);
    return grade(earlier) == 2 && std::isfinite(earlier.mixed) &&
           !(later.residual_share <= earlier.residual_share);
  }
};

}  // namespace arborlu::detail
