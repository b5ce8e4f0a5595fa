// A matrix and its vectors as the ranks give and get them: each its own block of rows.
#pragma once

#include <optional>

#include "comm/communicator.h"

namespace arborlu::detail {

using Bytes = Array<std::byte>;

inline Count bytes_of_scalar(arborlu_scalar scalar) {
  return scalar == ARBORLU_FLOAT ? 4 : scalar == ARBORLU_COMPLEX_DOUBLE ? 16 : 8;
}

// One side is in host memory, and the other in `memory`.
void copy_with_host(void* to, Count to_pitch, const void* from, Count from_pitch, Count bytes, Count rows,
                    arborlu_memory memory, void* stream);

// All the ranks' entries, as triplets in the order of their blocks.
struct WholeMatrix {
  arborlu_matrix view;
  Array<Index> rows, columns;
  Bytes values;
};

class RowBlocks {
 public:
  // Collective. Checks the blocks, and keeps a copy of this rank's. Without `rows`, rank 0 has all of them.
  RowBlocks(const Communicator& ranks, const arborlu_matrix& a, std::optional<Extent> rows,
            Count scalar_bytes, void* stream);

  Count order() const { return fields_.n; }
  Count own_rows() const { return rows_[ranks_.rank()].count; }

  // Collective. With the values that were given last.
  WholeMatrix gather_matrix() const;
  Bytes gather_values(const void* values, arborlu_memory memory, void* stream);

  // Collective. The number of columns of B and X, which ranks without rows need not know.
  Count agree_on_columns(const arborlu_dense& b, const arborlu_dense& x) const;

  // Between some of the caller's columns and whole ones in host memory. The first is collective.
  void gather_columns(const arborlu_dense& given, Count columns, std::byte* whole, void* stream) const;
  void deliver_columns(const std::byte* whole, Count columns, const arborlu_dense& wanted,
                       void* stream) const;

 private:
  struct Header;
  void keep_block(const arborlu_matrix& a, Extent rows, void* stream);
  void arrange(const Array<Header>& headers);
  Count pitch(const arborlu_dense& dense) const;

  Communicator ranks_;
  Count scalar_bytes_;
  arborlu_matrix fields_{};       // Of the whole matrix, but for its arrays.
  Array<Extent> rows_, entries_;  // Of each rank.
  Array<Index> entry_rows_, entry_columns_;
  Bytes values_;
  bool has_values_ = true;
};

}  // namespace arborlu::detail
