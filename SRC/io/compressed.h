// The checks that formats with compressed columns share.
#pragma once

#include "io/entries.h"

namespace arborlu::detail::io {

// Fills e.column from column starts that count from `base`. line_of(j) is the line that holds start j.
void expand_starts(const Array<Index>& starts, int base, const std::function<Count(Count)>& line_of,
                   Entries& e);

}  // namespace arborlu::detail::io
