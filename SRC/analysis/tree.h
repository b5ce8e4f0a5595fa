// The supernodal assembly tree: which pivots each front eliminates, and which rows and columns it updates.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>

#include "base/array.h"

namespace arborlu::detail {

enum class PivotKind : std::uint8_t {
  single,
  null,        // Found negligible by the search: replaced if it is so again.
  pair_first,  // The two halves of a 2 x 2 pivot, which only symmetric factorizations have.
  pair_second
};

struct TreeShare;

// Rows and columns are named by their position in the elimination order. Front f eliminates the positions
// first[f] .. first[f + 1] - 1, and passes an update on its later rows and columns to its parent:
//
//              pivots   columns(f)
//     pivots [ L \ U  |  U       ]
//    rows(f) [ L      |  update  ]
//
// Fronts are in postorder. A front may have no pivots, and then only sums its children's updates. Positions
// from eliminated() on are not eliminated, and only these can be in a root's update.
struct Tree {
  Array<Index> row_order, column_order;  // The row and the column of A at each position.
  Array<PivotKind> kinds;                // For each position; empty where all are single.

  Array<Index> parent;                      // none for a root
  Array<Index> first = Array<Index>(1, 0);  // fronts() + 1
  Array<Count> start = Array<Count>(1, 0);  // fronts() + 1 offsets into both lists
  Array<Index> row_list;                    // Ascending within each front.
  Array<Index> column_list;                 // Likewise; empty where it equals row_list.

  // Of each front of a block triangular form, and otherwise empty. A tree's rows have entries only in its own
  // columns and in those of earlier stages. No front takes the latter: a solve substitutes with them.
  Array<Index> stages;

  // Null in a whole tree. On a grid a rank has a tree of its own fronts, and this says where they belong.
  std::shared_ptr<const TreeShare> share;

  Index fronts() const { return length(parent); }
  Index positions() const { return length(row_order); }
  Index eliminated() const { return first.back(); }
  Index pivots(Index f) const { return first[f + 1] - first[f]; }
  Index updates(Index f) const { return static_cast<Index>(start[f + 1] - start[f]); }
  Index size(Index f) const { return pivots(f) + updates(f); }
  std::span<const Index> rows(Index f) const {
    return {row_list.data() + start[f], row_list.data() + start[f + 1]};
  }
  std::span<const Index> columns(Index f) const {
    if (column_list.empty()) return rows(f);
    return {column_list.data() + start[f], column_list.data() + start[f + 1]};
  }
};

// Entries of L and U, and multiplications plus additions, of the LU factorization of one front.
inline double front_entries(double pivots, double updates) { return pivots * (pivots + 2 * updates); }
inline double front_flops(double pivots, double updates) {
  return 2 * pivots * (updates * updates + pivots * updates + pivots * pivots / 3);
}

// The time of a front, with its assembly and overhead, as the flops that a core would do in that time.
inline double front_work(double pivots, double updates) {
  constexpr double flops_per_entry = 60, flops_per_front = 30000;
  return front_flops(pivots, updates) + flops_per_entry * (pivots + updates) * (pivots + updates) +
         flops_per_front;
}

struct TreeCost {
  double entries = 0, flops = 0;  // Of an LU factorization.
  Index largest = 0;              // The rows of a front.
};

inline TreeCost cost_of(const Tree& tree) {
  TreeCost cost;
  for (Index f = 0; f < tree.fronts(); ++f) {
    cost.entries += front_entries(tree.pivots(f), tree.updates(f));
    cost.largest = std::max(cost.largest, tree.size(f));
    cost.flops += front_flops(tree.pivots(f), tree.updates(f));
  }
  return cost;
}

}  // namespace arborlu::detail
