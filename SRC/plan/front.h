// What the kernels of both back ends know of a front.
#pragma once

#include "plan/schedule.h"

namespace arborlu::detail {

enum class Symmetry : std::uint8_t {
  general,    // L U, with a unit L.
  symmetric,  // L D L^T
  hermitian,  // L D L^H
  definite    // L D L^H, with a positive diagonal D.
};

ARBORLU_HD constexpr bool is_symmetric(Symmetry symmetry) { return symmetry != Symmetry::general; }
ARBORLU_HD constexpr bool is_hermitian(Symmetry symmetry) { return symmetry >= Symmetry::hermitian; }

// A packed update leaves out what is above the diagonal: column j starts at row j, rounded down to a multiple
// of four to keep its alignment. Roots and dense fronts are never packed. Each value is the mask that rounds
// j.
enum class Packing : std::int8_t { square = 0, packed = ~3 };

// Entry (i, j) of an update is at i + j * ld - left_out(j, packing).
template <class Integer>
ARBORLU_HD constexpr Integer left_out(Integer j, Packing packing) {
  const Integer top = j & static_cast<Integer>(packing);
  return top * (j - 1 - top / 2);
}

// Three column-major blocks of the arena. U's panel is stored transposed, so that it has the shape of L's:
//
//     lower  = [ L11 \ U11 ]  size x pivots
//              [    L21    ]
//     upper  = U12^T          updates x pivots
//     update                  updates x updates
//
// A symmetric front uses lower triangles only. Its `upper` is scratch with the shape of `lower`, and holds
// L D, conjugated if Hermitian. In a wide batch it has the general shape, and holds only the rows of L21.
// Where no scratch is needed, `upper` equals `lower`.
struct Front {
  Count lower, upper, update;
  // The offset of its rows and columns in the tree's lists, and in every array parallel to those.
  Count list;
  Count inbox, outbox;  // The first slot of its own inbox and of its parent's. See Inboxes.
  Index size, pivots;
  Index first;      // The position of its first pivot.
  Index id;         // Its number in the tree.
  Index ld;         // The leading dimension of `lower`.
  Index update_ld;  // The leading dimension of `update`, and of an `upper` of the general shape.
  Range children;
  EntryRange slots;
  Packing packing = Packing::square;  // Of `update`.

  ARBORLU_HD Index updates() const { return size - pivots; }
  ARBORLU_HD Count update_column(Index j) const {
    return update + Count{j} * update_ld - left_out<Count>(j, packing);
  }
  ARBORLU_HD Count update_size() const {
    return updates() == 0 ? 0 : update_column(updates() - 1) + update_ld - update;
  }
  ARBORLU_HD Count inbox_starts() const { return list + first + id; }
};

// All that a parent needs of one child.
struct Child {
  Count update, list;
  Index size, ld;
  Index cuts;  // Its place in TaskLists::row_cuts, if its parent is unfused.
  Packing packing;
};

// One step of one front. It eliminates the pivots begin .. end - 1, and then applies the pivots
// source .. end - 1 to the rows and columns end .. reach - 1. An empty block stands for the Schur update.
struct Block {
  Index front;
  Index source, begin, end, reach;
};

// Step t of a front whose step k begins at boundary(k). Step t applies the last 2^j blocks to the next 2^j,
// where 2^j is the largest power of two in t + 1. That is recursive LU unrolled: most flops have a long inner
// dimension.
template <class Boundary>
Block block_of_step(Index front, Index t, Boundary boundary) {
  const Index span = (t + 1) & -(t + 1);
  return {front, boundary(t + 1 - span), boundary(t), boundary(t + 1), boundary(t + 1 + span)};
}

// Where step t of a front begins, if no step may exceed `width` pivots or cut a 2 x 2 pivot in two.
// `kinds` are those of the front's pivots, or null.
inline Index step_boundary(Index t, Index width, Index pivots, const PivotKind* kinds) {
  const Count nominal = Count{t} * (kinds != nullptr ? width - 1 : width);
  if (nominal >= pivots) return pivots;
  return static_cast<Index>(nominal) + (kinds != nullptr && kinds[nominal] == PivotKind::pair_second ? 1 : 0);
}

}  // namespace arborlu::detail
