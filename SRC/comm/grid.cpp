#include "comm/grid.h"

#include <algorithm>
#include <cmath>

#include "base/parallel.h"
#include "comm/node.h"

namespace arborlu::detail {

// Layers exchange the least data, so they take all the ranks that the given dimensions leave.
arborlu_grid complete_shape(arborlu_grid shape, int ranks) {
  const arborlu_grid given = shape;
  double left = ranks;
  for (const int dimension : {shape.rows, shape.columns, shape.layers}) left /= std::max(dimension, 1);
  auto free = static_cast<int>(std::lround(left));
  if (shape.layers == 0) shape.layers = std::exchange(free, 1);
  if (shape.rows == 0 && shape.columns == 0)
    for (int rows = 1; rows <= free / rows; ++rows)
      if (free % rows == 0) shape = {rows, free / rows, shape.layers};
  if (shape.rows == 0) shape.rows = free;
  if (shape.columns == 0) shape.columns = free;
  if (std::min({shape.rows, shape.columns, shape.layers}) < 1 ||
      static_cast<double>(shape.rows) * shape.columns * shape.layers != ranks)
    fail(ARBORLU_INVALID_INPUT, "a grid of {} x {} x {} does not fit {} rank{}", given.rows, given.columns,
         given.layers, ranks, ranks == 1 ? "" : "s");
  return shape;
}

int pooled_threads(int node_ranks) {
  const Count own = omp_get_max_threads();
  return static_cast<int>(std::max(own, std::min<Count>(own * node_ranks, omp_get_num_procs())));
}

Grid::Grid(const Communicator& communicator, const arborlu_grid& wanted)
    : ranks(communicator), shape(complete_shape(wanted, communicator.size())) {
  arborlu_grid first = shape;
  ranks.broadcast(first);
  if (ranks.any(first.rows != shape.rows || first.columns != shape.columns))
    fail(ARBORLU_INVALID_INPUT, "the ranks were given different grids");
  ranks.agree_on_cuda(transport::is_cuda_aware());
  const Node node = survey_node(ranks);
  node_rank = node.rank;
  node_ranks = node.ranks;
  cores = node.cores;
  memory = node.memory;
}

}  // namespace arborlu::detail
