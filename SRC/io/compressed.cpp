#include "io/compressed.h"

#include <algorithm>

#include "io/text.h"

namespace arborlu::detail::io {

void expand_starts(const Array<Index>& starts, int base, const std::function<Count(Count)>& line_of,
                   Entries& e) {
  if (starts.front() != base)
    refuse(line_of(0), "the first column starts at {}, not {}", starts.front(), base);
  const auto fall = std::is_sorted_until(starts.begin(), starts.end());
  if (fall != starts.end())
    refuse(line_of(fall - starts.begin()), "the column starts fall from {} to {}", fall[-1], *fall);
  if (starts.back() - base != e.size())
    refuse(line_of(e.columns), "the columns hold {} entries, but the header promises {}",
           starts.back() - base, e.size());
  e.column.resize(e.size());
  for (Index j = 0; j < e.columns; ++j)
    std::fill_n(e.column.begin() + (starts[j] - base), starts[j + 1] - starts[j], j);
}

}  // namespace arborlu::detail::io
