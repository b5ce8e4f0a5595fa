#include "sparse/symmetrise.h"

#include <cstdint>

#include "sparse/grouping.h"

namespace arborlu::detail {
namespace {

// For each row, the columns that A^T has there and A lacks.
Groups<Index> missing_mirrors(const Pattern& a) {
  Array<std::uint8_t> lone(a.entries());
  parallel_for(a.order(), row_grain, [&](Index i) {
    for (Count e = a.start[i]; e < a.start[i + 1]; ++e)
      lone[e] = static_cast<std::uint8_t>(a.index[e] != i && a.find(a.index[e], i) == none);
  });
  return group_keys<Index>(a.order(), a.order(), [&](Index i, auto emit) {
    for (Count e = a.start[i]; e < a.start[i + 1]; ++e)
      if (lone[e] != 0) emit(a.index[e], i);
  });
}

}  // namespace

Pattern symmetrise(const Pattern& a, bool symmetric) {
  const Groups<Index> missing = symmetric ? Groups<Index>{} : missing_mirrors(a);
  return pattern_from_rows(a.order(), [&](Index i, auto emit) {
    const auto added = missing.keys.empty() ? std::span<const Index>{} : missing.group(i);
    auto next = added.begin();
    for (const Index j : a.row(i)) {
      while (next != added.end() && *next < j) emit(*next++);
      if (j != i) emit(j);
    }
    while (next != added.end()) emit(*next++);
  });
}

double pattern_symmetry(const Pattern& a, const Pattern& graph) {
  if (graph.entries() == 0) return 1;
  const Count off_diagonal = a.entries() - sum_over(a.order(), [&](Index i) { return a.find(i, i) != none; });
  return static_cast<double>(2 * off_diagonal - graph.entries()) / static_cast<double>(off_diagonal);
}

}  // namespace arborlu::detail
