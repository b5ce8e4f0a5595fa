// On a grid, each rank's Tree has only its own subtrees. Its positions are the pivots of those, then the
// pivots of the fronts that it shares, and last any that the whole tree does not eliminate. Only the first
// kind count as eliminated. The tree's orders are the identity, and its TreeShare says the rest.
#pragma once

#include "CplusplusFactor/grid/group.h"
#include "analysis/tree.h"
#include "comm/halo.h"
#include "sparse/pattern.h"

namespace arborlu::detail {

// Of a whole tree.
struct TreeTotals {
  TreeCost cost;
  Index fronts, roots, positions, eliminated;
  bool has_null_marks;
};

// A front that the rank shares, a child of such a front, or the root whose update is a Schur complement.
struct TopFront {
  struct Head {
    Index id;     // In the whole tree.
    Group group;  // One rank for the root of a subtree.
    Index pivots, updates;
    Index parent = none;  // Among the top fronts.
    Index first = none;   // The position of its first pivot, if the rank shares it.
    Index root = none;    // Its number in the rank's tree, if it is there.
    Index wave = none;    // Shared fronts of one wave have no rank in common, and need only earlier waves.
  } head;
  std::vector<Index> children{};           // Only a front that the rank shares lists them.
  Array<Index> row_list{}, column_list{};  // As in a Tree.
  Array<PivotKind> kinds{};                // Empty if all its pivots are single.

  bool is_shared_here() const { return head.first != none; }
  Index size() const { return head.pivots + head.updates; }
  std::span<const Index> rows() const { return row_list; }
  std::span<const Index> columns() const { return column_list.empty() ? row_list : column_list; }

  // Between a position and its index in a front that the rank shares. The list is its rows or its columns.
  Index line_of(std::span<const Index> list, Index position) const {
    if (position < head.first + head.pivots) return position - head.first;
    return head.pivots + static_cast<Index>(std::ranges::lower_bound(list, position) - list.begin());
  }
  Index position_of(std::span<const Index> list, Index line) const {
    return line < head.pivots ? head.first + line : list[line - head.pivots];
  }
};

struct TreeShare {
  // Positions that are consecutive in the whole tree and in the rank's.
  struct Run {
    Index whole, own, count;

    bool has(Index position) const { return position >= whole && position - whole < count; }
    Index own_position(Index position) const { return has(position) ? own + (position - whole) : none; }
  };

  std::shared_ptr<const Halo> halo;  // Of the matrix.
  TreeTotals totals{};
  Index waves = 0;

  Array<Index> fronts;         // The whole tree's number for each.
  Array<Index> positions;      // Likewise.
  Array<Index> rows, columns;  // Of A, at each position.
  Array<Run> runs;             // In the order of the whole tree.
  std::vector<TopFront> top;   // Children come before parents, and small groups before large ones.
  Array<Index> shared;         // Those of them that the rank shares.
  // The first rank of a group answers for its fronts. So each eliminated position has one such rank, and
  // those of this rank are its first so many.
  Index kept = 0;

  // Where the whole tree lacks some of A's rows and columns, those of the rank's block that it has.
  Array<Index> block_rows, block_columns;

  Run run_of(Index whole) const;  // The last that begins at or before it, or an empty one.
  Index own_position(Index whole) const { return run_of(whole).own_position(whole); }  // Or none.
  Index shared_front_at(Index position) const;
};

// TreeShare::own_position for many positions, of which most lie in the same run as the one before.
class OwnPositions {
 public:
  explicit OwnPositions(const TreeShare& share) : share_(share) {}

  Index operator()(Index whole) {
    if (!run_.has(whole)) run_ = share_.run_of(whole);
    return run_.own_position(whole);
  }

 private:
  const TreeShare& share_;
  TreeShare::Run run_{};
};

// Each of these takes a whole tree too.
TreeTotals totals_of(const Tree& tree);

inline Index whole_positions(const Tree& tree) {
  return tree.share ? tree.share->totals.positions : tree.positions();
}
inline Index kept_positions(const Tree& tree) { return tree.share ? tree.share->kept : tree.positions(); }

// Of the matrix that goes with the tree: its order, and the number of columns that its rows here can reach.
inline Index whole_order(const Tree& tree, const Pattern& a) {
  return tree.share ? tree.share->halo->order() : a.order();
}
inline Index columns_of(const Tree& tree, const Pattern& a) {
  return tree.share ? tree.share->halo->columns() : a.order();
}

// The row, or the column, of A at each of the tree's positions.
inline const Array<Index>& lines_of(const Tree& tree, bool columns) {
  if (tree.share) return columns ? tree.share->columns : tree.share->rows;
  return columns ? tree.column_order : tree.row_order;
}

}  // namespace arborlu::detail
