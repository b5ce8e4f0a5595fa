#include "analysis/symbolic.h"

#include <algorithm>
#include <iterator>

#include "analysis/fan_in.h"
#include "analysis/library_orderings.h"
#include "analysis/supernodes.h"

namespace arborlu::detail {
namespace {

Array<Index> without_kept(std::span<const Index> order, Index count) {
  Array<Index> result;
  result.reserve(count);
  std::copy_if(order.begin(), order.end(), std::back_inserter(result), [&](Index v) { return v < count; });
  return result;
}

Array<Index> find_order(const Pattern& graph, const OrderingRequest& request, arborlu_ordering method) {
  const Index count = graph.order() - request.kept;
  switch (method) {
    case ARBORLU_ORDERING_AMD: return amd_order(graph, count);
    case ARBORLU_ORDERING_NATURAL: return natural_order(count);
    case ARBORLU_ORDERING_USER: return without_kept(request.user_order, count);
    default: return metis_order(graph, count);
  }
}

}  // namespace

CostModel cpu_costs(int threads) {
  const double share = 1.0 / std::max(threads, 1);
  return {.flop = share / 30e9,
          .factor_entry = share * 1e-8,
          .update_entry = share * 1e-9,
          .front = share * 2e-7,
          .level = 5e-6};
}

CostModel gpu_costs() {
  return {.flop = 1 / 35e12, .factor_entry = 1.2e-10, .update_entry = 1e-11, .front = 2e-9, .level = 1e-5};
}

OrderedTree order_and_factor(const Pattern& graph, const OrderingRequest& request) {
  const bool ours = request.method == ARBORLU_ORDERING_AUTO || request.method == ARBORLU_ORDERING_DISSECTION;
  const arborlu_ordering method = ours ? ARBORLU_ORDERING_METIS : request.method;
  Tree tree = limit_fan_in(
      form_fronts(graph, elimination_tree(graph, find_order(graph, request, method)), request.costs));
  tree.column_order = tree.row_order;
  return {std::move(tree), method};
}

}  // namespace arborlu::detail
