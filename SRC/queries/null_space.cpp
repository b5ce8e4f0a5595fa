#include "queries/queries.h"

#include "CplusplusFactor/cpu/qr.h"
#include "CplusplusFactor/cuda/qr.h"
#include "queries/verify.h"
#include "system/scaled_vectors.h"

namespace arborlu::detail {
namespace {

// The first null vectors of the scaled matrix or of its adjoint.
template <class T>
HostColumns<T> scaled_null_vectors(System<T>& system, const ScaledSystem<T>& a, const Rank<T>& rank,
                                   bool adjoint, Index count) {
  const Index from_pivots = std::min(count, rank.fixed);
  HostColumns<T> vectors = a.fixed_null_vectors({0}, adjoint, from_pivots);
  const auto hidden = (adjoint ? rank.left : rank.right).begin();
  vectors.insert(vectors.end(), hidden, hidden + Count{count - from_pivots} * system.order());
  return vectors;
}

// For a grid: the classical Gram-Schmidt method, which needs one exchange for a round of projections. A
// vector gets rounds until one takes little from it.
template <class T>
void orthonormalise_divided(const ScaledSystem<T>& a, const Communicator& ranks, HostColumns<T>& vectors,
                            Index count) {
  constexpr int most_rounds = 8;
  for (Index c = 1; c < count; ++c) {
    const auto x = a.part(vectors, 0, c);
    for (int round = 0; round < most_rounds; ++round) {
      Array<Wide<T>> shares(c, Wide<T>(0));
      for (Index j = 0; j < c; ++j)
        for (Index i = 0; const Wide<T> entry : a.part(vectors, 0, j)) shares[j] += conjugate(entry) * x[i++];
      ranks.add_in_order(shares);
      for (Index j = 0; j < c; ++j) ScaledSystem<T>::subtract(shares[j], a.part(vectors, 0, j), x);
      if (a.normalise(x) > 0.7) break;
    }
  }
}

}  // namespace

template <class T>
Count find_null_space(System<T>& system, const DeviceScope& scope, arborlu_operation operation,
                      const CallerColumns& basis) {
  system.promote();
  const Rank<T>& rank = verified_rank(system, {.accuracy = Accuracy::sharp});
  const auto count = static_cast<Index>(std::min<Count>(basis.columns(), rank.nullity()));
  if (count == 0) return rank.nullity();

  const bool adjoint = operation != ARBORLU_NO_TRANSPOSE;
  const Index n = system.order();
  const Scaling& scaling = system.members().front().scaling;
  const ScaledSystem<T> a(system);
  HostColumns<T> vectors = scaled_null_vectors(system, a, rank, adjoint, count);
  Array<T> unscaled(vectors.size());
  for (Count c = 0; c < count; ++c) {
    const std::span v = std::span(vectors).subspan(c * n, n);
    for (Index i = 0; i < n; ++i) v[i] = v[i] * (adjoint ? scaling.rows : scaling.columns)[i];
    a.normalise(v);
  }
  if (system.halo().is_divided()) orthonormalise_divided(a, system.ranks(), vectors, count);
  std::ranges::transform(vectors, unscaled.begin(), [&](Wide<T> entry) {
    return T(conjugate_if(operation == ARBORLU_TRANSPOSE, entry));
  });
  Device& device = system.device();
  const Buffer<T> q(device, std::ssize(unscaled));
  device.download(q.data(), unscaled.data(), q.size());
  if (!system.halo().is_divided())
    device.is_gpu() ? cuda::orthonormalise(device, q.data(), n, count)
                    : cpu::orthonormalise(q.data(), n, count);
  basis.write(scope, 0, count, q.data(), n);
  device.synchronize();
  return rank.nullity();
}

ARBORLU_INSTANTIATE(find_null_space);

}  // namespace arborlu::detail
