// The graphs and the random numbers that the model problems are built from.
#pragma once

#include <cstdint>
#include <functional>

#include "base/array.h"
#include "base/scramble.h"

namespace arborlu::detail::io {

// SplitMix64. The standard distributions differ between libraries, and a model must not.
class Random {
 public:
  double uniform(double low = 0, double high = 1) {
    return low + (high - low) * static_cast<double>(scramble(state_ += step) >> 11) * 0x1p-53;
  }
  Index below(Index bound) { return static_cast<Index>(uniform(0, bound)); }
  Array<Index> permutation(Index n);
  void skip(Count draws) { state_ += draws * step; }

 private:
  static constexpr std::uint64_t step = 0x9e3779b97f4a7c15;
  std::uint64_t state_ = 1;
};

struct Edge {
  Index tail, head;
};

using VisitEdge = std::function<void(Edge)>;

// The edges are not stored, but made again by each walk.
struct Graph {
  Index nodes;
  std::function<void(const VisitEdge&)> walk;
  Count skipped = 0;  // The edges before the first that the walk visits.

  Count edges() const;  // That the walk visits.
};

// A square or cubic grid in natural order. Its walk visits the edges of the wanted nodes, and few others.
Graph grid(Index side, int dimensions, Range wanted);

// The first `nodes` points of a lattice, numbered at random. Its squares or cubes are cut into triangles or
// tetrahedra from their lowest-numbered corners, which gives a conforming mesh with irregular degrees.
Graph simplex_mesh(Index nodes, int dimensions, Random& random);

}  // namespace arborlu::detail::io
