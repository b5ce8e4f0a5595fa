#include "solver/pivots.h"

#include "base/parallel.h"

namespace arborlu::detail {
namespace {

template <class T>
void split_pair(T& first, T& second, T off, bool hermitian) {
  if (!hermitian) {
    second = first / off * second - off;
    first = off;
    return;
  }
  const Real<T> a = real_part(first), c = real_part(second), b = magnitude(off), mean = (a + c) / 2;
  const Real<T> larger = mean + std::copysign(std::hypot((a - c) / 2, b), mean);
  first = larger;
  second = a / larger * c - b / larger * b;  // From the determinant, since the difference would cancel.
}

}  // namespace

template <class T>
Array<T> spectrum_of(PivotValues<T> pivots, const Tree& tree, Symmetry symmetry, double null_level,
                     bool any_may_be_null) {
  Array<T>& values = pivots.diagonal;
  parallel_for(length(tree.kinds), light_grain, [&](Index p) {
    if (tree.kinds[p] == PivotKind::pair_first)
      split_pair(values[p], values[p + 1], pivots.subdiagonal[p], is_hermitian(symmetry));
  });
  parallel_for(length(values), light_grain, [&](Index p) {
    const bool marked = !tree.kinds.empty() && tree.kinds[p] == PivotKind::null;
    if ((any_may_be_null || marked) && magnitude(values[p]) <= null_level) values[p] = 0;
  });
  return std::move(values);
}

template <class T>
void describe_factors(const Tree& tree, Index order, Symmetry symmetry, const FactorCounts& counts,
                      Statistics& statistics) {
  const TreeCost cost = cost_of(tree);
  const bool halved = is_symmetric(symmetry);
  statistics.set(ARBORLU_STAT_FRONTS, tree.fronts());
  statistics.set(ARBORLU_STAT_LARGEST_FRONT, cost.largest);
  statistics.set(ARBORLU_STAT_FACTOR_ENTRIES,
                 (halved ? (cost.entries + tree.eliminated()) / 2 : cost.entries) + order - tree.positions());
  statistics.set(ARBORLU_STAT_FLOPS, cost.flops * (is_complex<T> ? 4 : 1) / (halved ? 2 : 1));
  describe_work(counts, statistics);
}

void describe_work(const FactorCounts& counts, Statistics& statistics) {
  statistics.set(ARBORLU_STAT_LEVELS, counts.levels);
  statistics.set(ARBORLU_STAT_FACTOR_BYTES, counts.factor_bytes);
  statistics.set(ARBORLU_STAT_SPILLED_BYTES, counts.spilled_bytes);
  statistics.set(ARBORLU_STAT_FUSED_FRONTS, counts.fused_fronts);
  statistics.set(ARBORLU_STAT_MARSHALLED, counts.marshalled);
  statistics.set(ARBORLU_STAT_BATCHED_LU, counts.batched_lu);
  statistics.set(ARBORLU_STAT_BATCHED_TRSM, counts.batched_trsm);
  statistics.set(ARBORLU_STAT_BATCHED_GEMM, counts.batched_gemm);
  statistics.set(ARBORLU_STAT_DENSE_FACTORS, counts.dense_factors);
  statistics.set(ARBORLU_STAT_DENSE_PRODUCTS, counts.dense_products);
}

#define INSTANTIATE(T)                                                                               \
  template void describe_factors<T>(const Tree&, Index, Symmetry, const FactorCounts&, Statistics&); \
  template Array<T> spectrum_of(PivotValues<T>, const Tree&, Symmetry, double, bool);
ARBORLU_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace arborlu::detail
