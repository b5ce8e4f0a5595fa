// The body of a Matrix Market or triplet file: one entry a line.
#pragma once

#include "io/entries.h"
#include "io/records.h"

namespace arborlu::detail::io {

// Reads "rows columns entries" into e and returns the entries; a full matrix has no third number.
Count parse_sizes(Cursor& cursor, Entries& e);

// Refuses a body that is shorter or longer than its header says.
void check_count(const Records& records, Count promised);

// Reads lines of two indices (none if the header is full) and `numbers` reals; with no reals each value is 1.
// `base` is subtracted from the indices, which must then lie within the header's sizes.
void parse_table(const Contents& file, const Records& records, int numbers, int base, const Entries& header,
                 const Take& take);

}  // namespace arborlu::detail::io
