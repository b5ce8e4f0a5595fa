// Cuts pieces of a graph along separators that are found among its patches.
#pragma once

#include "ordering/bisection.h"
#include "ordering/coarsening.h"
#include "ordering/local_numbers.h"

namespace arborlu::detail {

// What became of a piece. The separator follows the last part, and is empty if the parts are components.
struct Cut {
  std::vector<Range> parts;  // None if there is no useful separator.
  Searches for_parts;
};

// The graph is never copied. A separator is refined in place, so only the rows near it are read. Pieces that
// no edge joins can be cut at the same time.
class PatchCutter {
 public:
  // The graph and its patches must outlive it. The graph is the whole or a part of one with `whole_vertices`.
  PatchCutter(const Graph& graph, const Coarsening& patches, Thoroughness thoroughness, Index whole_vertices);

  // Rearranges the piece, in which the vertices of each patch are consecutive and stay so. Its neighbours
  // must be in no piece that is being cut. Small components share a leaf.
  Cut cut(std::span<Index> piece, Searches searches, RandomStream random);

  // The patches of a piece, whose vertices are numbered by their places in it.
  Coarsening patches_in(std::span<const Index> piece);

 private:
  // The patches that a piece touches, weighed by their vertices in it.
  struct Local {
    Graph graph;
    std::span<const Index> piece;
    Array<Index> first;  // Where each patch starts in the piece.

    std::span<const Index> members(Index p) const { return piece.subspan(first[p], first[p + 1] - first[p]); }
  };

  Local patches_of(std::span<const Index> piece);
  std::vector<Range> split(const Local& local, std::span<const Index> sequence, std::span<Index> piece);
  SideWeights separate(const Local& local, const Separator& coarse, double share, RandomStream& random);

  const Graph& graph_;
  const Coarsening& patches_;
  Thoroughness thoroughness_;
  Index whole_vertices_;
  LocalNumbers numbers_;  // Of patches.
  Array<Side> side_;      // `outside`, except in the pieces that are being cut.
  Array<Index> gain_;     // Scratch space for the refinement,
  Array<Index> band_;     // and for minimum cuts.
};

}  // namespace arborlu::detail
