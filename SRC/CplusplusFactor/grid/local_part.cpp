#include "CplusplusFactor/grid/local_part.h"

#include <numeric>

namespace arborlu::detail {
namespace {

void number_positions(const MappedTree& mapped, int rank, LocalPart& part) {
  const Tree& whole = mapped.tree;
  const auto take = [&](Index f) {
    for (Index p = whole.first[f]; p < whole.first[f + 1]; ++p) {
      part.local_position[p] = length(part.positions);
      part.positions.push_back(p);
    }
  };
  Array<Index> shared;
  for (Index f = 0; f < whole.fronts(); ++f) {
    if (!mapped.mapping.group_of(f).has(rank)) continue;
    (mapped.mapping.is_shared(f) ? shared : part.fronts).push_back(f);
  }
  for (const Index f : part.fronts) take(f);
  for (const Index f : shared) take(f);
}

// A front's lists hold pivots of its ancestors only, and those keep their order.
void copy_fronts(const MappedTree& mapped, LocalPart& part) {
  const Tree& whole = mapped.tree;
  Tree& tree = *part.tree;
  for (const Index f : part.fronts) {
    const Index parent = whole.parent[f];
    // A subtree's fronts are consecutive in both trees.
    tree.parent.push_back(parent == none || mapped.mapping.is_shared(parent) ? none
                                                                             : tree.fronts() + parent - f);
    tree.first.push_back(tree.first.back() + whole.pivots(f));
    tree.start.push_back(tree.start.back() + whole.updates(f));
  }
  const auto copy_lists = [&](const Array<Index>& from, Array<Index>& to) {
    to.resize(from.empty() ? 0 : tree.start.back());
    for (Index k = 0; k < tree.fronts() && !from.empty(); ++k)
      std::transform(from.begin() + whole.start[part.fronts[k]],
                     from.begin() + whole.start[part.fronts[k] + 1], to.begin() + tree.start[k],
                     [&](Index p) { return part.local_position[p]; });
  };
  copy_lists(whole.row_list, tree.row_list);
  copy_lists(whole.column_list, tree.column_list);
  tree.row_order.resize(part.positions.size());
  std::iota(tree.row_order.begin(), tree.row_order.end(), 0);
  tree.column_order = tree.row_order;
  if (!whole.kinds.empty())
    for (const Index p : part.positions) tree.kinds.push_back(whole.kinds[p]);
}

void take_entries(const MappedTree& mapped, int rank, LocalPart& part) {
  const Pattern& a = mapped.a;
  for (const Index row : part.positions) {
    const Index i = mapped.tree.row_order[row];
    for (Count e = a.start[i]; e < a.start[i + 1]; ++e) {
      const Index column = mapped.mapping.column_position[a.index[e]], first = std::min(row, column);
      if (first == none || (is_symmetric(mapped.symmetry) && row < column) ||
          mapped.mapping.holder[first] != rank || part.shared_position(first) >= 0)
        continue;
      part.pattern.index.push_back(part.local_position[column]);
      part.entries.push_back(static_cast<Index>(e));
      part.entry_rows.push_back(i);
      part.entry_columns.push_back(a.index[e]);
    }
    part.pattern.start.push_back(length(part.entries));
  }
}

}  // namespace

LocalPart::LocalPart(const MappedTree& mapped, int rank)
    : tree(std::make_shared<Tree>()), local_position(mapped.tree.positions()) {
  number_positions(mapped, rank, *this);
  copy_fronts(mapped, *this);
  take_entries(mapped, rank, *this);
}

}  // namespace arborlu::detail
