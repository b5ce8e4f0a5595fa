// Adds the children's updates into a shared front, however each is spread over its ranks.
#pragma once

#include "CplusplusFactor/grid/post.h"

namespace arborlu::detail {

// A row or a column of an update. Its entry in another lies at the sum of their places.
struct Line {
  int owner;    // The row or the column of the group.
  Count place;  // Known only there.
};

struct Spread {
  Group group;
  std::vector<Line> rows, columns;
};

// In round d every rank sends to the rank d further on in the group, a slice at a time. So the buffers are
// small, all ranks are busy, and the order of the sums is fixed.
class ExtendAdd {
 public:
  ExtendAdd(int rank, Count slice_size) : rank_(rank), slice_size_(slice_size) {}

  // The scalars in a slice for fronts of these tiles, where MappingRequest::tile is given.
  static Count slice_size(Index tile);
  // What run() needs, for a front of this many rows.
  Count buffer_size(Index rows) const { return 2 * std::min(slice_size_ + rows, Count{rows} * rows); }

  // The update lies as `from` says, and goes where `to` says. With `lower`, only its lower triangle does.
  void add_child(Index child, const Spread& from, const Spread& to, bool lower, Lists& lists);
  void finish();

  // Places are counted from source(child) and from `front`.
  void run(Kernels& kernels, Post& post, const std::function<Address(Index)>& source, Address front,
           Address buffers) const;

 private:
  struct Slice {
    int round, peer;
    Index child, rows, columns;
    Count size;
    Count row_list, column_list;  // In this rank's update or front.
    Count first_rows, packed;     // Of each column in a triangular message; otherwise none.
  };
  struct Route;
  void cut(const Route& route, const std::vector<Line>& columns, bool lower, Lists& lists,
           std::vector<Slice>& slices) const;

  int rank_;
  Count slice_size_, largest_ = 0;
  std::vector<Slice> sends_, receives_;
};

}  // namespace arborlu::detail
