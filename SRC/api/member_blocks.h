// A batch on a grid. Rank 0 gives and gets everything, and each rank's Problem is a run of members. All calls
// but rows() and take_input() are collective.
#pragma once

#include "comm/communicator.h"
#include "matrix/caller_columns.h"
#include "matrix/host_matrix.h"
#include "system/member_analysis.h"

namespace arborlu::detail {

// This rank's matrices for an analysis, in host memory.
struct LocalInput {
  Input input;
  Array<arborlu_matrix> matrices{};
  Bytes bytes{};  // What they point into.
};

class MemberBlocks {
 public:
  MemberBlocks(const Communicator& ranks, Input input, Count scalar_bytes, void* stream);

  Count rows() const { return rows_[ranks_.rank()].count; }  // Of this rank's Problem.
  LocalInput take_input() { return std::move(local_); }      // It can be taken once.
  Bytes take_values(const void* values, arborlu_memory memory, void* stream) const;

  // Checks rank 0's array, and returns its number of columns to all.
  Count agree_on_columns(const OrderedDense& dense, const char* name) const;

  // Between the caller's array, and packed columns of this rank's Problem in host memory.
  void take_columns(const OrderedDense& given, Count columns, std::byte* local, void* stream) const;
  void deliver_columns(const std::byte* local, Count columns, const OrderedDense& wanted, void* stream) const;

 private:
  using Extents = Array<Extent>;  // For each rank.

  bool is_root() const { return ranks_.rank() == 0; }
  CallerColumns whole(const OrderedDense& dense, const char* name = "") const;
  void divide(const Array<arborlu_matrix>& matrices, Count count);
  void exchange(const std::byte* from, std::byte* to, const Extents& extents, Count item_bytes,
                bool outward) const;
  Bytes scatter(const Bytes& blocks, const Extents& extents, Count item_bytes) const;

  Communicator ranks_;
  Count scalar_;  // Bytes.
  Extents members_, rows_, entries_;
  LocalInput local_{};
};

// One of the caller's arrays for a batch, as this rank's Problem takes it.
class MemberColumns {
 public:
  MemberColumns(const MemberBlocks& blocks, const OrderedDense& given, Count scalar_bytes, const char* name,
                void* stream)
      : blocks_(blocks),
        given_(given),
        stream_(stream),
        columns_(blocks.agree_on_columns(given, name)),
        bytes_(blocks.rows() * columns_ * scalar_bytes),
        view({bytes_.data(), columns_, 0, ARBORLU_HOST_MEMORY}, blocks.rows(), scalar_bytes, name) {}

  void take() { blocks_.take_columns(given_, columns_, bytes_.data(), stream_); }
  void deliver() const { blocks_.deliver_columns(bytes_.data(), columns_, given_, stream_); }

 private:
  const MemberBlocks& blocks_;
  OrderedDense given_;
  void* stream_;
  Count columns_;
  Bytes bytes_;

 public:
  const CallerColumns view;
};

// From those of each rank's run, those of the whole batch.
Statistics share_statistics(const Communicator& ranks, const Statistics& own);
Reports share_reports(const Communicator& ranks, const Reports& own);

}  // namespace arborlu::detail
