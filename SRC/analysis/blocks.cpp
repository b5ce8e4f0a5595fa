// Row i waits for row j if it has an entry in column j. The diagonal blocks are the strongly connected
// components of that graph, and a block's stage is the length of the longest chain of blocks that it waits
// for.
#include "analysis/blocks.h"

#include <tuple>

#include "sparse/grouping.h"
#include "sparse/symmetrise.h"

namespace arborlu::detail {
namespace {

constexpr Count rows_per_one_way_entry =
    4;                               // With fewer such entries, the blocks would save too little fill.
constexpr Count free_stages = 256;   // So many are never merged.
constexpr double merged_fill = 8;    // The factor entries that are expected for each of A in merged stages.
constexpr double giant_share = 0.9;  // Of the rows. The other blocks are then only a border of the largest.
constexpr double ordering_seconds = 2e-8;  // For each row and entry, shared among ten solves.

struct Blocks {
  Array<Index> stage;  // Of each row.
  Index stages = 0, largest = 0;
};

// Tarjan's algorithm, with a stack in place of recursion. It finishes a block after all those that it waits
// for.
Blocks find_blocks(const Pattern& a) {
  struct Visit {
    Index row, number;
    Count next;
  };
  const Index n = a.order();
  Blocks blocks{Array<Index>(n, 0)};
  // A row that is in a finished block has n here, and one that has not been met has none.
  Array<Index> lowest(n, none), open;
  Array<Visit> path;
  const auto enter = [&](Index i) {
    path.push_back({i, lowest[i] = length(open), a.start[i]});
    open.push_back(i);
  };
  for (Index root = 0; root < n; ++root) {
    if (lowest[root] == none) enter(root);
    while (!path.empty()) {
      auto [i, number, e] = path.back();
      Index low = lowest[i], stage = blocks.stage[i];
      for (; e < a.start[i + 1] && lowest[a.index[e]] != none; ++e) {
        const Index j = a.index[e];
        low = std::min(low, lowest[j]);
        if (lowest[j] == n) stage = std::max(stage, blocks.stage[j] + 1);
      }
      lowest[i] = low;
      blocks.stage[i] = stage;
      if (e < a.start[i + 1]) {
        path.back().next = e;
        enter(a.index[e]);
        continue;
      }
      path.pop_back();
      if (low < number) continue;
      const auto block = std::span(open).subspan(number);
      for (const Index row : block) stage = std::max(stage, blocks.stage[row]);
      for (const Index row : block) std::tie(blocks.stage[row], lowest[row]) = std::pair(stage, n);
      blocks.stages = std::max(blocks.stages, stage + 1);
      blocks.largest = std::max(blocks.largest, length(block));
      open.resize(number);
    }
  }
  return blocks;
}

// In a long chain, neighbouring stages are factored together wherever their fill would cost less time than
// another stage.
void merge_stages(const Pattern& a, const CostModel& costs, Blocks& blocks) {
  if (blocks.stages <= free_stages) return;
  Array<Count> entries(blocks.stages, 0);
  for (Index i = 0; i < a.order(); ++i) entries[blocks.stage[i]] += length(a.row(i));
  const Count most =
      std::min(static_cast<Count>(costs.stage / costs.factor_entry / merged_fill), a.entries() / free_stages);
  Array<Index> merged(blocks.stages, 0);
  Count held = entries[0];
  for (Index s = 1; s < blocks.stages; ++s) {
    const bool fits = held + entries[s] <= most;
    merged[s] = merged[s - 1] + (fits ? 0 : 1);
    held = (fits ? held : 0) + entries[s];
  }
  for (Index& stage : blocks.stage) stage = merged[stage];
  blocks.stages = merged.back() + 1;
}

OrderedTree order_stages(const Pattern& a, const Blocks& blocks, const OrderingRequest& request) {
  const Pattern diagonal = pattern_from_rows(a.order(), [&](Index i, auto emit) {
    for (const Index j : a.row(i))
      if (blocks.stage[j] == blocks.stage[i]) emit(j);
  });
  OrderedTree ordered = order_and_factor(symmetrise(diagonal), request);
  Tree& tree = ordered.tree;
  tree.stages.resize(tree.fronts());
  for (Index f = tree.fronts() - 1; f >= 0; --f)
    tree.stages[f] =
        tree.parent[f] != none ? tree.stages[tree.parent[f]] : blocks.stage[tree.row_order[tree.first[f]]];
  return ordered;
}

}  // namespace

// Starts with the form that is likely to do, and tries the other only if that could repay its ordering.
OrderedTree order_in_blocks(const Pattern& a, const Pattern& graph, const OrderingRequest& request) {
  const Count n = a.order(), diagonal = sum_over(a.order(), [&](Index i) { return a.find(i, i) != none; });
  const Count one_way = graph.entries() - (a.entries() - diagonal);
  Blocks blocks = one_way * rows_per_one_way_entry >= n ? find_blocks(a) : Blocks{};
  merge_stages(a, request.costs, blocks);
  if (blocks.stages <= 1) return order_and_factor(graph, request);

  const double stage_seconds = blocks.stages * request.costs.stage,
               worth = ordering_seconds * static_cast<double>(n + a.entries());
  const bool giant = blocks.largest > giant_share * static_cast<double>(n);
  OrderedTree whole = giant ? order_and_factor(graph, request) : OrderedTree{};
  // A border that is narrow beside the largest front adds little to it.
  if (giant && (8 * (n - blocks.largest) <= cost_of(whole.tree).largest ||
                predicted_seconds(whole.tree, request.costs) <= stage_seconds + worth))
    return whole;
  OrderedTree staged = order_stages(a, blocks, request);
  if (!giant && stage_seconds <= worth) return staged;
  if (!giant) whole = order_and_factor(graph, request);
  // Fewer stages are never bought with factors of many times the size.
  const double most_entries =
      std::max(2 * cost_of(staged.tree).entries, 4 * static_cast<double>(a.entries()));
  const bool is_better = cost_of(whole.tree).entries <= most_entries &&
                         predicted_seconds(whole.tree, request.costs) <
                             predicted_seconds(staged.tree, request.costs) + stage_seconds;
  return std::move(is_better ? whole : staged);
}

}  // namespace arborlu::detail
