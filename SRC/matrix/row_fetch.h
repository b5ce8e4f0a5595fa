// Some rows of vectors that lie in blocks, brought to the ranks that want them and back. One process only
// picks them. All calls are collective.
#pragma once

#include "CplusplusFactor/grid/courier.h"

namespace arborlu::detail {

template <class T>
class RowFetch {
 public:
  RowFetch(Backend<T>& backend, const RowBlocks& blocks, std::span<const Index> wanted)
      : host_(route_rows(blocks, wanted)),
        mirror_(backend.device()),
        route_(host_, mirror_),
        courier_(backend, blocks.ranks()) {}

  Count bytes_needed(Index columns) const { return courier_.bytes_needed(host_.legs, columns); }
  void fetch(Columns<const T> block, Columns<T> wanted, Index columns) {
    courier_.fetch(route_, block, wanted, columns);
  }
  void give(Columns<const T> wanted, Columns<T> block, Index columns) {
    courier_.give(route_, wanted, block, columns);
  }

 private:
  Route<Index> host_;
  Mirrors mirror_;
  RowRoute route_;
  Courier<T> courier_;
};

}  // namespace arborlu::detail
