#include "analysis/elimination_tree.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <limits>
#include <vector>

#include "sparse/forest.h"
#include "sparse/grouping.h"
#include "sparse/selection.h"

namespace arborlu::detail {
namespace {

// A range of columns whose rows have no entries to its left holds whole subtrees.
template <class G>
Domains column_domains(const G& graph, std::span<const Index> order, std::span<const Index> position) {
  Array<Index> lowest(order.size());
  parallel_for(length(order), grain_of(graph), [&](Index v) {
    Index least = position[v];
    for (const Index u : graph.row(v)) least = std::min(least, position[u]);
    lowest[position[v]] = least;
  });
  return find_domains(lowest, static_cast<Index>(row_grain / grain_of(graph)));
}

// The positions of a vertex's earlier neighbours. No branch depends on them, for none could be predicted.
class EarlierNeighbours {
 public:
  std::span<const Index> list(std::span<const Index> row, std::span<const Index> position, Index own) {
    if (found_.size() < row.size() + lanes) found_.resize(2 * row.size() + lanes);
    count_ = 0;
    for (const Index u : row) {
      found_[count_] = position[u];
      count_ += position[u] < own ? 1 : 0;
    }
    return std::span(found_).first(count_);
  }

  // Those of the last list, ascending. In a short list, each one's place is the number of smaller ones.
  std::span<Index> sorted() {
    if (count_ > length(sorted_)) {
      std::sort(found_.begin(), found_.begin() + count_);
      return std::span(found_).first(count_);
    }
    std::fill_n(found_.begin() + count_, lanes, std::numeric_limits<Index>::max());
    for (Index k = 0; k < count_; ++k) {
      Index place = 0;
      for (Index first = 0; first < count_; first += lanes)
#pragma omp simd reduction(+ : place)
        for (Index lane = 0; lane < lanes; ++lane) place += found_[first + lane] < found_[k] ? 1 : 0;
      sorted_[place] = found_[k];
    }
    return std::span(sorted_).first(count_);
  }

 private:
  static constexpr Index lanes = 8;
  std::vector<Index> found_;
  std::array<Index, 64> sorted_{};
  Index count_ = 0;
};

// Liu's algorithm.
template <class G>
Array<Index> find_parents(const G& graph, std::span<const Index> order, std::span<const Index> position,
                          const Domains& domains) {
  Array<Index> parent(order.size()), ancestor(order.size());
  bottom_up(domains, [&] {
    return [&, earlier = EarlierNeighbours()](Index j) mutable {
      prefetch_rows(graph, order.subspan(j));
      parent[j] = ancestor[j] = none;
      for (Index i : earlier.list(graph.row(order[j]), position, j)) {
        while (i < j) {
          const Index next = std::exchange(ancestor[i], j);
          if (next == none) parent[i] = j;
          i = next == none ? j : next;
        }
      }
    };
  });
  return parent;
}

// With the largest child last, the tree falls into runs of consecutive columns, and a path to the root
// meets at most log n of them.
class CommonAncestors {
 public:
  CommonAncestors(const ForestPasses& passes, Index n) : runs_(n) {
    passes.downward([&](Index j, Index parent) {
      runs_[j] = parent == j + 1 ? runs_[parent] : Run{j, parent};
    });
  }

  // The lowest one of columns a < b; none if they are in different trees.
  Index of(Index a, Index b) const {
    while (a != none && runs_[a].last < b) a = runs_[a].parent;
    return a == none ? none : std::max(a, b);
  }

 private:
  struct Run {
    Index last, parent;
  };
  Array<Run> runs_;
};

// Row i of L is the union of the paths from the entries of row i of A up to i (Gilbert, Ng and Peyton).
// Weights of 1 on those entries, and of -1 on i and where consecutive paths meet, sum to 1 over the subtree
// of each column on the paths and to 0 over any other. So the rows are independent.
template <class G>
Array<Index> count_columns(const G& graph, const EliminationTree& tree) {
  const Index n = length(tree.parent);
  const ForestPasses passes(tree.parent, subtree_domains(tree.size));
  const CommonAncestors ancestors(passes, n);
  Array<Index> below = filled(n, 0);
  const auto add = [&](Index j, Index weight) {
    if (j != none) std::atomic_ref(below[j]).fetch_add(weight, std::memory_order_relaxed);
  };
  // The last rows have the most entries to their left, so the pieces are short.
  parallel_ranges(graph.order(), grain_of(graph) / 8 + 1, [&](Count begin, Count end) {
    EarlierNeighbours earlier;
    for (auto i = static_cast<Index>(begin); i < end; ++i) {
      prefetch_rows(graph, std::span(tree.order).subspan(i));
      if (earlier.list(graph.row(tree.order[i]), tree.position, i).empty()) continue;
      // An entry with another in its subtree is on that one's path.
      const std::span<Index> leaves = earlier.sorted();
      Index count = 0, previous = none;
      for (const Index j : leaves) {
        leaves[count] = j;
        count += std::exchange(previous, j) <= j - tree.size[j] ? 1 : 0;
      }
      const Index rows = weight_of(graph, tree.order[i]);
      for (Index k = 0; k < count; ++k) {
        add(leaves[k], rows);
        add(k == 0 ? i : ancestors.of(leaves[k - 1], leaves[k]), -rows);
      }
    }
  });
  passes.upward([&](Index j, Index parent) { below[parent] += below[j]; });
  return below;
}

template <class G>
EliminationTree tree_of(const G& graph, std::span<const Index> order) {
  const Index n = length(order);
  EliminationTree tree;
  tree.position = invert(order, n);
  tree.order.resize(n);
  const Domains domains = column_domains(graph, order, tree.position);
  const Array<Index> parent = find_parents(graph, order, tree.position, domains);
  const Postorder post = postorder(parent, domains);
  const Array<Index>& place = post.place;
  tree.parent.resize(n);
  tree.size.resize(n);
  parallel_for(n, light_grain, [&](Index j) {
    tree.order[place[j]] = order[j];
    tree.size[place[j]] = post.size[j];
    tree.position[order[j]] = place[j];
    tree.parent[place[j]] = parent[j] == none ? none : place[parent[j]];
  });
  tree.below = count_columns(graph, tree);
  return tree;
}

}  // namespace

EliminationTree elimination_tree(const Pattern& graph, std::span<const Index> order) {
  return tree_of(graph, order);
}

EliminationTree elimination_tree(const Graph& graph, std::span<const Index> order) {
  return tree_of(graph, order);
}

}  // namespace arborlu::detail
