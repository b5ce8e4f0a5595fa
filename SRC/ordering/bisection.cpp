#include "ordering/bisection.h"

#include <algorithm>
#include <cmath>

#include "ordering/coarsening.h"
#include "ordering/minimum_cut.h"

namespace arborlu::detail {
namespace {

constexpr Index coarsest_vertices = 80;
constexpr double stalled = 0.9;       // Coarsening ends at a step that keeps this share of the vertices.
constexpr Index regions = 4;          // This many are grown on the coarsest graph.
constexpr double polish_gain = 1.15;  // Minimum cuts seldom improve a refined separator by more.
// A separator of more than one part in this many has a band that is most of the graph, and gains little by
// it.
constexpr Index widest_polished = 8;

// The parts of a graph skip a search whose separator cost this many times the other's. The multilevel search
// gets more leeway: the levels of a long mesh are good only until its parts are no longer long.
constexpr double level_sets_loss = 1.05, multilevel_loss = 1.2;
constexpr double grid_loss = 0.98;  // In a grid, the multilevel search must be the better one to go on.

// The multilevel search is repeated, and is polished by a minimum cut, on the first coarse graph that has at
// most one in so many of the vertices. There both are cheap, and a band of a few layers reaches far.
constexpr Index attempt_ratio = 8, polish_ratio = 3;
constexpr double coarse_layers = 6;

// A graph with fewer levels than this is small or like a social network. Large clusters would blur its cuts,
// and a band of several layers would be all of it.
constexpr Index shallow = 12;

bool is_solid(const Graph& graph, const LevelSets& levels) {
  constexpr double surface = 200;  // A 2D mesh's separator takes fewer flops than this for each edge.
  return std::pow(levels.best_weights[in_separator], 3) > surface * graph.entries();
}

// A solid with so few neighbours is a grid, whose levels are as good in every part as in the whole.
bool is_solid_grid(const Graph& graph, const LevelSets& levels) {
  constexpr Count neighbours = 6;
  return graph.entries() <= neighbours * graph.order() && is_solid(graph, levels);
}

void sort_by_cost(std::span<Separator> candidates) {
  std::stable_sort(candidates.begin(), candidates.end(),
                   [](const Separator& a, const Separator& b) { return a.cost() < b.cost(); });
}

Separator& cheapest(std::span<Separator> candidates) {
  return *std::min_element(candidates.begin(), candidates.end(),
                           [](const Separator& a, const Separator& b) { return a.cost() < b.cost(); });
}

Separator project(const Separator& coarse, std::span<const Index> coarse_of) {
  Separator fine{Array<Side>(coarse_of.size()), {}, coarse.weights};
  for (Index v = 0; v < length(coarse_of); ++v) {
    fine.side[v] = coarse.side[coarse_of[v]];
    if (fine.side[v] == in_separator) fine.members.push_back(v);
  }
  return fine;
}

Separator by_growing(const Graph& graph, RandomStream& random) {
  Refiner refiner(graph);
  std::vector<Separator> grown(regions);
  for (Separator& separator : grown) separator = refiner.grow(random);
  return std::move(cheapest(grown));
}

void polish(const Graph& graph, Separator& separator, double layers, RandomStream& random) {
  Array<Index> scratch(graph.order(), none);
  if (move_to_minimum_cut(graph, separator.view(), layers, scratch))
    Refiner(graph).refine(separator.view(), random);
}

// Pairs give the best separators. In a large mesh, larger clusters do as well, because the finer graphs
// straighten the separator, and they save most of the coarsening.
Index cluster_size(const Graph& graph, Index depth) {
  constexpr Index deep = 20, small = 500, middling = 2000, large = 4000, low_degree = 10, high_degree = 12;
  const Index n = graph.order();
  if (n <= small) return 2;
  const Index degree = graph.entries() / n;
  if (depth >= deep && n > large && degree >= high_degree) return largest_cluster;
  return depth >= shallow || (n > middling && degree < low_degree) ? 4 : 2;
}

// What remains to be done on the way down a hierarchy of coarser graphs.
struct Descent {
  Index depth;                    // The number of levels of the finest graph.
  Index attempts, attempt_order;  // The first graph of at most this order is searched so many times.
  Index polish_order;             // The first graph of at most this order gets a minimum cut.
};

// The separator of a coarser graph, refined.
Separator by_multilevel(const Graph& graph, Descent descent, RandomStream& random) {
  if (descent.attempts > 1 && graph.order() <= descent.attempt_order) {
    std::vector<Separator> found(std::exchange(descent.attempts, 1));
    fork_join(length(found), true, [&](Index k) {
      RandomStream own = random.branch(k);
      found[k] = by_multilevel(graph, descent, own);
    });
    return std::move(cheapest(found));
  }
  if (graph.order() <= coarsest_vertices) return by_growing(graph, random);
  const bool polished = graph.order() <= descent.polish_order;
  if (polished) descent.polish_order = 0;
  const Coarsening coarse = coarsen(graph, cluster_size(graph, descent.depth), random);
  if (coarse.graph.order() > stalled * graph.order()) return by_growing(graph, random);
  Separator separator = project(by_multilevel(coarse.graph, descent, random), coarse.coarse_of);
  Refiner(graph).refine(separator.view(), random);
  if (polished) polish(graph, separator, coarse_layers, random);
  return separator;
}

// Attempt 0 searches back from the end of the first search. The others go across it: from a vertex of its
// best level, and then back.
Separator by_level_sets(const Graph& graph, const LevelSets& first, Index attempt, RandomStream& random) {
  const auto [begin, end] = first.best_level;
  const LevelSets across =
      attempt == 0 ? LevelSets() : search_levels(graph, first.vertices[begin + random.below(end - begin)]);
  const LevelSets& out = attempt == 0 ? first : across;
  const LevelSets back = search_levels(graph, out.vertices.back());
  Separator separator = best_level_as_separator(out.cost() < back.cost() ? out : back);
  Refiner(graph).refine(separator.view(), random);
  return separator;
}

}  // namespace

Effort effort_for(const Graph& graph, const LevelSets& levels, double share) {
  constexpr double near_root = 0.2, upper_levels = 0.02;
  if (share > near_root) return {4, 3};
  if (share > upper_levels) return {2, is_solid(graph, levels) ? 3 : 2};
  return {1, 1};
}

Bisection bisect(const Graph& graph, const LevelSets& levels, Searches searches, Effort effort,
                 RandomStream random) {
  if (!searches.multilevel) effort.attempts = 0;
  if (!searches.level_sets) effort.level_searches = 0;
  const Index n = graph.order(), hierarchies = effort.attempts > 0 ? 1 : 0;
  const Descent descent{.depth = levels.depth,
                        .attempts = effort.attempts,
                        .attempt_order = n / attempt_ratio,
                        .polish_order = effort.polished && levels.depth >= shallow ? n / polish_ratio : 0};
  std::vector<Separator> found(hierarchies + effort.level_searches);
  fork_join(length(found), n >= task_vertices, [&](Index k) {
    RandomStream own = random.branch(k);
    found[k] = k < hierarchies ? by_multilevel(graph, descent, own)
                               : by_level_sets(graph, levels, k - hierarchies, own);
  });
  const auto level_sets = std::span(found).last(effort.level_searches);
  sort_by_cost(level_sets);
  if (hierarchies == 0) return {std::move(level_sets.front()), searches};

  Separator& multilevel = found.front();
  if (effort.polished && multilevel.weights[in_separator] < graph.total_weight / widest_polished &&
      (level_sets.empty() || multilevel.cost() < polish_gain * level_sets.front().cost())) {
    RandomStream own = random.branch(length(found));
    polish(graph, multilevel, straightening_layers(length(multilevel.members)), own);
  }
  if (!level_sets.empty()) {
    // One lucky level says little about the parts, so it is the median that must win.
    const double loss = is_solid_grid(graph, levels) ? grid_loss : multilevel_loss;
    searches.multilevel = multilevel.cost() <= loss * level_sets[level_sets.size() / 2].cost();
    searches.level_sets = level_sets.front().cost() <= level_sets_loss * multilevel.cost();
  }
  return {std::move(cheapest(found)), searches};
}

}  // namespace arborlu::detail
