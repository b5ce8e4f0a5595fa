// One parser for each file format. Each checks a header against the size of the file before it allocates.
#pragma once

#include <string_view>

#include "io/entries.h"

namespace arborlu::detail::io {

bool has_matrix_market_banner(std::string_view text);
Entries parse_matrix_market(std::string_view text);

bool has_boeing_header(std::string_view text);
Entries parse_boeing(std::string_view text);

Entries parse_triplets(std::string_view text);
Entries parse_bare_triplets(std::string_view text);

Entries parse_binary(std::string_view bytes);

}  // namespace arborlu::detail::io
