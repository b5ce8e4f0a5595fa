#include "analysis/fan_in.h"

#include <algorithm>
#include <iterator>
#include <vector>

#include "analysis/front_rows.h"
#include "sparse/forest.h"
#include "sparse/grouping.h"

namespace arborlu::detail {
namespace {

// The rows of a tree's fronts. Those that no merge front could take may be left out.
struct RowLists {
  std::span<const Count> start;
  std::span<const Index> rows;

  std::span<const Index> of(Index f) const { return rows.subspan(start[f], start[f + 1] - start[f]); }
};

// The children of one front and the merge fronts over them. Children come first, and every node comes
// before its parent.
class Family {
 public:
  Family(RowLists lists, Index front) : lists_(lists), front_(front) {}

  void group(const Tree& tree, std::span<const Index> size) {
    for_each_child(size, front_, [&](Index child) { children_.push_back(child); });
    parent_.assign(children_.size(), none);
    std::vector<Index> small;
    for (Index node = 0; node < length(children_); ++node)
      if (tree.updates(children_[node]) <= most_merge_rows) small.push_back(node);
    const Index large = length(children_) - length(small);
    for (Index before = none; length(small) != before && large + length(small) > most_children;) {
      before = length(small);
      std::stable_sort(small.begin(), small.end(), [&](Index a, Index b) {
        const auto x = rows(a), y = rows(b);
        return std::lexicographical_compare(x.begin(), x.end(), y.begin(), y.end());
      });
      small = group_neighbours(small);
    }
  }

  Index front() const { return front_; }
  Index children() const { return length(children_); }
  Index child(Index node) const { return children_[node]; }
  Index nodes() const { return length(parent_); }
  Index parent(Index node) const { return parent_[node]; }  // none stands for the front itself.
  std::span<const Index> rows(Index node) const {
    return node < children() ? lists_.of(children_[node]) : merged_rows_[node - children()];
  }

 private:
  // Returns the nodes that then lack a parent.
  std::vector<Index> group_neighbours(std::span<const Index> nodes) {
    std::vector<Index> tops, sum, wider;
    for (Index begin = 0, end = 0; begin < length(nodes); begin = end) {
      sum.clear();
      for (; end < std::min(length(nodes), begin + most_children); ++end) {
        const auto next = rows(nodes[end]);
        wider.clear();
        std::set_union(sum.begin(), sum.end(), next.begin(), next.end(), std::back_inserter(wider));
        if (length(wider) > most_merge_rows) break;
        sum.swap(wider);
      }
      if (end - begin == 1) {
        tops.push_back(nodes[begin]);
        continue;
      }
      tops.push_back(length(parent_));
      for (Index k = begin; k < end; ++k) parent_[nodes[k]] = tops.back();
      parent_.push_back(none);
      merged_rows_.push_back(sum);
    }
    return tops;
  }

  RowLists lists_;
  Index front_;
  std::vector<Index> children_, parent_;
  std::vector<std::vector<Index>> merged_rows_;
};

Array<Index> crowded_fronts(const Tree& tree, std::span<const Index> size) {
  return indices_where(tree.fronts(), [&](Index f) {
    Index children = 0;
    if (size[f] > most_children) for_each_child(size, f, [&](Index /*child*/) { ++children; });
    return children > most_children;
  });
}

// Offsets of lists for the subtrees of the crowded fronts' small children alone.
Array<Count> starts_below(const Tree& tree, std::span<const Index> crowded) {
  Array<std::uint8_t> is_crowded(tree.fronts(), 0), is_listed(tree.fronts());
  for (const Index f : crowded) is_crowded[f] = 1;
  for (Index f = tree.fronts() - 1; f >= 0; --f) {
    const Index parent = tree.parent[f];
    is_listed[f] =
        parent != none && (is_listed[parent] || (is_crowded[parent] && tree.updates(f) <= most_merge_rows));
  }
  return offsets_of(tree.fronts(), [&](Index f) { return is_listed[f] ? tree.updates(f) : 0; });
}

// The families that need merge fronts, in ascending order.
std::vector<Family> crowded_families(const Tree& tree, RowLists lists, std::span<const Index> size,
                                     std::span<const Index> crowded) {
  std::vector<Family> families;
  for (const Index f : crowded) families.emplace_back(lists, f);
  parallel_for(length(families), length(families) / 256 + 1, [&](Index k) { families[k].group(tree, size); });
  std::erase_if(families, [](const Family& family) { return family.nodes() == family.children(); });
  return families;
}

// The old fronts and the merge fronts in one list. A front's merge fronts come just before it.
struct Nodes {
  struct Source {
    const Index* rows;
    Index updates, first, pivots;
  };
  Array<Index> parent;
  Array<Source> source;
  Domains domains;
};

Nodes list_nodes(const Tree& tree, RowLists lists, std::span<const Index> size,
                 std::span<const Family> families) {
  Array<Index> start = filled(tree.fronts() + 1, 1);  // Of each front's nodes.
  start[0] = 0;
  for (const Family& family : families) start[family.front() + 1] += family.nodes() - family.children();
  sum_prefixes(start);
  const auto node_of = [&](Index f) { return f == none ? none : start[f + 1] - 1; };
  Nodes nodes{Array<Index>(start.back()), Array<Nodes::Source>(start.back()), {}};
  for (const Range range : subtree_domains(size).independent)
    nodes.domains.independent.push_back({start[range.begin], start[range.end]});
  parallel_for(tree.fronts(), row_grain, [&](Index f) {
    nodes.source[node_of(f)] = {lists.of(f).data(), tree.updates(f), tree.first[f], tree.pivots(f)};
    nodes.parent[node_of(f)] = node_of(tree.parent[f]);
  });
  parallel_for(length(families), 16, [&](Index k) {
    const Family& family = families[k];
    const Index offset = start[family.front()] - family.children();
    for (Index member = 0; member < family.nodes(); ++member) {
      const bool is_child = member < family.children();
      const Index node = is_child ? node_of(family.child(member)) : offset + member;
      nodes.parent[node] =
          family.parent(member) == none ? node_of(family.front()) : offset + family.parent(member);
      if (!is_child) nodes.source[node] = {family.rows(member).data(), length(family.rows(member)), 0, 0};
    }
  });
  return nodes;
}

// A front's rows belong to its ancestors, whose order no postorder changes: so they stay ascending.
Tree in_postorder(const Tree& old, const Nodes& nodes) {
  constexpr Count front_grain = 2048;
  const Index fronts = length(nodes.parent);
  const Array<Index> place = postorder(nodes.parent, nodes.domains).place;
  Tree tree;
  tree.parent.resize(fronts);
  tree.first.resize(fronts + 1);
  tree.start.resize(fronts + 1);
  parallel_for(fronts, light_grain, [&](Index k) {
    tree.parent[place[k]] = nodes.parent[k] == none ? none : place[nodes.parent[k]];
    tree.first[place[k] + 1] = nodes.source[k].pivots;
    tree.start[place[k] + 1] = nodes.source[k].updates;
  });
  sum_prefixes(tree.first);
  sum_prefixes(tree.start);
  Array<Index> moved(old.positions());
  parallel_for(fronts, front_grain, [&](Index k) {
    const Nodes::Source& source = nodes.source[k];
    for (Index j = 0; j < source.pivots; ++j) moved[source.first + j] = tree.first[place[k]] + j;
  });
  tree.row_order.resize(old.positions());
  parallel_for(old.positions(), light_grain, [&](Index j) { tree.row_order[moved[j]] = old.row_order[j]; });
  if (!has_row_list(old)) return tree;
  tree.row_list.resize(tree.start.back());
  parallel_for(fronts, front_grain, [&](Index k) {
    const Nodes::Source& source = nodes.source[k];
    for (Index i = 0; i < source.updates; ++i)
      tree.row_list[tree.start[place[k]] + i] = moved[source.rows[i]];
  });
  return tree;
}

}  // namespace

Tree limit_fan_in(Tree tree, const Pattern& graph, std::span<const Index> position) {
  const Array<Index> size = subtree_sizes(tree.parent), crowded = crowded_fronts(tree, size);
  if (crowded.empty()) return tree;
  RowLists lists{tree.start, tree.row_list};
  Array<Count> some_starts;
  Array<Index> some_rows;
  if (!has_row_list(tree)) {
    some_starts = starts_below(tree, crowded);
    some_rows = list_rows(tree, some_starts, graph, position);
    lists = {some_starts, some_rows};
  }
  const std::vector<Family> families = crowded_families(tree, lists, size, crowded);
  if (families.empty()) return tree;
  return in_postorder(tree, list_nodes(tree, lists, size, families));
}

}  // namespace arborlu::detail
