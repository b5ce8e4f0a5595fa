// One parser for each file format. Each checks a header against the size of the file before it allocates, and
// then gives the entries in the file's order, in pieces of the contents' portion.
#pragma once

#include <string_view>

#include "io/contents.h"
#include "io/entries.h"

namespace arborlu::detail::io {

bool has_matrix_market_banner(std::string_view text);
void parse_matrix_market(const Contents& file, const Take& take);

bool has_boeing_header(std::string_view text);
void parse_boeing(const Contents& file, const Take& take);

// Whether the text starts with a line "i j value" that cannot be taken for the sizes of a matrix.
bool starts_with_triplet(const Contents& file);
void parse_triplets(const Contents& file, const Take& take);
void parse_bare_triplets(const Contents& file, const Take& take);

void parse_column(const Contents& file, arborlu_scalar wanted, const Take& take);

// Whether the length of the file is one that the sizes at its start allow.
bool has_binary_layout(std::string_view bytes);
void parse_binary(const Contents& file, const Take& take);

bool has_petsc_header(std::string_view bytes);
void parse_petsc_matrix(const Contents& contents, arborlu_scalar wanted, const Take& take);
void parse_petsc_columns(const Contents& contents, arborlu_scalar wanted, const Take& take);

}  // namespace arborlu::detail::io
