#include "comm/halo.h"

#include "base/parallel.h"

namespace arborlu::detail {

Halo::Halo(const RowBlocks& blocks, Array<Index>& columns) : RowBlocks(blocks) {
  for (const Index j : columns)
    if (!has(j)) ghosts_.push_back(j);
  std::ranges::sort(ghosts_);
  ghosts_.erase(std::unique(ghosts_.begin(), ghosts_.end()), ghosts_.end());
  ghosts_.shrink_to_fit();
  parallel_for(std::ssize(columns), light_grain, [&](Count e) { columns[e] = own_column(columns[e]); });
  route_ = route_rows(blocks, ghosts_);
}

}  // namespace arborlu::detail
