// Reading, writing and generating matrices. Every error names the file, and the line where there is one.
#pragma once

#include <string>
#include <string_view>

#include "arborlu_pieces.h"
#include "io/contents.h"
#include "io/entries.h"

namespace arborlu::detail::io {

// A null stream means the file called `name`.
Stored read_matrix(std::FILE* stream, const std::string& name, arborlu_scalar scalar,
                   const arborlu_io_options& options);

Stored read_rectangular(const std::string& name, arborlu_scalar scalar, const arborlu_io_options& options);

Stored read_dense(std::FILE* stream, const std::string& name, arborlu_scalar scalar, Count rows);

// Both give triplets, and at least one piece.
void read_matrix_in_pieces(std::FILE* stream, const std::string& name, arborlu_scalar scalar,
                           const arborlu_io_options& options, Portion portion, const TakeStored& take);
void read_dense_in_pieces(std::FILE* stream, const std::string& name, arborlu_scalar scalar, Count rows,
                          Portion portion, const TakeStored& take);

Stored generate_matrix(const std::string& name, arborlu_scalar scalar, bool general,
                       arborlu_row_block block = {0, 1, 1});

// give(first, count, values) supplies some of the values, which are numbered down one column after another.
using Give = std::function<void(Count, Count, void*)>;
void write_dense_in_pieces(const std::string& path, arborlu_scalar scalar, Count rows, Count columns,
                           const Give& give);
void write_dense(const std::string& path, arborlu_scalar scalar, Count rows, const arborlu_dense& x);

void write_text(const std::string& path, std::string_view text);

}  // namespace arborlu::detail::io
