#include "analysis/front_rows.h"

#include <bit>
#include <cstdint>
#include <vector>

#include "ordering/graph.h"
#include "sparse/forest.h"

namespace arborlu::detail {
namespace {

// Each list begins at its start in the forest, and may be shorter than the room there.
struct Lists {
  Array<Index> rows, lengths;
};

// A front's rows are those of its children and of its own entries, past its pivots. reach(f, add) calls
// add(position) for the entries, and may stop once that returns false.
template <class Reach>
class RowMerger {
 public:
  RowMerger(const FrontForest& forest, std::span<const Index> size, Reach reach, Lists& lists)
      : forest_(forest), size_(size), reach_(reach), lists_(lists), seen_(forest.positions / 64 + 1) {}

  void operator()(Index f) {
    const Count room = forest_.start[f + 1] - forest_.start[f];
    const auto longest = room == 0 ? std::span<const Index>() : longest_child_rows(f);
    const std::size_t missing = room - longest.size();
    found_.clear();
    if (missing > 0) {
      for (const Index i : longest) seen_[i / 64] |= bit(i);
      collect(f, missing);
      for (const Index i : longest) seen_[i / 64] &= ~bit(i);
      sort_found();
    }
    std::merge(longest.begin(), longest.end(), found_.begin(), found_.end(),
               lists_.rows.begin() + forest_.start[f]);
    lists_.lengths[f] = length(longest) + length(found_);
  }

 private:
  static std::uint64_t bit(Index i) { return std::uint64_t{1} << (i & 63); }

  std::span<const Index> rows(Index f) const {
    return std::span(lists_.rows).subspan(forest_.start[f], lists_.lengths[f]);
  }

  std::span<const Index> longest_child_rows(Index f) const {
    std::span<const Index> longest;
    for_each_child(size_, f, [&](Index child) {
      const auto all = rows(child);
      if (all.size() <= longest.size()) return;
      const std::span passed_on(std::lower_bound(all.begin(), all.end(), forest_.end[f]), all.end());
      if (passed_on.size() > longest.size()) longest = passed_on;
    });
    return longest;
  }

  void collect(Index f, std::size_t missing) {
    const auto add = [&, end = forest_.end[f]](Index i) {
      if (i >= end && (seen_[i / 64] & bit(i)) == 0) {
        seen_[i / 64] |= bit(i);
        found_.push_back(i);
      }
      return found_.size() < missing;
    };
    for_each_child(size_, f, [&](Index child) {
      if (found_.size() == missing) return;
      for (const Index i : rows(child)) add(i);
    });
    if (found_.size() < missing) reach_(f, add);
  }

  // Only the rows that were found are still marked. They lie in runs, so there are far fewer words to sort.
  void sort_found() {
    words_.clear();
    for (const Index i : found_)
      if (words_.empty() || words_.back() != i / 64) words_.push_back(i / 64);
    std::sort(words_.begin(), words_.end());
    auto next = found_.begin();
    for (const Index word : words_)
      for (auto bits = std::exchange(seen_[word], 0); bits != 0; bits &= bits - 1)
        *next++ = 64 * word + std::countr_zero(bits);
  }

  const FrontForest& forest_;
  std::span<const Index> size_;
  Reach reach_;
  Lists& lists_;
  std::vector<std::uint64_t> seen_;  // A bit for each position; all clear between fronts.
  std::vector<Index> found_, words_;
};

template <class Reach>
Lists merge_rows(const FrontForest& forest, Reach reach) {
  constexpr Count rows_per_pivot = 4;  // About so in most trees.
  const Index fronts = length(forest.parent);
  Lists lists{Array<Index>(forest.start.back()), Array<Index>(fronts)};
  const Array<Index> size = subtree_sizes(forest.parent);
  const auto weight = static_cast<Index>(forest.start.back() / rows_per_pivot / (fronts + 1) + 1);
  bottom_up(subtree_domains(size, weight), [&] { return RowMerger(forest, size, reach, lists); });
  return lists;
}

Lists merge_rows(const Tree& tree, std::span<const Count> start, const Pattern& graph,
                 std::span<const Index> position, std::span<const Index> leaders) {
  return merge_rows({tree.parent, std::span(tree.first).subspan(1), start, tree.positions()},
                    [&](Index f, auto add) {
                      for (Index j = tree.first[f]; j < tree.first[f + 1]; ++j) {
                        prefetch_rows(graph, std::span(tree.row_order).subspan(j));
                        const Index v = tree.row_order[j];
                        if (!leaders.empty() && leaders[v] != v && position[leaders[v]] < j) continue;
                        for (const Index u : graph.row(v))
                          if (!add(position[u])) return;
                      }
                    });
}

}  // namespace

Array<Index> list_rows(const FrontForest& forest, const Groups<Index>& reached) {
  Lists lists = merge_rows(forest, [&](Index f, auto add) {
    for (const Index i : reached.group(f))
      if (!add(i)) return;
  });
  // Only the first half of a root has more rows than it reaches: it updates all of the second half.
  parallel_for(length(forest.parent), light_grain, [&](Index f) {
    const auto rows = lists.rows.begin();
    if (lists.lengths[f] < forest.start[f + 1] - forest.start[f])
      std::iota(rows + forest.start[f], rows + forest.start[f + 1], forest.end[f]);
  });
  return std::move(lists.rows);
}

Array<Index> list_rows(const Tree& tree, std::span<const Count> start, const Pattern& graph,
                       std::span<const Index> position, std::span<const Index> leaders) {
  return merge_rows(tree, start, graph, position, leaders).rows;
}

void tighten_counts(Tree& tree, const Pattern& a) {
  const Array<Index> lengths = merge_rows(tree, tree.start, a, invert(tree.row_order, a.order()), {}).lengths;
  tree.start = offsets_of(tree.fronts(), [&](Index f) { return lengths[f]; });
}

}  // namespace arborlu::detail
