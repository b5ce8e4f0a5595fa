#include "CplusplusFactor/cpu/parcels.h"

#include <algorithm>

#include "CplusplusFactor/cpu/parcel_lists.h"
#include "base/parallel.h"
#include "plan/inboxes.h"

namespace arborlu::detail::cpu {
namespace {

static_assert(std::numeric_limits<Parcel::Local>::max() < sweep_window,
              "A parcel's fronts are swept at once.");

// The cycles of one factorization and one solve, fitted on power flows and circuits. A dense front mostly
// waits for memory and for mispredicted branches.
constexpr double product_cycles = 2, entry_cycles = 6, pivot_cycles = 10;
constexpr double dense_front_cycles = 1200, dense_entry_cycles = 3, dense_pivot_cycles = 50;
constexpr double parcel_cycles = 2000;  // What it costs to end a parcel and start another.

// Lists take about as much memory as the factors that they make, and as long to write as several
// factorizations. Where the factors are as full as a mesh's, large fronts take most of the time, and only the
// tiniest repay that.
Index largest_listed(const Plan& plan) {
  constexpr Count full_entries = 36;  // Of L and U, for each pivot.
  constexpr Index tiniest = 6;
  const Count entries = plan.factor_size * (is_symmetric(plan.symmetry) ? 2 : 1);
  return entries <= full_entries * plan.tree->eliminated() ? most_listed_rows : tiniest;
}

struct Listing {
  double saving;  // In cycles, against the dense kernels.
  Index places;   // Of its factors in the work array.
};

Listing estimate(const FrontPatterns& patterns, const Front& f) {
  const bool symmetric = is_symmetric(patterns.plan().symmetry);
  Index lower = 0, upper = 0, products = 0, pairs = 0;
  for (Index k = 0, step = 1; k < f.pivots; k += step) {
    step = patterns.step_at(f.first + k);
    const Index rows = std::popcount(patterns.columns(f)[k] & rows_from(k + step));
    const Index columns = std::popcount(patterns.row(f, k));
    pairs += step - 1;
    lower += step * rows;
    upper += step * columns;
    products += step * (symmetric ? rows * (rows + 1) / 2 : rows * columns);
  }
  const double dense = dense_front_cycles + dense_pivot_cycles * f.pivots +
                       dense_entry_cycles * f.size * f.size / (symmetric ? 2 : 1);
  return {dense - product_cycles * products - entry_cycles * (lower + upper) - pivot_cycles * f.pivots,
          f.pivots + pairs + lower + upper};
}

// Takes the fronts of one run in order, and keeps one parcel open.
class Packer {
 public:
  Packer(FrontPatterns& patterns, Index places)
      : patterns_(patterns),
        plan_(patterns.plan()),
        symmetric_(is_symmetric(plan_.symmetry)),
        places_(places),
        lister_(patterns) {}

  std::vector<Parcel> pack(Range run) && {
    for (Index k = run.begin; k < run.end; ++k) {
      const Front& f = plan_.fronts[k];
      if (!patterns_.is_small(f)) continue;
      patterns_.eliminate(f);
      const Listing listing = estimate(patterns_, f);
      if (listing.saving > 0) offer(k, listing);
    }
    close();
    return std::move(parcels_);
  }

 private:
  // What the open parcel needs.
  struct Needs {
    Index places = 0, lines = 0;
  };

  // A parcel is eliminated before the dense fronts among its own, so it cannot take the parent of one. Such a
  // parent stays dense too, until the savings that are lost in this way would pay for a new parcel.
  void offer(Index k, const Listing& listing) {
    const Front& f = plan_.fronts[k];
    const Needs alone{f.updates() * f.updates() + listing.places, f.size};
    Needs joined{needs_.places + alone.places, needs_.lines + alone.lines};
    bool waits = false;
    double gathering = 0;
    for (const Index id : plan_.assembly->children_of(f.id)) {
      const Index place = patterns_.place_of(id), rows = plan_.tree->updates(id);
      if (std::ranges::binary_search(fronts_, place)) {
        joined = {joined.places - rows * rows, joined.lines - rows};
      } else {
        waits = waits || (!fronts_.empty() && place > fronts_.front());
        gathering += product_cycles * rows * rows / (symmetric_ ? 2 : 1);
      }
    }
    if (listing.saving <= gathering || !fits(f, f, alone)) return;
    if (waits && (lost_ += listing.saving - gathering) < parcel_cycles) return;
    if (waits || (!fronts_.empty() && !fits(plan_.fronts[fronts_.front()], f, joined))) close();
    needs_ = fronts_.empty() ? alone : joined;
    fronts_.push_back(k);
  }

  bool fits(const Front& first, const Front& last, Needs needs) const {
    return factors_end(last, symmetric_) - first.lower <= std::numeric_limits<Parcel::Local>::max() &&
           needs.places <= places_ && needs.lines <= places_ / places_per_line;
  }

  void close() {
    if (!fronts_.empty()) parcels_.push_back(lister_.list(fronts_));
    fronts_.clear();
    needs_ = {};
    lost_ = 0;
  }

  FrontPatterns& patterns_;
  const Plan& plan_;
  bool symmetric_;
  Index places_;
  Lister lister_;
  std::vector<Parcel> parcels_;
  std::vector<Index> fronts_;
  Needs needs_;
  double lost_ = 0;
};

}  // namespace

Parcels make_parcels(const Plan& plan, Index places) {
  const Schedule& schedule = plan.schedule;
  Parcels parcels(schedule.run_start.size() - 1);
  // A shrunk tuning asks for the large paths, and factors that leave the arena must first lie in it.
  if (plan.tuning.subtree_size != Tuning::unlimited || plan.tuning.spill_group > 0) return parcels;
  FrontPatterns patterns(plan, largest_listed(plan));
  for (const Batch& batch : schedule.batches)
    parallel_for(batch.kind == BatchKind::fused ? batch.runs.size() : 0, 1, [&](Index k) {
      const Index run = batch.runs.begin + k;
      parcels[run] = Packer(patterns, places).pack({schedule.run_start[run], schedule.run_start[run + 1]});
    });
  return parcels;
}

Count bytes_held(const Parcel& p) {
  const auto sum = [](const auto&... lists) { return (bytes_of(lists) + ...); };
  Count bytes = sum(p.stretches, p.waves, p.positions, p.singles, p.pairs, p.homes, p.slots, p.slot_places,
                    p.gathered, p.updates, p.products, p.twins);
  for (const Parcel::Factor& f : p.factors) bytes += sum(f.entries, f.received, f.outer, f.outgoing);
  return bytes + Count{sizeof(Parcel)};
}

}  // namespace arborlu::detail::cpu
