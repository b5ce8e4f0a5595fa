#include "sparse/symmetrise.h"

#include <cstdint>

#include "base/scramble.h"
#include "sparse/grouping.h"

namespace arborlu::detail {
namespace {

// For each row, the columns that A^T has there and A lacks.
Groups<Index> missing_mirrors(const Pattern& a) {
  // Each entry below the diagonal looks for its mirror image, and marks both.
  Array<std::uint8_t> paired(a.entries());
  parallel_for(a.entries(), 16 * light_grain, [&](Count e) { paired[e] = 0; });
  parallel_for(a.order(), grain_of(a), [&](Index i) {
    for (Count e = a.start[i]; e < a.start[i + 1] && a.index[e] <= i; ++e)
      if (const Count mirror = a.find(a.index[e], i); mirror != none) paired[e] = paired[mirror] = 1;
  });
  return group_keys<Index>(a.order(), a.order(), [&](Index i, auto emit) {
    for (Count e = a.start[i]; e < a.start[i + 1]; ++e)
      if (paired[e] == 0) emit(a.index[e], i);
  });
}

}  // namespace

bool has_symmetric_pattern(const Pattern& a) {
  std::atomic<std::uint64_t> difference{0};
  parallel_ranges(a.order(), grain_of(a), [&](Count begin, Count end) {
    std::uint64_t sum = 0;
    for (auto i = static_cast<Index>(begin); i < end; ++i) {
      const auto hash = [](std::uint64_t low, std::uint64_t high) { return scramble(low << 32 | high); };
      const auto row = a.row(i);
      auto j = row.begin();
      for (; j != row.end() && *j < i; ++j) sum += hash(*j, i);
      if (j != row.end() && *j == i) ++j;
      for (; j != row.end(); ++j) sum -= hash(i, *j);
    }
    difference += sum;
  });
  return difference == 0;
}

Pattern symmetrise(const Pattern& a) {
  const Groups<Index> missing = missing_mirrors(a);
  return pattern_from_rows(a.order(), [&](Index i, auto emit) {
    const auto added = missing.group(i);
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
