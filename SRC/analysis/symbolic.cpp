#include "analysis/symbolic.h"

#include <algorithm>

#include "analysis/fan_in.h"
#include "analysis/front_rows.h"
#include "analysis/reduced_tree.h"
#include "analysis/supernodes.h"
#include "ordering/contraction.h"
#include "ordering/dissection.h"
#include "ordering/library_orderings.h"
#include "sparse/grouping.h"

namespace arborlu::detail {
namespace {

// A graph's size is its vertices plus its entries. Up to these, minimum degree is the quicker to compute and
// about as good.
constexpr double small_mesh = 2e4, small_network = 3e5;

// The time of either ordering on one thread, for each unit of size. Minimum degree also visits its fill.
constexpr double ordering_seconds = 2e-7, fill_seconds = 1e-8;
constexpr double other_method_gain = 0.1;  // The share of the time that trying both saves on average.

constexpr Count few_factorizations = 3;  // Up to so many, the first dissection is a quick one.
constexpr Thoroughness quick{.leaf_vertices = 2000, .polished_share = 1};
constexpr double quick_loss = 0.2;  // The share of its time that the usual dissection saves.

// Further dissections, of which each takes twice as long as the usual one, and saves less than the last.
constexpr Index most_retries = 6;
constexpr double retry_gain = 0.04;
Thoroughness retry(Index k) {
  return {.leaf_vertices = 200, .polished_share = 0.001, .patches = k % 2 == 0, .seed = k + 2};
}

// Keeps whichever is predicted to be factored sooner.
void keep_better(OrderedTree& best, OrderedTree other, const CostModel& costs) {
  if (predicted_seconds(other.tree, costs) < predicted_seconds(best.tree, costs)) best = std::move(other);
}

// Whether saving this share of the tree's time, in each of the expected factorizations, is worth the seconds.
bool repays(const Tree& tree, const OrderingRequest& request, double gain, double seconds) {
  return static_cast<double>(request.factorizations) * gain * predicted_seconds(tree, request.costs) >
         seconds;
}

// On a mesh the rows' lengths are much alike.
bool is_mesh_like(const Pattern& graph) {
  constexpr double widest_spread = 0.5;  // Their standard deviation over their mean.
  const auto squares = static_cast<double>(sum_over(graph.order(), light_grain, [&](Index v) {
    const Count entries = length(graph.row(v));
    return entries * entries;
  }));
  const auto sum = static_cast<double>(graph.entries());
  return squares * graph.order() <= (1 + widest_spread * widest_spread) * sum * sum;
}

// Whether no front of a dissection stands out, as in a band or a beam. Minimum degree then needs several
// times fewer flops, whereas on any other large mesh the dissection wins.
bool is_slender(const Tree& tree) {
  constexpr double least_share = 0.01;  // Of the flops; the largest front of a square has several times this.
  double largest = 0;
  for (Index f = 0; f < tree.fronts(); ++f)
    largest = std::max(largest, front_flops(tree.pivots(f), tree.updates(f)));
  return largest < least_share * cost_of(tree).flops;
}

// Makes trees of one graph, by one ordering or several.
class Orderer {
 public:
  Orderer(const Pattern& graph, const OrderingRequest& request, std::span<const Index> leaders)
      : graph_(graph), request_(request), leaders_(leaders) {}

  OrderedTree by(arborlu_ordering method) {
    const auto tree_in = [&](std::span<const Index> order) {
      return finish(elimination_tree(graph_, order), method);
    };
    if (graph_.entries() > most_ordered_entries && method != ARBORLU_ORDERING_NATURAL &&
        method != ARBORLU_ORDERING_USER)
      return by_contraction(method);
    switch (method) {
      case ARBORLU_ORDERING_METIS: return tree_in(metis_order(graph_));
      case ARBORLU_ORDERING_AMD: return tree_in(amd_order(graph_));
      case ARBORLU_ORDERING_NATURAL: return tree_in(natural_order(graph_.order()));
      case ARBORLU_ORDERING_USER: return tree_in(request_.user_order);
      case ARBORLU_ORDERING_DISSECTION: return dissect();
      default: return choose();
    }
  }

 private:
  std::span<const Index> leaders() {
    if (leaders_.empty()) leaders_ = own_leaders_ = find_leaders(graph_);
    return leaders_;
  }

  const Reduction& reduction() {
    if (!reduction_) reduction_ = reduce(graph_, leaders());
    return *reduction_;
  }

  OrderedTree by_contraction(arborlu_ordering method) {
    const Contraction sets(graph_, leaders(), most_ordered_entries);
    OrderedTree coarse = Orderer(sets.graph(), request_, {}).by(method);
    return finish(elimination_tree(graph_, sets.expand(std::move(coarse.tree.row_order))), coarse.method);
  }

  OrderedTree finish(EliminationTree columns, arborlu_ordering method) const {
    Tree tree = form_fronts(columns, request_.costs);
    const Array<Index> position = std::move(columns.position);
    columns = {};
    if (request_.row_lists) tree.row_list = list_rows(tree, tree.start, graph_, position, leaders_);
    return {limit_fan_in(std::move(tree), graph_, position), method};
  }

  // Unless the usual number of factorizations is expected, dissects with more and more care while that
  // repays.
  OrderedTree dissect() {
    const Graph& core = reduction().core();
    const auto tree_with = [&](Thoroughness thoroughness) {
      return finish(elimination_tree(reduction(), dissection_order(core, request_.team, thoroughness)),
                    ARBORLU_ORDERING_DISSECTION);
    };
    const bool hurried = request_.factorizations <= few_factorizations;
    OrderedTree best = tree_with(hurried ? quick : Thoroughness());
    if (!hurried && request_.factorizations <= usual_factorizations) return best;

    const double seconds = ordering_seconds * (static_cast<double>(core.order()) + core.entries()) /
                           std::max(omp_get_max_threads() / 2, 1);
    if (hurried && repays(best.tree, request_, quick_loss, seconds))
      keep_better(best, tree_with({}), request_.costs);
    for (Index k = 0;
         !hurried && k < most_retries && repays(best.tree, request_, retry_gain / (k + 1), 2 * seconds); ++k)
      keep_better(best, tree_with(retry(k)), request_.costs);
    return best;
  }

  // Most of a network can be eliminated in parallel rounds, which leaves little to the one thread of AMD.
  OrderedTree minimum_degree_of_core() {
    return finish(elimination_tree(reduction(), amd_order(reduction().core())), ARBORLU_ORDERING_AMD);
  }

  // Starts with the ordering that is likely to do. The other is tried only if the expected factorizations
  // would repay it, and then the quicker of the two is taken.
  OrderedTree choose() {
    const auto size = static_cast<double>(graph_.order() + graph_.entries());
    const bool mesh = is_mesh_like(graph_);
    const bool greedy_first = size <= (mesh ? small_mesh : small_network);
    OrderedTree first = !greedy_first        ? dissect()
                        : size <= small_mesh ? by(ARBORLU_ORDERING_AMD)
                                             : minimum_degree_of_core();
    if (mesh && !greedy_first && !is_slender(first.tree)) return first;
    const double seconds =
        ordering_seconds * size + (greedy_first ? 0 : fill_seconds * cost_of(first.tree).entries);
    if (repays(first.tree, request_, other_method_gain, seconds))
      keep_better(first, greedy_first ? dissect() : by(ARBORLU_ORDERING_AMD), request_.costs);
    return first;
  }

  const Pattern& graph_;
  const OrderingRequest& request_;
  std::span<const Index> leaders_;  // Empty until they are known.
  Array<Index> own_leaders_;
  std::optional<Reduction> reduction_;
};

}  // namespace

double predicted_seconds(const Tree& tree, const CostModel& costs, double flop_weight) {
  const TreeCost work = cost_of(tree);
  Array<Index> steps(tree.fronts(), 0);  // On the longest path from a leaf.
  double update_entries = 0;
  Index most_steps = 0;
  for (Index f = 0; f < tree.fronts(); ++f) {
    update_entries += static_cast<double>(tree.updates(f)) * tree.updates(f);
    steps[f] += std::max(1, divide_up(tree.pivots(f), pivots_in_one_step));
    most_steps = std::max(most_steps, steps[f]);
    if (tree.parent[f] != none) steps[tree.parent[f]] = std::max(steps[tree.parent[f]], steps[f]);
  }
  return flop_weight * work.flops * costs.flop + work.entries * costs.factor_entry +
         update_entries * costs.update_entry + tree.fronts() * costs.front + most_steps * costs.level;
}

CostModel cpu_costs(int threads) {
  const double share = 1.0 / std::max(threads, 1);
  return {.flop = share / 30e9,
          .factor_entry = share * 6e-9,
          .update_entry = share * 1e-9,
          .front = share * 6e-7,
          .level = (1 - share) * 5e-6,  // One thread waits for no other.
          .stage = 2e-6};
}

CostModel gpu_costs() {
  return {.flop = 1 / 35e12,
          .factor_entry = 1.2e-10,
          .update_entry = 1e-11,
          .front = 1.2e-8,
          .level = 1e-5,
          .stage = 3e-5};
}

OrderedTree order_and_factor(const Pattern& graph, const OrderingRequest& request,
                             std::span<const Index> leaders) {
  OrderedTree result = Orderer(graph, request, leaders).by(request.method);
  result.tree.column_order = copy_of(result.tree.row_order);
  return result;
}

}  // namespace arborlu::detail
