#include "ordering/dissection.h"

#include <bit>
#include <deque>
#include <memory>
#include <mutex>
#include <numeric>
#include <optional>

#include "base/heap.h"
#include "base/progress.h"
#include "ordering/leaf_order.h"
#include "ordering/library_orderings.h"
#include "ordering/local_numbers.h"
#include "ordering/patch_cutter.h"
#include "ordering/patches.h"
#include "sparse/selection.h"

namespace arborlu::detail {
namespace {

constexpr Index patched_vertices = 2000;  // A smaller graph has too few separators to share its patches.
constexpr Index cached_vertices = 20000;  // The numbering of a smaller graph hardly affects speed.
constexpr Index team_vertices = 20000;    // A smaller graph is ordered in the time that waking a team takes.
// Each process gets at least this many. More would balance better, but leave more levels to one process.
constexpr int subgraphs_per_process = 2;
// The process that leads a team has the whole graph on top of its own share, so it keeps no free memory from
// parts this large.
constexpr Index trimmed_vertices = 400000;

// Each vertex's place in its part of `vertices`.
Array<Index> places_in(std::span<const Index> vertices, const std::vector<Range>& parts) {
  Array<Index> local(vertices.size());
  for (const Range part : parts) {
    fork_ranges(part.size(), tasks_for(part.size()), [&](Range range) {
      for (Index k = range.begin; k < range.end; ++k) local[vertices[part.begin + k]] = k;
    });
  }
  return local;
}

// A piece that is left for a team to order.
struct Deferred {
  Range piece;
  Index work;  // The sum of its vertices' degrees.
  Searches searches;
  RandomStream random;
};

// The pieces of each process. The largest goes first, each to the process with the least work so far.
std::vector<std::vector<Deferred>> deal(std::vector<Deferred> parts, int processes) {
  std::sort(parts.begin(), parts.end(), [&](const Deferred& a, const Deferred& b) {
    return std::pair(-a.work, a.piece.begin) < std::pair(-b.work, b.piece.begin);
  });
  std::vector<std::vector<Deferred>> hands(processes);
  std::vector<Count> load(processes);
  for (const Deferred& part : parts) {
    const auto process = std::min_element(load.begin(), load.end()) - load.begin();
    hands[process].push_back(part);
    load[process] += part.work;
  }
  return hands;
}

// Each piece of the graph owns a range of the order, which holds its vertices and which it rearranges.
class Dissector {
 public:
  // Orders the first so many vertices of a graph, which is the whole or a part of one with `whole_vertices`.
  // The patches may be empty.
  Dissector(const Graph& graph, const Coarsening& patches, Thoroughness thoroughness, Index vertices,
            Index whole_vertices)
      : graph_(graph),
        thoroughness_(thoroughness),
        whole_vertices_(whole_vertices),
        order_(natural_order(vertices)) {
    if (!patches.coarse_of.empty()) cutter_.emplace(graph, patches, thoroughness, whole_vertices);
  }

  Array<Index> run(OrderingTeam* team) {
    if (team != nullptr && graph_.order() >= team_vertices)
      largest_deferred_ =
          std::max(graph_.order() / subgraphs_per_process / team->processes(), thoroughness_.leaf_vertices);
    with_tasks([&] { start(); });
    if (team != nullptr && !deferred_.empty()) hand_out(*team);
    sort_separators();
    return std::move(order_);
  }

  // Copying keeps the sequence within each row, so a subgraph copied straight from the whole graph is the
  // same as the one that a single process would reach through its ancestors.
  // It only spawns the work, as tasks of the current team.
  void resume(Searches searches, RandomStream random) {
    if (cutter_) return spawn(nullptr, order_, searches, random);
    const Array<Index> local = invert(order_, graph_.order());
    spawn(std::make_shared<const Graph>(subgraph(graph_, order_, local)), order_, searches, random);
  }

  SubgraphOrder finish() {
    failure_.rethrow();
    return {std::move(order_), std::move(separators_)};
  }

 private:
  // The parts into which a separator cuts a graph, or its connected components.
  struct Split {
    Array<Index> vertices;  // Part by part, and the separator last.
    Array<Index> local;     // Each vertex's place in its part; none in the separator.
    std::vector<Range> parts;
  };

  bool is_leaf(Range part) const { return part.size() <= thoroughness_.leaf_vertices; }

  std::span<Index> at(Range range) { return std::span(order_).subspan(range.begin, range.size()); }

  Range place_of(std::span<const Index> piece) const {
    const auto begin = static_cast<Index>(piece.data() - order_.data());
    return {begin, begin + length(piece)};
  }

  template <class Work>
  void with_tasks(Work work) {
    detail::with_tasks(graph_.order() >= task_vertices, [&] { failure_.guard(work); });
    failure_.rethrow();
  }

  void defer(const Deferred& part) {
    const std::lock_guard lock(mutex_);
    deferred_.push_back(part);
  }

  Subgraph copy_out(const Deferred& part, std::span<const Index> place) {
    const std::span<const Index> piece = at(part.piece);
    return {{length(piece), whole_vertices_, thoroughness_, part.searches, part.random},
            with_halo(graph_, order_, place, part.piece),
            cutter_ ? cutter_->patches_in(piece) : Coarsening()};
  }

  void hand_out(OrderingTeam& team) {
    const std::vector<std::vector<Deferred>> hands = deal(std::move(deferred_), team.processes());
    std::vector<Message> messages(hands.size());
    Array<Index> place = invert(order_, graph_.order());
    with_tasks([&] {
      fork_join(length(hands), true, [&](Index process) {
        for (const Deferred& part : hands[process]) append(messages[process], copy_out(part, place));
      });
    });
    place = Array<Index>();
    numbers_ = LocalNumbers(graph_.order());
    trim_heap();
    const std::vector<Message> replies = team.order(std::move(messages));
    for (Index process = 0; process < length(hands); ++process) {
      std::span<const Index> reply = replies[process];
      for (const Deferred& part : hands[process]) {
        const Index begin = part.piece.begin;
        const SubgraphOrder order = read_order(reply);
        rearrange(at(part.piece), order.vertices);
        for (const Range own : order.separators) separators_.push_back({begin + own.begin, begin + own.end});
      }
    }
  }

  static void rearrange(std::span<Index> piece, std::span<const Index> order) {
    const Array<Index> before(piece.begin(), piece.end());
    fork_ranges(length(piece), tasks_for(length(piece)), [&](Range range) {
      for (Index k = range.begin; k < range.end; ++k) piece[k] = before[order[k]];
    });
  }

  // Each vertex is in one piece at each depth, and the dissection is most of an analysis.
  void report(std::span<const Index> piece) {
    constexpr double share_of_analysis = 0.8;
    const double depth =
        1 + std::bit_width(static_cast<unsigned>(whole_vertices_ / thoroughness_.leaf_vertices));
    advance_to(share_of_analysis *
               std::min(static_cast<double>(visited_ += length(piece)) / whole_vertices_ / depth, 1.0));
  }

  void order_leaf(std::span<Index> piece) {
    report(piece);
    rearrange(piece, leaf_order(graph_, piece, numbers_.of_this_thread()));
  }

  // Sorts each separator by its vertices' earliest neighbours. The part of a separator that borders a subtree
  // is then consecutive, so an update is added to its parent in long runs.
  void sort_separators() {
    const Array<Index> position = invert(order_, length(order_));
    parallel_for(length(separators_), 4, [&](Index s) {
      const std::span<Index> separator = at(separators_[s]);
      std::vector<std::pair<Index, Index>> keyed;
      for (const Index v : separator) {
        Index earliest = position[v];
        for (const Index u : graph_.row(v)) earliest = std::min(earliest, position[u]);
        keyed.emplace_back(earliest, v);
      }
      std::sort(keyed.begin(), keyed.end());
      for (Index k = 0; k < length(keyed); ++k) separator[k] = keyed[k].second;
    });
  }

  // Small components share a leaf.
  Split split_components(LevelSets levels) const {
    Split split{
        std::move(levels.vertices), {}, pack_components(levels.component_start, thoroughness_.leaf_vertices)};
    split.local = places_in(split.vertices, split.parts);
    return split;
  }

  // The parts keep the order of the search, in which neighbours are close in memory.
  static Split split_sides(const LevelSets& levels, const Separator& separator) {
    const Index n = length(levels.vertices), inside = n - length(separator.members);
    const auto left = static_cast<Index>(std::count(separator.side.begin(), separator.side.end(), left_side));
    Split split{Array<Index>(n), Array<Index>(n), {{0, left}, {left, inside}}};
    using Places = std::array<Index, 3>;
    const Places first{0, left, inside};
    const Index tasks = tasks_for(n);
    std::vector<Places> earlier(tasks);
    fork_join(tasks - 1, true, [&](Index t) {
      Places count{};
      for (auto [k, end] = part_of(n, t, tasks); k < end; ++k) ++count[separator.side[levels.vertices[k]]];
      earlier[t + 1] = count;
    });
    for (Index t = 1; t < tasks; ++t)
      std::ranges::transform(earlier[t], earlier[t - 1], earlier[t].begin(), std::plus());
    fork_join(tasks, true, [&](Index t) {
      Places filled = earlier[t];
      for (auto [k, end] = part_of(n, t, tasks); k < end; ++k) {
        const Index v = levels.vertices[k];
        const Side side = separator.side[v];
        split.local[v] = filled[side]++;
        split.vertices[first[side] + split.local[v]] = v;
      }
    });
    for (const Index v : separator.members) split.local[v] = none;
    return split;
  }

  // A large graph is first copied in search order, in which every later pass is several times quicker.
  void start() {
    const RandomStream random(thoroughness_.seed);
    if (cutter_) return dissect_by_patches(order_, Searches(), random);
    if (graph_.order() <= cached_vertices) return dissect(graph_, order_, Searches(), random);
    LevelSets levels = search_levels(graph_, 0);
    if (levels.components() > 1) return divide(graph_, std::move(levels), order_, Searches(), random);
    const Graph graph =
        subgraph(graph_, levels.vertices, places_in(levels.vertices, {Range{0, graph_.order()}}));
    order_.swap(levels.vertices);
    divide(graph, std::move(levels), order_, Searches(), random);
  }

  void dissect(const Graph& graph, std::span<Index> piece, Searches searches, RandomStream random) {
    if (is_leaf({0, graph.order()})) return order_leaf(piece);
    divide(graph, search_levels(graph, 0), piece, searches, random);
  }

  void divide(const Graph& graph, LevelSets levels, std::span<Index> piece, Searches searches,
              RandomStream random) {
    Split split;
    if (levels.components() > 1) {
      split = split_components(std::move(levels));
    } else {
      const double share = static_cast<double>(graph.order()) / whole_vertices_;
      Effort effort = effort_for(graph, levels, share);
      effort.polished = share > thoroughness_.polished_share;
      const Bisection bisection = bisect(graph, levels, searches, effort, random.branch(0));
      if (!is_useful(bisection.separator.weights)) return order_leaf(piece);
      split = split_sides(levels, bisection.separator);
      searches = bisection.for_parts;
      const std::lock_guard lock(mutex_);
      separators_.push_back(place_of(piece.last(bisection.separator.members.size())));
    }
    rearrange(piece, split.vertices);
    report(piece);
    if (largest_deferred_ > 0 && length(piece) >= trimmed_vertices) trim_heap();
    std::vector<std::shared_ptr<const Graph>> graphs(split.parts.size());
    fork_join(length(split.parts), length(graph.index) >= 2 * task_entries, [&](Index k) {
      const auto [begin, end] = split.parts[k];
      const std::span<Index> own = piece.subspan(begin, end - begin);
      const auto vertices = std::span(split.vertices).subspan(begin, end - begin);
      if (length(own) <= largest_deferred_)
        return defer({place_of(own), sum_of_degrees(graph, vertices), searches, random.branch(k + 1)});
      if (!is_leaf(split.parts[k]))
        graphs[k] = std::make_shared<const Graph>(subgraph(graph, vertices, split.local));
    });
    for (Index k = 0; k < length(graphs); ++k)
      if (split.parts[k].size() > largest_deferred_)
        spawn(std::move(graphs[k]), piece.subspan(split.parts[k].begin, split.parts[k].size()), searches,
              random.branch(k + 1));
  }

  void dissect_by_patches(std::span<Index> piece, Searches searches, RandomStream random) {
    if (is_leaf({0, length(piece)})) return order_leaf(piece);
    const Cut cut = cutter_->cut(piece, searches, random.branch(0));
    if (cut.parts.empty()) return order_leaf(piece);
    report(piece);
    if (cut.parts.back().end < length(piece)) {
      const std::lock_guard lock(mutex_);
      separators_.push_back(place_of(piece.subspan(cut.parts.back().end)));
    }
    for (Index k = 0; k < length(cut.parts); ++k) {
      const std::span<Index> own = piece.subspan(cut.parts[k].begin, cut.parts[k].size());
      if (length(own) <= largest_deferred_)
        defer({place_of(own), sum_of_degrees(graph_, own), cut.for_parts, random.branch(k + 1)});
      else
        spawn(nullptr, own, cut.for_parts, random.branch(k + 1));
    }
  }

  // The graph is null if the piece is a leaf, or is cut by its patches. This must not be called within a
  // fork_join, whose thread would wait idly for the task and all that it spawns.
  void spawn(std::shared_ptr<const Graph> graph, std::span<Index> piece, Searches searches,
             RandomStream random) {
#pragma omp task firstprivate(graph, piece, searches, random)
    failure_.guard([&] {
      graph ? dissect(*graph, piece, searches, random) : dissect_by_patches(piece, searches, random);
    });
  }

  const Graph& graph_;
  Thoroughness thoroughness_;
  Index whole_vertices_;
  std::optional<PatchCutter> cutter_;
  Array<Index> order_;
  LocalNumbers numbers_{graph_.order()};
  Array<Range> separators_;  // In any order.
  std::vector<Deferred> deferred_;
  Index largest_deferred_ = 0;
  std::atomic<Count> visited_ = 0;  // The sum of the sizes of the pieces so far.
  std::mutex mutex_;                // Guards separators_ and deferred_.
  FirstException failure_;
};

}  // namespace

Message order_subgraphs(Message subgraphs) {
  std::deque<Subgraph> parts;
  for (std::span<const Index> rest = subgraphs; !rest.empty();) parts.push_back(read_subgraph(rest));
  subgraphs = Message();
  std::deque<Dissector> dissectors;
  for (const auto& [terms, graph, patches] : parts)
    dissectors.emplace_back(graph, patches, terms.thoroughness, terms.vertices, terms.whole_vertices);
  with_tasks(true, [&] {
    for (std::size_t k = 0; k < parts.size(); ++k)
      dissectors[k].resume(parts[k].terms.searches, parts[k].terms.random);
  });
  Message reply;
  for (Dissector& dissector : dissectors) append(reply, dissector.finish());
  return reply;
}

Array<Index> dissection_order(const Graph& graph, OrderingTeam* team, Thoroughness thoroughness) {
  const std::optional<PatchedGraph> patched =
      thoroughness.patches && graph.order() >= patched_vertices ? form_patches(graph) : std::nullopt;
  if (!patched) return Dissector(graph, {}, thoroughness, graph.order(), graph.order()).run(team);
  Array<Index> order =
      Dissector(patched->graph, patched->patches, thoroughness, graph.order(), graph.order()).run(team);
  parallel_for(length(order), light_grain, [&](Index k) { order[k] = patched->names[order[k]]; });
  return order;
}

}  // namespace arborlu::detail
