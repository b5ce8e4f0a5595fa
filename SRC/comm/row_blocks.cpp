#include "comm/row_blocks.h"

namespace arborlu::detail {

RowBlocks::RowBlocks(const Communicator& ranks, Range own)
    : ranks_(ranks), blocks_(ranks.allgather(own.size() > 0 ? own : Range{0, 0})) {
  for (int r = 0; r < ranks.size(); ++r)
    if (blocks_[r].size() > 0) owners_.push_back(r);
  std::ranges::stable_sort(owners_, {}, [&](int r) { return blocks_[r].begin; });
  for (const int r : owners_) {
    if (blocks_[r].begin < order())
      fail(ARBORLU_INVALID_INPUT, "row {} is in the block of rank {} and in another", blocks_[r].begin, r);
    ends_.push_back(blocks_[r].end);
  }
}

Index RowBlocks::first_gap() const {
  Index row = 0;
  for (const int r : owners_)
    if (blocks_[r].begin == row) row = blocks_[r].end;
  return row;
}

Array<Index> RowBlocks::own_of(std::span<const Index> rows) const {
  Array<Index> found;
  for (const Index row : rows)
    if (has(row)) found.push_back(row - own().begin);
  return found;
}

Legs RowBlocks::line_up_blocks(Count count) const {
  const Array<Count> counts = ranks_.allgather(count);
  Legs legs;
  Count total = 0;
  for (const int r : std::span(owners_).first(ranks_.rank() == 0 ? owners_.size() : 0))
    legs.push_back({r, std::exchange(total, total + counts[r]), counts[r]});
  return legs;
}

}  // namespace arborlu::detail
