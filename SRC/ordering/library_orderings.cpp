#include "ordering/library_orderings.h"

#include <amd.h>

#include "base/error.h"
#include "base/parallel.h"
#include "ordering/private_metis.h"

namespace arborlu::detail {
namespace {

template <class I>
struct Adjacency {
  Array<I> start, index;
};

template <class I, class G>
Adjacency<I> adjacency(const G& graph) {
  Adjacency<I> result{Array<I>(graph.order() + 1),
                      Array<I>(narrow(std::ssize(graph.index), "the number of entries of A + A^T"))};
  I end = result.start[0] = 0;
  for (Index v = 0; v < graph.order(); result.start[++v] = end)
    for (const Index u : graph.row(v))
      if (u != v) result.index[end++] = u;
  result.index.resize(end);
  return result;
}

template <class G>
Array<Index> minimum_degree_order(const G& graph) {
  const Index count = graph.order();
  const auto [start, index] = adjacency<int>(graph);
  if (index.empty()) return natural_order(count);
  Array<Index> order(count);
  const int status = ::amd_order(count, start.data(), index.data(), order.data(), nullptr, nullptr);
  if (status == AMD_OUT_OF_MEMORY) throw std::bad_alloc();
  if (status != AMD_OK) fail(ARBORLU_INTERNAL_ERROR, "amd_order failed with status {}", status);
  return order;
}

}  // namespace

Array<Index> metis_order(const Pattern& graph) {
  const Index count = graph.order();
  auto [start, index] = adjacency<idx_t>(graph);
  if (index.empty()) return natural_order(count);
  Array<idx_t> order(count), position(count);
  const int status = private_metis_node_nd(count, start.data(), index.data(), order.data(), position.data());
  if (status == METIS_ERROR_MEMORY) throw std::bad_alloc();
  if (status != METIS_OK) fail(ARBORLU_INTERNAL_ERROR, "METIS_NodeND failed with status {}", status);
  return {order.begin(), order.end()};
}

Array<Index> amd_order(const Pattern& graph) { return minimum_degree_order(graph); }
Array<Index> amd_order(const Graph& graph) { return minimum_degree_order(graph); }

Array<Index> natural_order(Index count) {
  Array<Index> order(count);
  parallel_for(count, 4 * light_grain, [&](Index k) { order[k] = k; });
  return order;
}

}  // namespace arborlu::detail
