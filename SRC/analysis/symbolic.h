// From a graph to a supernodal tree: ordering and symbolic factorization.
#pragma once

#include <span>

#include "analysis/tree.h"
#include "arborlu.h"
#include "sparse/pattern.h"

namespace arborlu::detail {

// Seconds that a back end spends on each unit of work. They decide the ordering and which supernodes merge.
struct CostModel {
  double flop;
  double factor_entry;  // Writing it, reading it in solves, and a charge for its memory.
  double update_entry;  // Writing it, and adding it to the parent.
  double front;
  double level;  // One more front on the longest path to the root.
};

CostModel cpu_costs(int threads);
CostModel gpu_costs();

double predicted_seconds(const Tree& tree, const CostModel& costs, double flop_weight = 1);

class OrderingTeam;

struct OrderingRequest {
  arborlu_ordering method = ARBORLU_ORDERING_AUTO;
  std::span<const Index> user_order;  // A permutation of the graph's vertices.
  CostModel costs;
  OrderingTeam* team = nullptr;  // Other processes that the dissection may use.
};

struct OrderedTree {
  Tree tree;  // Both of its orders hold the graph's vertices.
  arborlu_ordering method;
};

// The graph is symmetric and has no diagonal. No front of the result joins two of its components.
OrderedTree order_and_factor(const Pattern& graph, const OrderingRequest& request);

}  // namespace arborlu::detail
