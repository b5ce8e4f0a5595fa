// Files that rank 0 reads or writes a piece at a time, while every rank holds its own rows.
#pragma once

#include <string>

#include "arborlu_pieces.h"
#include "world.h"

namespace arborlu::driver {

// Throws the message of a failed call to arborlu_io.h.
void check_io(arborlu_status status);

// What is known of a file from its first piece on.
struct Shape {
  std::int64_t rows, columns;
  arborlu_symmetry symmetry;
};

// Gets this rank's part of each piece, which may be empty.
using Keep = std::function<void(const Shape&, const std::vector<Entry>&)>;

// These are collective.
void read_matrix_to_owners(const World& world, const std::string& path, arborlu_scalar scalar,
                           const arborlu_io_options& io, const Keep& keep);
void read_dense_to_owners(const World& world, const std::string& path, arborlu_scalar scalar,
                          std::int64_t rows, const arborlu_io_options& io, const Keep& keep);
void write_from_owners(const World& world, const std::string& path, arborlu_scalar scalar, std::int64_t rows,
                       const arborlu_io_options& io, const arborlu_dense& own);

}  // namespace arborlu::driver
