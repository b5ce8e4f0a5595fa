#include "ordering/patch_cutter.h"

#include "ordering/minimum_cut.h"
#include "sparse/pattern.h"
#include "sparse/selection.h"

namespace arborlu::detail {

PatchCutter::PatchCutter(const Graph& graph, const Coarsening& patches, Thoroughness thoroughness,
                         Index whole_vertices)
    : graph_(graph),
      patches_(patches),
      thoroughness_(thoroughness),
      whole_vertices_(whole_vertices),
      numbers_(patches.graph.order()),
      side_(filled(graph.order(), outside)),
      gain_(graph.order()),
      band_(filled(graph.order(), none)) {}

PatchCutter::Local PatchCutter::patches_of(std::span<const Index> piece) {
  const Index tasks = tasks_for(length(piece));
  std::vector<Array<Index>> starts(tasks);
  fork_join(tasks, true, [&](Index t) {
    const Range range = part_of(length(piece), t, tasks);
    Array<Index> own(range.size());
    Index count = 0, last = range.begin == 0 ? none : patches_.coarse_of[piece[range.begin - 1]];
    for (Index k = range.begin; k < range.end; ++k) {
      const Index patch = patches_.coarse_of[piece[k]];
      own[count] = k;
      count += std::exchange(last, patch) == patch ? 0 : 1;
    }
    own.resize(count);
    starts[t] = std::move(own);
  });
  Local local{{}, piece, std::move(starts[0])};
  for (Index t = 1; t < tasks; ++t) local.first.insert(local.first.end(), starts[t].begin(), starts[t].end());
  const Index n = length(local.first);
  local.first.push_back(length(piece));

  const std::span<Index> number = numbers_.of_this_thread();
  Array<Index> listed(n), weight(n);
  fork_ranges(n, tasks, [&](Range range) {
    for (Index p = range.begin; p < range.end; ++p) {
      number[listed[p] = patches_.coarse_of[piece[local.first[p]]]] = p;
      weight[p] = 0;
      for (const Index v : local.members(p)) weight[p] += graph_.weight[v];
    }
  });
  local.graph = subgraph(patches_.graph, listed, number);
  local.graph.total_weight = std::reduce(weight.begin(), weight.end());
  local.graph.weight = std::move(weight);
  for (const Index patch : listed) number[patch] = none;
  return local;
}

Coarsening PatchCutter::patches_in(std::span<const Index> piece) {
  Local local = patches_of(piece);
  return {std::move(local.graph), expand({local.first.begin(), local.first.end()})};
}

// Fills the piece side by side, with the patches in the given sequence, and takes the sides out of side_.
std::vector<Range> PatchCutter::split(const Local& local, std::span<const Index> sequence,
                                      std::span<Index> piece) {
  using Places = std::array<Index, in_separator + 1>;
  const Index tasks = tasks_for(length(piece));
  std::vector<Places> places(tasks);
  const auto for_vertices = [&](auto visit) {
    fork_join(tasks, true, [&](Index t) {
      const Range range = part_of(length(sequence), t, tasks);
      Places own = places[t];
      for (const Index p : sequence.subspan(range.begin, range.size()))
        for (const Index v : local.members(p)) visit(own, v);
      places[t] = own;
    });
  };
  for_vertices([&](Places& count, Index v) { ++count[side_[v]]; });
  Index end = 0;
  for (const Side side : {left_side, right_side, in_separator})
    for (Places& own : places) end += std::exchange(own[side], end);
  const Places first = places.front();
  for_vertices([&](Places& next, Index v) { piece[next[std::exchange(side_[v], outside)]++] = v; });
  return {{0, first[right_side]}, {first[right_side], first[in_separator]}};
}

// Thins a separator of patches to one of vertices, whose sides it leaves in side_.
SideWeights PatchCutter::separate(const Local& local, const Separator& coarse, double share,
                                  RandomStream& random) {
  constexpr double spare_threads = 1.5;  // Beyond the piece's share, since other pieces leave some idle.
  fork_ranges(local.graph.order(), tasks_for(length(local.piece)), [&](Range range) {
    for (Index p = range.begin; p < range.end; ++p)
      for (const Index v : local.members(p)) side_[v] = coarse.side[p];
  });
  std::vector<Index> members;
  for (const Index p : coarse.members)
    for (const Index v : local.members(p)) members.push_back(v);
  SideWeights weights = coarse.weights;
  const SeparatorView separator{side_.data(), members, weights};
  Refiner refiner(graph_, gain_,
                  static_cast<float>(local.graph.total_weight) / static_cast<float>(length(local.piece)));
  refiner.refine(separator, random);
  const auto threads = static_cast<Index>(spare_threads * share * (omp_get_num_threads() - 1));
  if (share > thoroughness_.polished_share &&
      move_to_minimum_cut(graph_, separator, straightening_layers(length(members)), band_, threads))
    refiner.refine(separator, random);
  return weights;
}

Cut PatchCutter::cut(std::span<Index> piece, Searches searches, RandomStream random) {
  Array<Index> given(piece.size());
  fork_ranges(length(piece), tasks_for(length(piece) / 4), [&](Range range) {
    std::copy_n(piece.begin() + range.begin, range.size(), given.begin() + range.begin);
  });
  const Local local = patches_of(given);
  const LevelSets levels = search_levels(local.graph, 0);
  if (levels.components() > 1) {
    std::vector<Index> starts(1, 0);
    auto out = piece.begin();
    for (Index c = 0; c < levels.components(); ++c) {
      for (Index k = levels.component_start[c]; k < levels.component_start[c + 1]; ++k)
        out = std::ranges::copy(local.members(levels.vertices[k]), out).out;
      starts.push_back(static_cast<Index>(out - piece.begin()));
    }
    return {pack_components(starts, thoroughness_.leaf_vertices), searches};
  }

  const double share = static_cast<double>(length(piece)) / whole_vertices_;
  const Bisection coarse =
      bisect(local.graph, levels, searches, effort_for(local.graph, levels, share), random.branch(0));
  const SideWeights weights = separate(local, coarse.separator, share, random);

  // The parts keep the order of the search, so that their own searches start at one end.
  std::vector<Range> parts = split(local, levels.vertices, piece);
  if (!is_useful(weights)) return {};
  return {std::move(parts), coarse.for_parts};
}

}  // namespace arborlu::detail
