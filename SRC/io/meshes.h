// The graphs and the random numbers that the model problems are built from.
#pragma once

#include <cstdint>

#include "base/array.h"
#include "base/scramble.h"

namespace arborlu::detail::io {

// SplitMix64. The standard distributions differ between libraries, and a model must not.
class Random {
 public:
  double uniform(double low = 0, double high = 1) {
    return low + (high - low) * static_cast<double>(scramble(state_ += 0x9e3779b97f4a7c15) >> 11) * 0x1p-53;
  }
  Index below(Index bound) { return static_cast<Index>(uniform(0, bound)); }
  Array<Index> permutation(Index n);

 private:
  std::uint64_t state_ = 1;
};

struct Edge {
  Index tail, head;
};

struct Graph {
  Index nodes = 0;
  Array<Edge> edges;
};

// A square or cubic grid in natural order.
Graph grid(Index side, int dimensions);

// The first `nodes` points of a lattice, numbered at random. Its squares or cubes are cut into triangles or
// tetrahedra from their lowest-numbered corners, which gives a conforming mesh with irregular degrees.
Graph simplex_mesh(Index nodes, int dimensions, Random& random);

}  // namespace arborlu::detail::io
