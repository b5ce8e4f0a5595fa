#include "queries/queries.h"

#include <algorithm>
#include <random>

#include "base/parallel.h"
#include "comm/grid.h"
#include "queries/verify.h"

namespace arborlu::detail {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

// The sum of term(entry) over each row of A, or over each column.
template <class T, class Term>
Array<double> line_sums(const DeviceMatrix<T>& matrix, bool of_columns, Term term) {
  const Pattern& a = matrix.host().pattern;
  Array<double> sums(of_columns ? matrix.halo().columns() : a.order(), 0.0);
  for (Index i = 0; i < a.order(); ++i)
    for (Count e = a.start[i]; e < a.start[i + 1]; ++e) sums[of_columns ? a.index[e] : i] += term(e);
  if (of_columns) matrix.halo().collect(sums, [](double& sum, double other) { sum += other; });
  return sums;
}

double largest_of(const Array<double>& values, const Communicator& ranks) {
  return ranks.maximum(values.empty() ? 0 : std::ranges::max(values));
}

// Estimates the 1-norm of M = diag(weights) A^-1, or of diag(weights) A^-H, from below. Hager's method climbs
// from a vector to a locally largest column of M. Several climbs go side by side, for the price of one.
template <class T>
class NormEstimate {
 public:
  NormEstimate(FactoredOperator<T>& inverse, bool adjoint)
      : inverse_(inverse),
        adjoint_(adjoint),
        halo_(inverse.matrix().halo()),
        n_(inverse.matrix().order()),
        device_(inverse.matrix().device()),
        x_(climbs * n_),
        vectors_(device_, 2 * climbs * n_) {}

  // The weights are at most 1.
  double operator()(const Array<double>& weights) {
    start();
    double best = 0;
    for (int step = 0;; ++step) {
      apply(adjoint_);
      const double found = take_signs(weights);
      if (!std::isfinite(found)) return infinity;
      const bool rose = found > best;
      best = std::max(best, found);
      if (step == most_steps || (step > 1 && !rose)) return best;
      apply(!adjoint_);
      take_largest();
    }
  }

 private:
  static constexpr Index climbs = 3;
  static constexpr int most_steps = 4;  // Higham found that more seldom help.

  // Equal entries, alternating ones that grow, and random signs. Each has the 1-norm 1 at most.
  void start() {
    std::minstd_rand engine;
    engine.discard(halo_.own().begin);
    const double share = 1 / static_cast<double>(halo_.order());
    for (Count i = 0, row = halo_.own().begin; i < n_; ++i, ++row) {
      x_[i] = static_cast<Real<T>>(share);
      x_[n_ + i] = static_cast<Real<T>>((row % 2 == 0 ? share : -share) *
                                        (1 + static_cast<double>(row) * share) / 1.5);
      x_[2 * n_ + i] = static_cast<Real<T>>(engine() > std::minstd_rand::max() / 2 ? share : -share);
    }
  }

  void apply(bool adjoint) {
    const Columns<T> b{vectors_.data(), n_}, x = b.from(climbs);
    device_.copy(b.values, x_.data(), climbs * n_);
    inverse_.apply(adjoint ? ARBORLU_CONJUGATE_TRANSPOSE : ARBORLU_NO_TRANSPOSE, b, x, climbs);
    device_.download(x_.data(), x.values, climbs * n_);
  }

  // Returns the largest weighted 1-norm, and leaves the weighted signs.
  double take_signs(const Array<double>& weights) {
    Array<double> norms(climbs);
    parallel_for(climbs, n_ > light_grain ? 1 : climbs, [&](Index c) {
      double norm = 0;
      for (Count i = 0; i < n_; ++i) {
        T& entry = x_[c * n_ + i];
        const double size = magnitude(Wide<T>(entry));
        norm += weights[i] * size;
        entry = T((size > 0 ? Wide<T>(entry) / Wide<T>(size) : Wide<T>(1)) * weights[i]);
      }
      norms[c] = std::isnan(norm) ? infinity : norm;
    });
    halo_.ranks().add_in_order(norms);
    return *std::max_element(norms.begin(), norms.end());
  }

  // Each climb goes on from the unit vector of its largest entry that no other has taken.
  void take_largest() {
    struct Entry {
      double size;
      Index row;
    };
    const auto larger = [](Entry a, Entry b) {
      return b.size > a.size || (b.size == a.size && b.row < a.row) ? b : a;
    };
    Array<Index> taken;
    for (Index c = 0; c < climbs; ++c) {
      T* x = x_.data() + c * n_;
      for (const Index i : halo_.own_of(taken)) x[i] = 0;
      Entry largest{-1, 0};
      for (Index i = 0; i < n_; ++i) largest = larger(largest, {magnitude(x[i]), halo_.own().begin + i});
      const Index row = taken.emplace_back(halo_.ranks().fold(largest, larger).row);
      std::fill_n(x, n_, T(0));
      if (halo_.has(row)) x[row - halo_.own().begin] = 1;
    }
  }

  FactoredOperator<T>& inverse_;
  bool adjoint_;
  const Halo& halo_;
  Count n_;
  Device& device_;
  Array<T> x_;
  Buffer<T> vectors_;
};

template <class T>
bool is_regular(System<T>& system) {
  return system.members().front().fault.status != ARBORLU_SINGULAR &&
         verified_rank(system, {}).nullity() == 0;
}

}  // namespace

// A transpose and a conjugate transpose have the same norms.
template <class T>
double estimate_condition(System<T>& system, arborlu_operation operation) {
  if (system.halo().order() == 0) return 1;
  if (!is_regular(system)) return infinity;
  const Array<double> magnitudes = magnitudes_of<T>(system.matrix().download_values());
  const Array<double> sums =
      line_sums(system.matrix(), operation == ARBORLU_NO_TRANSPOSE, [&](Count e) { return magnitudes[e]; });
  const double norm = largest_of(sums, system.ranks());
  NormEstimate<T> estimate(system, operation != ARBORLU_NO_TRANSPOSE);
  return norm * estimate(Array<double>(system.order(), 1.0));
}

// The error is at most |op(A)^-1| w, where w is |r| with what rounding may have hidden of it. The max-norm of
// that is the 1-norm of diag(w) op(A)^-H.
template <class T>
void bound_errors(System<T>& system, const DeviceScope& scope, arborlu_operation operation,
                  const CallerColumns& b, const CallerColumns& x, double* bounds) {
  Passes<T> passes(scope, {b, x}, std::nullopt, system.staging());
  const Index n = system.order();
  if (const bool is_empty = system.halo().order() == 0; is_empty || !is_regular(system))
    return static_cast<void>(std::fill_n(bounds, b.columns(), is_empty ? 0 : infinity));
  Device& device = system.device();
  DeviceMatrix<T>& a = system.matrix();
  const Buffer<T> residual(device, n);
  const Buffer<double> products(device, n);
  const Array<double> terms = line_sums(a, operation != ARBORLU_NO_TRANSPOSE, [](Count) { return 1; });
  NormEstimate<T> estimate(system, operation == ARBORLU_NO_TRANSPOSE);
  Array<T> r(n);
  Array<double> w(n);
  passes.run(system.grid().ranks, 1, system.pass_cost(false), {}, [&](const Pass<T>& pass) {
    require_finite<T>(a.segments(), pass.inputs[0], a.halo().own(), 1, pass.first, system.analysed().base,
                      "B");
    require_finite<T>(a.segments(), pass.inputs[1], a.halo().own(), 1, pass.first, system.analysed().base,
                      "X");
    const double size = a.residual(operation, pass.inputs[0], pass.inputs[1], {residual.data(), n}, 1, {},
                                   {products.data(), n})[0]
                            .solution;
    device.copy(w.data(), products.data(), n);
    device.download(r.data(), residual.data(), n);
    for (Index i = 0; i < n; ++i) w[i] = magnitude(r[i]) + (terms[i] + 1) * epsilon<T> / 2 * w[i];
    const double largest = largest_of(w, a.ranks());
    for (double& weight : w) weight /= largest;
    bounds[pass.first] = largest == 0 ? 0 : std::isfinite(largest) ? estimate(w) * largest / size : infinity;
  });
}

ARBORLU_INSTANTIATE(estimate_condition);
ARBORLU_INSTANTIATE(bound_errors);

}  // namespace arborlu::detail
