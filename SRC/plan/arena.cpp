#include "plan/arena.h"

#include <algorithm>
#include <array>
#include <map>
#include <numeric>

#include "base/parallel.h"

namespace arborlu::detail {
namespace {

constexpr Count front_grain = 4096;
constexpr Count own_chunk_size =
    1 << 18;  // A block this large gets a chunk of its own, which packs more tightly.

// Storage that is live from the start of level `birth` to the end of level `death`.
struct Chunk {
  Index birth, death;
  Count size = 0;
  Count depth = 0;  // How far its lowest address is below the top of the arena.
};

// A place within a chunk, which becomes an address once the chunks are packed.
struct Location {
  Index chunk;
  Count offset;
};

class Chunks {
 public:
  explicit Chunks(Index levels) : shared_(levels + 1, none) {}

  Index reserve_alone(Index birth, Index death, Count size) {
    chunks_.push_back({birth, death, size});
    return length(chunks_) - 1;
  }

  // Calls must come in order of birth. Small blocks with the same lifetime share a chunk.
  Location reserve(Index birth, Index death, Count size, bool aligned) {
    Index chunk = size < own_chunk_size ? shared_[death] : none;
    if (chunk == none || chunks_[chunk].birth != birth) {
      chunk = reserve_alone(birth, death, 0);
      if (size < own_chunk_size) shared_[death] = chunk;
    }
    const Count offset = aligned ? round_up(chunks_[chunk].size, arena_alignment) : chunks_[chunk].size;
    chunks_[chunk].size = offset + size;
    return {chunk, offset};
  }

  // Joins neighbouring levels that may share a band, while the memory that is live in it stays near the most
  // that one level needs. Chunks then live for whole bands.
  template <class Joins>
  std::vector<Plan::Band> form_bands(const Array<Count>& written, const Tuning& tuning, Joins may_join) {
    const Index levels = length(written) - 1;
    std::vector<Count> born(levels + 1), dead_before(levels + 2);
    for (const Chunk& chunk : chunks_) {
      born[chunk.birth] += chunk.size;
      dead_before[chunk.death + 1] += chunk.size;
    }
    std::partial_sum(born.begin(), born.end(), born.begin());
    std::partial_sum(dead_before.begin(), dead_before.end(), dead_before.begin());
    const auto live = [&](Index first, Index last) {
      return written[last] + born[last] - dead_before[first];
    };
    Count limit = 0;
    for (Index l = 0; l < levels; ++l) limit = std::max(limit, live(l, l));
    limit += std::max(static_cast<Count>(tuning.band_slack * static_cast<double>(limit)), tuning.band_floor);
    std::vector<Plan::Band> bands;
    std::vector<Index> band_of(levels);
    for (Index l = 0; l < levels; ++l) {
      if (l == 0 || !may_join(l - 1) || !may_join(l) || live(bands.back().levels.begin, l) > limit)
        bands.push_back({{l, l}, {}});
      ++bands.back().levels.end;
      band_of[l] = length(bands) - 1;
    }
    for (Chunk& chunk : chunks_) {
      chunk.birth = bands[band_of[chunk.birth]].levels.begin;
      if (chunk.death < levels) chunk.death = bands[band_of[chunk.death]].levels.end - 1;
    }
    return bands;
  }

  // Gives each chunk its depth by first fit, and returns the arena's size. written[l] is where the factors
  // end after level l. The least memory is free in the last levels, so the chunks that die last are placed
  // first.
  Count pack(const Array<Count>& written) {
    Array<Index> order(chunks_.size());
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(), [&](Index a, Index b) {
      return std::pair(chunks_[a].death, chunks_[a].size) > std::pair(chunks_[b].death, chunks_[b].size);
    });
    // The free ranges, each from one depth to another.
    std::map<Count, Count> holes{{0, std::numeric_limits<Count>::max()}};
    std::multimap<Index, Index, std::greater<>> live;  // The chunks that are placed, keyed by their birth.
    Count arena = written.back();
    for (const Index c : order) {
      Chunk& chunk = chunks_[c];
      for (; !live.empty() && live.begin()->first > chunk.death; live.erase(live.begin()))
        release(holes, chunks_[live.begin()->second]);
      chunk.size = round_up(std::max<Count>(chunk.size, 1), arena_alignment);
      const auto hole = std::find_if(holes.begin(), holes.end(),
                                     [&](const auto& h) { return h.second - h.first >= chunk.size; });
      chunk.depth = hole->first + chunk.size;
      if (chunk.depth < hole->second) holes[chunk.depth] = hole->second;
      holes.erase(hole);
      live.emplace(chunk.birth, c);
      arena = std::max(arena, written[chunk.death] + chunk.depth);
    }
    return arena;
  }

  Count address(Location location, Count arena) const {
    return arena - chunks_[location.chunk].depth + location.offset;
  }

 private:
  static void release(std::map<Count, Count>& holes, const Chunk& chunk) {
    auto hole = holes.emplace(chunk.depth - chunk.size, chunk.depth).first;
    if (const auto next = std::next(hole); next->first == hole->second) {
      hole->second = next->second;
      holes.erase(next);
    }
    if (hole != holes.begin() && std::prev(hole)->second == hole->first) {
      std::prev(hole)->second = hole->second;
      holes.erase(hole);
    }
  }

  Array<Chunk> chunks_;
  Array<Index> shared_;  // For each level of death, the latest shared chunk.
};

// What the serial pass reads and writes for one front. A Front is three times as large, so the pass would
// read three times the memory.
struct Placement {
  Count factor;     // Holds the size of its panels until they are placed, and then their offset.
  Location update;  // Until the update is placed, `offset` holds its size.
  Index death;      // The level of its parent, which consumes the update.
  bool padded, has_scratch;
  std::uint8_t stack;
};

class Layout {
 public:
  Layout(Plan& plan, const Array<Index>& place)
      : plan_(plan),
        place_(place),
        levels_(length(plan.schedule.levels)),
        level_of_(plan.fronts.size()),
        is_dense_(plan.fronts.size(), false),
        placements_(plan.fronts.size()),
        scratch_(is_symmetric(plan.symmetry) ? plan.fronts.size() : 0),
        chunks_(levels_) {}

  void run() {
    const Schedule& schedule = plan_.schedule;
    for (Index l = 0; l < levels_; ++l)
      std::fill_n(level_of_.begin() + schedule.levels[l].fronts.begin, schedule.levels[l].fronts.size(), l);
    for (const Batch& batch : schedule.batches)
      if (batch.kind == BatchKind::dense) is_dense_[batch.fronts.begin] = true;
    parallel_for(length(plan_.fronts), front_grain, [&](Index k) { measure(k); });
    const bool spills = plan_.tuning.spill_group > 0;
    Array<Count> written(levels_ + 1);
    for (Index l = 0; l < levels_; ++l) {
      const Range batches = schedule.levels[l].batches;
      for (Index r = schedule.batches[batches.begin].runs.begin;
           r < schedule.batches[batches.end - 1].runs.end; ++r)
        place_run({schedule.run_start[r], schedule.run_start[r + 1]}, l);
      written[l] = plan_.factor_size = round_up(plan_.factor_size, arena_alignment);
      const Count begin = l == 0 ? 0 : written[l - 1];
      if (spills)
        plan_.spills.push_back(
            {chunks_.reserve_alone(l, plan_.tuning.compresses ? l : l + 1, written[l] - begin), begin,
             written[l] - begin});
    }
    written[levels_] = plan_.factor_size;
    plan_.spilled_size = spills && !plan_.tuning.compresses ? plan_.factor_size : 0;
    if (spills) std::fill(written.begin(), written.end(), 0);
    plan_.bands = chunks_.form_bands(written, plan_.tuning, [&](Index l) { return !spills && may_join(l); });
    plan_.arena_size = chunks_.pack(written);
    for (Plan::Spill& spill : plan_.spills)
      spill.arena = chunks_.address({static_cast<Index>(spill.arena), 0}, plan_.arena_size);
    parallel_for(length(plan_.fronts), front_grain, [&](Index k) { set_offsets(k); });
    if (plan_.tuning.compresses) plan_.spills.clear();
  }

 private:
  static Count lower_size(const Front& front, bool padded) {
    return round_up(Count{front.ld} * front.pivots, padded ? arena_alignment : 1);
  }
  Index parent_of(Index k) const {
    const Index parent = plan_.tree->parent[plan_.fronts[k].id];
    return parent == none ? none : place_[parent];
  }

  // Dense fronts need barriers, and a crowd of small fronts is quicker in kernels of its own.
  bool may_join(Index level) const {
    const Tuning& tuning = plan_.tuning;
    Index small = 0;
    for (auto [b, end] = plan_.schedule.levels[level].batches; b < end; ++b) {
      const Batch& batch = plan_.schedule.batches[b];
      if (!tuning.has_tasks() || batch.kind == BatchKind::dense) return false;
      if (is_for_warps(batch, tuning)) small += batch.runs.size();
    }
    return small <= tuning.band_fronts;
  }

  // Tasks multiply by D as they go, unless it has 2 x 2 blocks. The product for a dense front's update
  // cannot.
  bool needs_scratch(Index k) const {
    const Front& front = plan_.fronts[k];
    if (is_dense_[k] && front.updates() > 0) return true;
    if (is_wide(k)) return false;
    if (!plan_.tuning.has_tasks()) return true;
    const Array<PivotKind>& kinds = plan_.tree->kinds;
    return !kinds.empty() &&
           std::count(kinds.begin() + front.first, kinds.begin() + front.first + front.pivots,
                      PivotKind::pair_first) > 0;
  }

  bool is_wide(Index k) const { return is_dense_[k] && plan_.is_wide(plan_.fronts[k]); }

  Count scratch_size(Index k) const {
    const Front& front = plan_.fronts[k];
    return is_wide(k) ? Count{front.update_ld} * front.pivots : lower_size(front, true);
  }

  void measure(Index k) {
    const Front& front = plan_.fronts[k];
    const bool padded = front.size > plan_.tuning.fused_sizes.back();
    const Count upper = is_symmetric(plan_.symmetry) ? 0 : Count{front.update_ld} * front.pivots;
    const Index parent = parent_of(k);
    placements_[k] = {lower_size(front, padded) + upper,
                      {none, front.update_size()},
                      parent == none ? levels_ : level_of_[parent],
                      padded,
                      padded && is_symmetric(plan_.symmetry) && needs_scratch(k),
                      0};
  }

  void set_offsets(Index k) {
    Front& front = plan_.fronts[k];
    const Placement& placement = placements_[k];
    front.lower = placement.factor;
    if (!plan_.spills.empty())
      front.lower += plan_.spills[level_of_[k]].arena - plan_.spills[level_of_[k]].host;
    front.update = chunks_.address(placement.update, plan_.arena_size);
    if (!is_symmetric(plan_.symmetry))
      front.upper = front.lower + lower_size(front, placement.padded);
    else
      front.upper = placement.has_scratch ? chunks_.address(scratch_[k], plan_.arena_size) : front.lower;
  }

  void place_run(Range run, Index level) {
    Count scratch = none;
    for (Index k = run.begin; k < run.end; ++k) {
      Placement& placement = placements_[k];
      if (placement.has_scratch) scratch = std::max(scratch, scratch_size(k));
      const Count offset =
          placement.padded ? round_up(plan_.factor_size, arena_alignment) : plan_.factor_size;
      plan_.factor_size = offset + std::exchange(placement.factor, offset);
      if (placement.death > level)
        placement.update = chunks_.reserve(level, placement.death, placement.update.offset, placement.padded);
    }
    if (scratch != none)
      std::fill_n(scratch_.begin() + run.begin, run.size(), chunks_.reserve(level, level, scratch, true));
    if (run.size() > 1) stack_inner_updates(run, level);
  }

  // Updates that are consumed within their own run lie on two stacks. A front's children are on top of one
  // stack and its own update goes on the other, so nothing ever has to be moved.
  void stack_inner_updates(Range run, Index level) {
    const auto inner = [&](Index k) { return k >= run.begin && placements_[k].death == level; };
    for (Index k = run.end - 1; k >= run.begin; --k)
      if (inner(k)) placements_[k].stack = 1 - placements_[parent_of(k)].stack;
    std::array<Count, 2> top{}, peak{};
    for (Index k = run.begin; k < run.end; ++k) {
      const int stack = placements_[k].stack;
      if (inner(k)) {
        const Count size = std::exchange(placements_[k].update.offset, top[stack]);
        top[stack] += round_up<Count>(size, 4);
        peak[stack] = std::max(peak[stack], top[stack]);
      }
      for (const Index child : plan_.assembly->children_of(plan_.fronts[k].id))
        if (inner(place_[child]))
          top[1 - stack] = std::min(top[1 - stack], placements_[place_[child]].update.offset);
    }
    const Location base = chunks_.reserve(level, level, peak[0] + peak[1], true);
    for (Index k = run.begin; k < run.end; ++k)
      if (Location& update = placements_[k].update; inner(k))
        update = {base.chunk, base.offset + (placements_[k].stack == 1 ? peak[0] : 0) + update.offset};
  }

  Plan& plan_;
  const Array<Index>& place_;
  Index levels_;
  Array<Index> level_of_;
  std::vector<bool> is_dense_;  // A front in a subtree's run is not, however many pivots it has.
  Array<Placement> placements_;
  Array<Location> scratch_;  // Where a symmetric front keeps L D.
  Chunks chunks_;
};

}  // namespace

void lay_out_arena(Plan& plan, const Array<Index>& place) { Layout(plan, place).run(); }

}  // namespace arborlu::detail
