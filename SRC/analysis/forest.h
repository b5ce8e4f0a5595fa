// Forests held as parent arrays in which every parent comes after its children.
#pragma once

#include <span>
#include <vector>

#include "base/array.h"
#include "base/parallel.h"

namespace arborlu::detail {

struct Range {
  Index begin, end;
};

// The number of nodes in each node's subtree. In postorder, j's subtree is j - size[j] + 1 .. j.
Array<Index> subtree_sizes(std::span<const Index> parent);

// The place of each node in a postorder that visits the child with the largest subtree last.
Array<Index> postorder_places(std::span<const Index> parent);

// Calls visit(child) for each child of a node of a postordered forest, last child first.
template <class Visit>
void for_each_child(std::span<const Index> size, Index node, Visit&& visit) {
  for (Index child = node - 1; child > node - size[node]; child -= size[child]) visit(child);
}

// Ranges of nodes that depend on nothing outside themselves, and the ranges that are left over. Both ascend.
struct Domains {
  std::vector<Range> independent, top;
};

// Node j depends on no node before lowest[j], nor on any after j.
Domains find_domains(std::span<const Index> lowest);

// Likewise, where each node of a postordered forest depends on its subtree.
Domains subtree_domains(std::span<const Index> size);

// Calls visit(j) for each node, after those that it depends on. Each thread's work gets a visit of its own,
// with whatever scratch space that holds, from make_visit().
template <class MakeVisit>
void bottom_up(const Domains& domains, MakeVisit&& make_visit) {
  const auto run = [&](std::span<const Range> ranges) {
    auto visit = make_visit();
    for (const Range& range : ranges)
      for (Index j = range.begin; j < range.end; ++j) visit(j);
  };
  parallel_for(length(domains.independent), 1, [&](Index d) { run({&domains.independent[d], 1}); });
  run(domains.top);
}

}  // namespace arborlu::detail
