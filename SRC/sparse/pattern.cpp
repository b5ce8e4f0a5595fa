#include "sparse/pattern.h"

#include <numeric>

#include "sparse/selection.h"

namespace arborlu::detail {

Transpose transpose(const Pattern& a) {
  const Index n = a.order();
  Transpose t{{Array<Count>(n + 1, 0), Array<Index>(a.entries())}, Array<EntryIndex>(a.entries())};
  for (const Index j : a.index) ++t.pattern.start[j + 1];
  std::partial_sum(t.pattern.start.begin(), t.pattern.start.end(), t.pattern.start.begin());
  Array<Count> next = t.pattern.start;
  for (Index i = 0; i < n; ++i)
    for (Count e = a.start[i]; e < a.start[i + 1]; ++e) {
      const Count place = next[a.index[e]]++;
      t.pattern.index[place] = i;
      t.source[place] = static_cast<EntryIndex>(e);
    }
  return t;
}

Array<Index> expand(const Array<Count>& start) {
  Array<Index> line(start.back());
  parallel_for(length(start) - 1, row_grain,
               [&](Index i) { std::fill(line.begin() + start[i], line.begin() + start[i + 1], i); });
  return line;
}

Array<Index> invert(std::span<const Index> order, Index n) {
  Array<Index> position = length(order) < n ? filled(n, none) : Array<Index>(n);
  parallel_for(length(order), light_grain, [&](Index k) { position[order[k]] = k; });
  return position;
}

}  // namespace arborlu::detail
