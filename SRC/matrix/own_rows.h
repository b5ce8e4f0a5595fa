// One rank's rows of a matrix that is divided among the ranks of a grid. All calls are collective.
#pragma once

#include <memory>

#include "analysis/equilibration.h"
#include "comm/halo.h"
#include "sparse/canonical.h"

namespace arborlu::detail {

struct OwnRows {
  // Its columns are the halo's. Where one triangle was given, a source ~k with k = given + m is the m-th
  // value that `images` brings.
  std::shared_ptr<const Canonical> matrix;
  std::shared_ptr<const Halo> halo;
  std::shared_ptr<const Route<EntryIndex>> images;  // Null unless one triangle was given.
};

// The arrays of `a` hold the entries of the rank's block. With `one_of_each_pair`, a symmetric matrix has one
// entry of each pair, in either triangle. Throws as canonicalise does.
OwnRows read_own_rows(const arborlu_matrix& a, const RowBlocks& blocks, bool one_of_each_pair, void* stream);

// The rank's block of the rows of the transpose.
struct TransposedRows {
  Pattern pattern;
  Halo halo;
  Route<EntryIndex> entries;
};
TransposedRows transpose_rows(const Pattern& a, const Halo& halo);

// What rank 0 gets of the whole matrix. The others get nothing.
struct WholeRows {
  Pattern pattern;
  Array<EntryIndex> order;  // This rank's entries, as they follow one another in the whole.

  // Of items for each of this rank's entries, rank 0 gets those of all ranks.
  template <class Item>
  Array<Item> gather(const Array<Item>& items, const Halo& halo) const {
    Array<Item> sorted(order.size());
    std::ranges::transform(order, sorted.begin(), [&](EntryIndex e) { return items[e]; });
    return halo.gather(sorted);
  }
};
// The pattern takes the memory of `storage`, if that is large enough.
WholeRows gather_rows(const Pattern& a, const Halo& halo, Pattern storage = {});

}  // namespace arborlu::detail
