// Which rank has which rows of a matrix, and of its vectors. Each has one block, which may be empty.
#pragma once

#include "comm/mail.h"

namespace arborlu::detail {

class RowBlocks {
 public:
  explicit RowBlocks(Index order) : RowBlocks({}, {0, order}) {}  // Of one process.
  RowBlocks(const Communicator& ranks, Range own);  // Collective. Throws unless no row is in two blocks.

  const Communicator& ranks() const { return ranks_; }
  bool is_divided() const { return ranks_.size() > 1; }
  Index order() const { return ends_.empty() ? 0 : ends_.back(); }
  Range own() const { return of(ranks_.rank()); }
  Range of(int rank) const { return blocks_[rank]; }
  Index first_gap() const;  // The first row that no block has, which may be the order.

  bool has(Index row) const { return row >= own().begin && row < own().end; }
  Array<Index> own_of(std::span<const Index> rows) const;  // Those that are here, counted within the block.
  int owner(Index row) const { return owners_[std::ranges::upper_bound(ends_, row) - ends_.begin()]; }

  // Collective: rank 0 gets the ranks' items in the order of their blocks. A rank without rows has none.
  // The result takes the memory of `all`, if that is large enough.
  template <class Item>
  Array<Item> gather(const Array<Item>& own, Array<Item> all = {}) const {
    const Legs in = line_up_blocks(std::ssize(own));
    all.resize(total_of(in));
    exchange(ranks_, own.data(), {{0, 0, std::ssize(own)}}, all.data(), in, sizeof(Item));
    return all;
  }

  // The reverse, which gives this rank `count` items.
  template <class Item>
  Array<Item> scatter(const Array<Item>& all, Count count) const {
    Array<Item> own(count);
    exchange(ranks_, all.data(), line_up_blocks(count), own.data(), {{0, 0, count}}, sizeof(Item));
    return own;
  }

 private:
  Legs line_up_blocks(Count count) const;  // Empty but on rank 0.

  Communicator ranks_;
  Array<Range> blocks_;  // By rank.
  // The blocks that have rows, in the order of those.
  Array<int> owners_;
  Array<Index> ends_;
};

}  // namespace arborlu::detail
