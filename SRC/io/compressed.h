// What the formats with compressed columns share.
#pragma once

#include "io/entries.h"

namespace arborlu::detail::io {

// Checks column starts that count from `base`. line_of(j) is the line that holds start j.
void check_starts(const Array<Count>& starts, int base, Count entries,
                  const std::function<Count(Count)>& line_of);

// Fills e.column for a piece that begins with the file's entry `first`.
void expand_starts(const Array<Count>& starts, Count first, Entries& e);

}  // namespace arborlu::detail::io
