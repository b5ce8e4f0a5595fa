#include "system/range.h"

#include "system/scaled_vectors.h"

namespace arborlu::detail {
namespace {

constexpr double gross_share = 0.01;  // So much of b along a left null vector is never put down to rounding.

// Takes from x the combination of the vectors that leaves its weighted norm least.
template <class W>
void minimise_along(Array<W> vectors, Index count, const Array<double>& weights, std::span<W> x,
                    const Communicator& ranks) {
  const std::size_t n = x.size();
  const auto dot = [&](std::span<W> p, std::span<W> q) {
    W sum = 0;
    for (std::size_t i = 0; i < n; ++i) sum += conjugate(p[i]) * q[i] * (weights[i] * weights[i]);
    return ranks.sum(sum);
  };
  const auto vector = [&](Index j) { return j < count ? std::span(vectors).subspan(j * n, n) : x; };
  for (Index j = 0; j < count; ++j) {
    const double square = real_part(dot(vector(j), vector(j)));
    if (!(square > epsilon<W>)) continue;  // It hardly reaches the weighted entries.
    for (Index later = j + 1; later <= count; ++later)
      ScaledSystem<W>::subtract(dot(vector(j), vector(later)) * (1 / square), vector(j), vector(later));
  }
}

}  // namespace

// Write y for the factors' solution without its null vectors. For a left null vector u, u^H (b - A y) is the
// share of b along u, and errors of u change it only to second order. Rounding A and b can explain a share up
// to the allowance, and so can those errors where refinement has shown them to be large.
template <class T>
Cells<Membership> test_range(System<T>& system, const MemberList& list, const Equations<T>& equations,
                             double level) {
  using Host = ScaledSystem<T>;
  const Host a(system);
  const FixedPivots& fixed = system.factored().fixed_pivots();
  const bool adjoint = equations.operation != ARBORLU_NO_TRANSPOSE;
  HostColumns<T> b = a.download(equations);
  for (const Index k : list)
    for (Index c = 0; c < equations.columns; ++c) a.normalise(a.part(b, k, c));
  HostColumns<T> y = a.solve(adjoint, b, equations.columns), along_fixed = a.zeros(equations.columns);

  // A fixed unknown is the share of b along that pivot's left null vector, over the pivot.
  for (const Index i : system.halo().own_of(adjoint ? fixed.rows : fixed.columns))
    for (Count c = 0; c < equations.columns; ++c)
      along_fixed[c * system.order() + i] = y[c * system.order() + i] * (double{fixed_pivot} * fixed_pivot);
  if (!fixed.rows.empty()) along_fixed = a.solve(!adjoint, along_fixed, equations.columns);

  Cells<Membership> found(Count{system.member_count()} * equations.columns, Membership::in_range);
  for_members(length(list), [&](Index m) {
    const Index k = list[m], n = system.members()[k].rows();
    const Rank<T>& rank = *system.evidence(k).rank;
    const auto hidden = [&](bool left, Index j) { return rank.hidden_vector(left != adjoint, j); };
    for (Index c = 0; c < equations.columns; ++c) {
      const auto rhs = a.part(b, k, c), x = a.part(y, k, c);
      const double size = a.largest(x);
      const Array<Wide<T>> first(x.begin(), x.end());
      for (int pass = 0; pass < 2; ++pass)
        for (Index j = 0; j < rank.hidden; ++j)
          Host::subtract(a.dot(hidden(false, j), x), hidden(false, j), x);
      const bool is_polluted = a.largest(x) < size / 100;
      const auto has_share = [&](typename Host::ConstVector u) {
        const Bilinear<T> form = adjoint ? a.product(k, x, u) : a.product(k, u, x);
        double whole = 0;
        for (Index i = 0; i < n; ++i) whole += magnitude(u[i]) * magnitude(rhs[i]);
        whole = system.ranks().sum(whole);
        const double allowance = null_distance<T> * form.spread + 2 * rank.distance * form.bound +
                                 std::pow(4 * rank.error, 2) * whole;
        const double share = magnitude(a.dot(u, rhs) - conjugate_if(adjoint, form.value));

        const double gross =
            gross_share * std::max(whole, a.largest(u) * a.largest(rhs)) + epsilon<T> * allowance;
        return share > level * whole + allowance ||
               std::min(share, magnitude(a.dot(u, rhs))) > level * whole + gross;
      };
      bool outside = rank.fixed > 0 && has_share(a.part(along_fixed, k, c));
      const auto has_hidden_share = [&] {
        for (Index j = 0; j < rank.hidden; ++j)
          if (has_share(hidden(true, j))) return true;
        return false;
      };
      outside = outside || has_hidden_share();
      // Where x is huge in rows that the left vectors do not see, the projection has spread that over those
      // that they do.
      if (!outside && rank.hidden > 0) {
        std::ranges::copy(first, x.begin());
        minimise_along(adjoint ? rank.left : rank.right, rank.hidden,
                       a.weigh(k, adjoint ? rank.right : rank.left, adjoint), x, system.ranks());
        outside = has_hidden_share();
      }
      found[Count{k} * equations.columns + c] = outside       ? Membership::outside
                                                : is_polluted ? Membership::polluted
                                                              : Membership::in_range;
    }
  });
  return found;
}

ARBORLU_INSTANTIATE(test_range);

}  // namespace arborlu::detail
