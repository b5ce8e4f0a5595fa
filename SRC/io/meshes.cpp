#include "io/meshes.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace arborlu::detail::io {
namespace {

Count power(Count base, int exponent) { return exponent == 0 ? 1 : base * power(base, exponent - 1); }

// A cell is a lattice point and a set of axes, as bits: an edge, a square or a cube.
class Lattice {
 public:
  Lattice(Index side, int dimensions, Index points)
      : side_(side), dimensions_(dimensions), points_(points), stride_{1, side, Count{side} * side} {}

  Count corner(Index point, unsigned axes) const {
    Count place = point;
    for (int axis = 0; axis < dimensions_; ++axis) place += (axes >> axis & 1) * stride_[axis];
    return place;
  }

  bool has_cell(Index point, unsigned axes) const {
    for (int axis = 0; axis < dimensions_; ++axis)
      if ((axes >> axis & 1) != 0 && point / stride_[axis] % side_ == side_ - 1) return false;
    return corner(point, axes) < points_;
  }

  // In a whole lattice, the edges along the axes that start at earlier points.
  Count edges_before(Index point) const {
    Count edges = 0;
    for (int axis = 0; axis < dimensions_; ++axis) {
      const Count period = stride_[axis] * side_, with_edge = period - stride_[axis];
      edges += point / period * with_edge + std::min(point % period, with_edge);
    }
    return edges;
  }

 private:
  Index side_;
  int dimensions_;
  Index points_;
  std::array<Count, 3> stride_;
};

}  // namespace

Array<Index> Random::permutation(Index n) {
  Array<Index> order(n);
  std::iota(order.begin(), order.end(), 0);
  for (Index k = n - 1; k > 0; --k) std::swap(order[k], order[below(k + 1)]);
  return order;
}

Count Graph::edges() const {
  Count count = 0;
  walk([&](Edge /*edge*/) { ++count; });
  return count;
}

Graph grid(Index side, int dimensions, Range wanted) {
  const auto nodes = static_cast<Index>(power(side, dimensions));
  const Lattice lattice(side, dimensions, nodes);
  const Index first = std::max(wanted.begin - nodes / side, 0);
  const auto walk = [=](const VisitEdge& visit) {
    for (Index point = first; point < wanted.end; ++point)
      for (unsigned axis = 1; axis < 1U << dimensions; axis *= 2)
        if (lattice.has_cell(point, axis)) visit({point, static_cast<Index>(lattice.corner(point, axis))});
  };
  return {nodes, walk, lattice.edges_before(first)};
}

Graph simplex_mesh(Index nodes, int dimensions, Random& random) {
  Index side = 1;
  while (power(side, dimensions) < nodes) ++side;
  const Lattice lattice(side, dimensions, nodes);
  auto walk = [=, number = random.permutation(nodes)](const VisitEdge& visit) {
    for (Index point = 0; point < nodes; ++point) {
      const auto node = [&](unsigned axes) { return number[lattice.corner(point, axes)]; };
      // Each cell adds one edge: from its lowest-numbered corner to the opposite one.
      for (unsigned cell = 1; cell < 1U << dimensions; ++cell) {
        if (!lattice.has_cell(point, cell)) continue;
        unsigned lowest = 0;
        for (unsigned axes = cell; axes != 0; axes = (axes - 1) & cell)
          if (node(axes) < node(lowest)) lowest = axes;
        visit({node(lowest), node(cell ^ lowest)});
      }
    }
  };
  return {nodes, std::move(walk)};
}

}  // namespace arborlu::detail::io
