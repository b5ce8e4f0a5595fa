// From a graph to a supernodal tree: ordering and symbolic factorization.
#pragma once

#include <span>

#include "analysis/cost_model.h"
#include "arborlu.h"
#include "sparse/pattern.h"

namespace arborlu::detail {

class OrderingTeam;

constexpr Count usual_factorizations = 10;

struct OrderingRequest {
  arborlu_ordering method = ARBORLU_ORDERING_AUTO;
  std::span<const Index> user_order;  // A permutation of the graph's vertices.
  CostModel costs;
  Count factorizations =
      usual_factorizations;      // Those that are expected, among which the ordering is shared.
  OrderingTeam* team = nullptr;  // Other processes that the dissection may use.
  bool row_lists = true;         // Otherwise the tree has only their lengths, and list_rows makes them later.
};

struct OrderedTree {
  Tree tree;  // Both of its orders hold the graph's vertices.
  arborlu_ordering method;
};

// The graph is symmetric, and its diagonal is ignored. No front of the result joins two of its components. If
// the graph's find_leaders are known, they need not be found again.
OrderedTree order_and_factor(const Pattern& graph, const OrderingRequest& request,
                             std::span<const Index> leaders = {});

}  // namespace arborlu::detail
