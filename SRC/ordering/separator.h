// Vertex separators, their cost, and their improvement by local moves.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "ordering/graph.h"

namespace arborlu::detail {

// Not a character type, so that the compiler knows that storing one changes nothing else.
enum Side : std::uint8_t {
  left_side,
  right_side,
  in_separator,
  outside  // Of the piece of the graph that is being cut.
};

inline Side opposite(Side side) { return side == left_side ? right_side : left_side; }

using SideWeights = std::array<Index, 3>;

// The separator's weight, raised for imbalance. Infinite if a side is empty.
double separator_cost(const SideWeights& weights);

// Whether each side has enough of the weight for a dissection to make progress.
bool is_useful(const SideWeights& weights);

// A separator whose sides may be in an array that it shares with others.
struct SeparatorView {
  Side* side;
  std::vector<Index>& members;
  SideWeights& weights;

  double cost() const { return separator_cost(weights); }
};

// No edge joins the left side to the right.
struct Separator {
  Array<Side> side;
  std::vector<Index> members;  // The vertices in the separator.
  SideWeights weights{};

  double cost() const { return separator_cost(weights); }
  SeparatorView view() { return {side.data(), members, weights}; }
};

// Fiduccia and Mattheyses's local search. Each pass moves vertices from the separator to one side only, and
// pulls their neighbours from the other into it; it then goes back to the best state that it saw.
class Refiner {
 public:
  explicit Refiner(const Graph& graph);
  // For separators of a piece of the graph. The scratch space has a place for each vertex, and only those of
  // the piece are used.
  Refiner(const Graph& graph, std::span<Index> scratch, float mean_weight);

  void refine(SeparatorView separator, RandomStream& random);

  // The best separator that a region meets as it grows greedily from a random vertex.
  Separator grow(RandomStream& random);

 private:
  class Pass;
  struct Queued {
    Index vertex, next;
  };

  void pass(SeparatorView separator, Side to, Index patience, RandomStream& random);

  const Graph& graph_;
  Array<Index> own_scratch_;
  Index* gain_;  // For a vertex in the separator, the weight that its move would take off it.
  float mean_weight_;
  // These only keep their memory from one pass to the next.
  Array<Queued> queue_;
  Array<Index> changes_, pulled_, touched_;
};

}  // namespace arborlu::detail
