// Seeded model problems, one family for each kind of user. docs/formats.md describes them.
#pragma once

#include <string_view>

#include "arborlu_pieces.h"
#include "io/entries.h"

namespace arborlu::detail::io {

Range rows_of(arborlu_row_block block, Index order);

// `name` is FAMILY-SIZE. The result has the entries of the block's rows, in their order in the whole matrix.
// A symmetric one has the lower triangle of the block's columns too.
Entries build_model(std::string_view name, arborlu_row_block block);

}  // namespace arborlu::detail::io
