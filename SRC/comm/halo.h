// The columns of one rank's rows of a matrix. Those with the numbers of its own rows come first, so that the
// diagonal is where it would be in a whole matrix. The others that its entries reach, the ghosts, follow.
#pragma once

#include "comm/route.h"

namespace arborlu::detail {

class Halo : public RowBlocks {
 public:
  explicit Halo(Index order) : RowBlocks(order) {}  // Of one process.
  // Collective. Changes the columns of the rank's entries from the numbers of the whole to its own.
  Halo(const RowBlocks& blocks, Array<Index>& columns);

  Index rows() const { return own().size(); }
  Index columns() const { return rows() + length(ghosts_); }
  const Route<Index>& route() const { return route_; }  // Of the ghosts.

  Index whole_column(Index j) const { return j < rows() ? own().begin + j : ghosts_[j - rows()]; }
  // The column must be one of this rank's.
  Index own_column(Index whole) const {
    if (has(whole)) return whole - own().begin;
    return rows() + static_cast<Index>(std::ranges::lower_bound(ghosts_, whole) - ghosts_.begin());
  }

  // Collective: appends the ghosts' items to those of the rank's own columns.
  template <class Item>
  Array<Item> extended(Array<Item> items) const {
    items.resize(columns());
    if (is_divided()) route_.fetch(items.data(), items.data() + rows());
    return items;
  }

  // Collective: calls merge(its owner's item, its item) for each ghost, and drops the ghosts.
  template <class Item, class Merge>
  void collect(Array<Item>& items, Merge merge) const {
    if (!is_divided()) return;
    route_.give(items.data() + rows(), items.data(), merge);
    items.resize(rows());
  }

 private:
  Array<Index> ghosts_;  // Ascending.
  Route<Index> route_;
};

}  // namespace arborlu::detail
