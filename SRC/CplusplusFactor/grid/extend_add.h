// Adds the children's updates into a shared front, however each is spread over its ranks.
#pragma once

#include "CplusplusFactor/grid/channel.h"

namespace arborlu::detail {

// A row or a column of an update. The entry in a given row and column lies at the sum of their two places.
struct Line {
  int owner;    // The row or the column of the process group that holds it.
  Count place;  // Its offset, which only those ranks know.
};

// How an update's rows and columns are distributed over a group of ranks.
struct Spread {
  Group group;
  std::vector<Line> rows, columns;
};

// In round d every rank sends to the rank d places after it in the group, one slice at a time. That keeps the
// buffers small and all ranks busy, and fixes the order of the sums.
class ExtendAdd {
 public:
  ExtendAdd(int rank, Count slice_size) : rank_(rank), slice_size_(slice_size) {}

  // The scalars in one slice. A test's small tile (see MappingRequest::tile) makes the slices small too.
  static Count slice_size(Index tile, bool gpu = false);
  // The scalars of buffer that run() needs for a front of this many rows.
  Count buffer_size(Index rows) const { return 2 * std::min(slice_size_ + rows, Count{rows} * rows); }

  // Plans to move a child's update from the distribution `from` to the distribution `to`. With `lower`, only
  // its lower triangle is moved.
  void add_child(Index child, const Spread& from, const Spread& to, bool lower, Lists& lists);
  void finish();

  // Places in a child's update are counted from source(child), and those in the parent from `front`.
  void run(Kernels& kernels, Channel& channel, const std::function<Address(Index)>& source, Address front,
           Address buffers) const;

 private:
  struct Slice {
    int round, peer;
    Index child, rows, columns;
    Count size;
    Count row_list, column_list;  // These list the slice's places in this rank's update or front.
    // For a triangular message, these list each column's first row and its offset in the message. Otherwise
    // they are none.
    Count first_rows, packed;
  };
  struct Route;
  void cut(const Route& route, const std::vector<Line>& columns, bool lower, Lists& lists,
           std::vector<Slice>& slices) const;

  int rank_;
  Count slice_size_, largest_ = 0;
  std::vector<Slice> sends_, receives_;
};

}  // namespace arborlu::detail
