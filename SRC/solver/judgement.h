// The rules by which a solution is refined and judged, in terms of the maxima of a Residual.
#pragma once

#include "CplusplusFactor/vector_functors.h"

namespace arborlu::detail {

// The largest componentwise backward error of a success.
template <class T>
constexpr double tolerance = is_single<T> ? 1e-4 : 1e-12;

// Refinement stops here.
template <class T>
constexpr double target_error = 64 * epsilon<T>;

constexpr Count most_refinements = 30;

template <class T>
struct Judgement {
  using R = Residual<T>;
  static constexpr double progress = 0.5;  // A step must shrink the error by this, or the next is not tried.
  static constexpr double singular_correction = 0.2;                       // Of the solution's norm.
  static constexpr double suspect_residual = is_single<T> ? 3e-5 : 1e-10;  // Of b's norm.
  static constexpr double gross_residual =
      is_single<T> ? 2e-2 : 1e-4;  // Too much to leave beside a null pivot.

  static double error(const Maxima& m) { return m.value[R::backward_error]; }
  static double normwise_error(const Maxima& m) {
    if (m.value[R::residual] == 0 || !std::isfinite(error(m))) return error(m);
    return m.value[R::residual] / (m.value[R::product_bound] + m.value[R::rhs]);
  }
  static double residual_share(const Maxima& m) {
    return m.value[R::scaled_residual] == 0 ? 0 : m.value[R::scaled_residual] / m.value[R::scaled_rhs];
  }
  static bool has_finite_rhs(const Maxima& m) { return std::isfinite(m.value[R::rhs]); }

  static bool wants_step(const Maxima& now) {
    return error(now) > target_error<T> && std::isfinite(error(now));
  }

  // A step is kept only where it helps. The componentwise error stays near 1 until every row is nearly right,
  // so while it is too large a falling residual counts as help too.
  static bool helps(const Maxima& now, const Maxima& next, double factor = 1) {
    return error(next) < factor * error(now) ||
           (error(now) > tolerance<T> &&
            next.value[R::scaled_residual] < progress * now.value[R::scaled_residual]);
  }
  static bool earns_step(const Maxima& now, const Maxima& next) {
    return helps(now, next, progress) && error(next) > target_error<T>;
  }

  // A large enough x has a small backward error for any b. But then the residual stays large against b, and
  // the Norms of the next correction are as large as those of the first solution, however often refinement
  // and GMRES have since added that to x. That correction needs an exact residual, whose rounding errors
  // would be as large as b and could cancel it.
  static bool is_suspect(const Maxima& m) { return residual_share(m) > suspect_residual; }
  static bool shows_singular(const Maxima& correction, const Maxima& first, const Maxima& last) {
    constexpr int size = Norms<T>::scaled;
    return correction.value[size] > singular_correction * std::fmin(first.value[size], last.value[size]);
  }
};

}  // namespace arborlu::detail
