#include "io/compressed.h"

#include <algorithm>

#include "io/text.h"

namespace arborlu::detail::io {

void check_starts(const Array<Count>& starts, int base, Count entries,
                  const std::function<Count(Count)>& line_of) {
  if (starts.front() != base)
    refuse(line_of(0), "the first column starts at {}, not {}", starts.front(), base);
  const auto fall = std::is_sorted_until(starts.begin(), starts.end());
  if (fall != starts.end())
    refuse(line_of(fall - starts.begin()), "the column starts fall from {} to {}", fall[-1], *fall);
  if (starts.back() - base != entries)
    refuse(line_of(std::ssize(starts) - 1), "the columns hold {} entries, but the header promises {}",
           starts.back() - base, entries);
}

void expand_starts(const Array<Count>& starts, Count first, Entries& e) {
  first += starts.front();
  auto next = std::upper_bound(starts.begin(), starts.end(), first);
  e.column.resize(e.size());
  for (Count k = 0; k < std::ssize(e.column); ++k) {
    while (*next <= first + k) ++next;
    e.column[k] = static_cast<Index>(next - starts.begin() - 1);
  }
}

}  // namespace arborlu::detail::io
