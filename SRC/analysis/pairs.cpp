#include "analysis/pairs.h"

#include <algorithm>
#include <vector>

#include "analysis/front_rows.h"
#include "sparse/grouping.h"

namespace arborlu::detail {
namespace {

constexpr double sound_pivot = 0.1;  // Two scaled diagonal entries this large do not need each other.

Array<double> scaled_diagonal(const Pattern& a, const Exponents& exponents, const Scaling& scaling) {
  Array<double> diagonal(a.order(), 0);
  parallel_for(a.order(), row_grain, [&](Index i) {
    const Count e = a.find(i, i);
    if (e != none && (exponents.empty() || exponents[e] != zero_entry))
      diagonal[i] = std::ldexp(scaling.rows[i], exponents.empty() ? 0 : exponents[e]) * scaling.columns[i];
  });
  return diagonal;
}

// Row v of the result lists the one or two unknowns of vertex v, the better pivot first.
Groups<Index> pair_up(const Pattern& a, std::span<const EntryIndex> transversal,
                      const Array<double>& diagonal) {
  Groups<Index> vertices{Array<Count>(1, 0), {}};
  const auto add = [&](std::initializer_list<Index> unknowns) {
    for (const Index i : unknowns) vertices.keys.push_back(i);
    vertices.start.push_back(length(vertices.keys));
  };
  const auto weaker = [&](Index i, Index j) { return diagonal[i] < diagonal[j]; };
  std::vector<bool> done(a.order());
  std::vector<Index> cycle;
  for (Index first = 0; first < a.order(); ++first) {
    cycle.clear();
    for (Index i = first; !done[i]; i = a.index[transversal[i]]) {
      done[i] = true;
      cycle.push_back(i);
    }
    const Index odd = length(cycle) % 2;
    if (odd != 0) {  // The best pivot of an odd cycle stays single.
      std::rotate(cycle.begin(), std::max_element(cycle.begin(), cycle.end(), weaker), cycle.end());
      add({cycle[0]});
    }
    for (Index k = odd; k < length(cycle); k += 2) {
      const auto [worse, better] = std::minmax(cycle[k], cycle[k + 1], weaker);
      if (diagonal[worse] < sound_pivot) {
        add({better, worse});
      } else {
        add({better});
        add({worse});
      }
    }
  }
  return vertices;
}

Pattern quotient_graph(const Pattern& a, const Groups<Index>& vertices) {
  const Index count = length(vertices.start) - 1;
  Array<Index> vertex_of(a.order());
  parallel_for(count, light_grain, [&](Index v) {
    for (const Index i : vertices.group(v)) vertex_of[i] = v;
  });
  const auto neighbours = group_keys<Index>(count, a.order(), [&](Index i, auto emit) {
    for (const Index j : a.row(i))
      if (vertex_of[j] != vertex_of[i]) emit(vertex_of[i], vertex_of[j]);
  });
  return pattern_from_rows(count, [&](Index v, auto emit) {
    Index last = none;
    for (const Index w : neighbours.group(v))
      if (std::exchange(last, w) != w) emit(w);
  });
}

// The tree over unknowns, from the one over vertices.
Tree expand(const Tree& coarse, const Groups<Index>& vertices) {
  const auto unknowns_at = [&](Index p) { return vertices.group(coarse.row_order[p]); };
  const Array<Count> position =
      offsets_of(coarse.positions(), [&](Index p) { return length(unknowns_at(p)); });
  Tree tree;
  tree.row_order.resize(vertices.keys.size());
  parallel_for(coarse.positions(), light_grain, [&](Index p) {
    std::copy_n(unknowns_at(p).begin(), unknowns_at(p).size(), tree.row_order.begin() + position[p]);
  });
  tree.column_order = tree.row_order;
  tree.parent = coarse.parent;
  tree.first = coarse.first;
  for (Index& first : tree.first) first = static_cast<Index>(position[first]);
  Pattern lists = pattern_from_rows(coarse.fronts(), [&](Index f, auto emit) {
    for (const Index p : coarse.rows(f))
      for (Count q = position[p]; q < position[p + 1]; ++q) emit(static_cast<Index>(q));
  });
  tree.start = std::move(lists.start);
  tree.row_list = std::move(lists.index);
  return tree;
}

}  // namespace

OrderedTree order_in_pairs(const Pattern& a, const Exponents& exponents, const Scaling& scaling,
                           const OrderingRequest& request) {
  const Groups<Index> vertices = pair_up(a, scaling.transversal, scaled_diagonal(a, exponents, scaling));
  OrderingRequest with_lists = request;
  with_lists.row_lists = true;
  const OrderedTree coarse = order_and_factor(quotient_graph(a, vertices), with_lists);
  Tree tree = expand(coarse.tree, vertices);
  // These lists have both halves of a pair, where lists made from A's entries may have one.
  if (!request.row_lists) {
    tree.row_list = Array<Index>();
    tighten_counts(tree, a);
  }
  return {std::move(tree), coarse.method};
}

}  // namespace arborlu::detail
