// Some rows of a solution have no residual. So the tree is pruned only for factors that need no refinement,
// and otherwise the columns are solved and checked in full.
#include "factors/sparse_solve.h"

#include "comm/grid.h"
#include "factors/readings.h"
#include "ordering/library_orderings.h"
#include "queries/queries.h"
#include "queries/verify.h"
#include "system/probes.h"

namespace arborlu::detail {
namespace {

// The columns that repay the probes of new factors, their repair, and a new analysis without singletons.
constexpr Index probed_columns = 8, repaired_columns = 64, joined_columns = 512;
constexpr Index pruned_columns = 2048;  // In one pass.

template <class T>
class SparseSolve {
 public:
  SparseSolve(System<T>& system, const DeviceScope& scope, arborlu_operation operation,
              const SparseColumns<T>& b, const Array<Index>* rows, const CallerColumns* x)
      : system_(system),
        device_(system.device()),
        scope_(scope),
        operation_(operation),
        b_(b),
        rows_(rows),
        x_(x),
        height_(x == nullptr      ? 0
                : rows != nullptr ? length(*rows)
                                  : system.halo().order()) {}

  void run() {
    for (Index k = 0; k < system_.member_count(); ++k) require_member(system_, k, system_.members()[k].fault);
    if (!system_.ranks().any(height_ > 0)) return;
    const bool prunes = may_prune();
    const ProgressScope progress(ARBORLU_PHASE_SOLVE, b_.columns());
    Index done = 0;
    while (prunes && done < b_.columns())
      if (const Index end = solve_pruned(done); std::exchange(done, end) == end) break;
    while (done < b_.columns()) done = solve_in_full(done);
    device_.synchronize();
    ProgressScope::finish();
    require_member(system_, failed_member_, failure_);
  }

 private:
  bool is_resident() {
    return system_.grid().ranks.size() == 1 && !system_.factored().is_mixed() &&
           system_.store().factors().counts().spilled_bytes == 0;
  }

  bool may_prune() {
    if (rows_ == nullptr || !is_resident()) return false;
    // Joining the parts of a matrix that is mostly triangular could fill it.
    const Tree& tree = system_.store().tree();
    if (b_.columns() >= joined_columns && tree.stages.empty() && tree.positions() > system_.order() / 2)
      system_.join_all_parts();
    if (!has_plain_factors(system_)) return false;
    const MemberList all = system_.sound_members();
    if (b_.columns() >= probed_columns) {
      Reports reports(all.size());
      measure_accuracy(system_, all);
      verify_factors(system_, all,
                     {.accuracy = b_.columns() >= repaired_columns ? Accuracy::sharp : Accuracy::refinable},
                     reports);
    }
    // A repair may have analysed A again.
    return is_resident() && has_plain_factors(system_) && !is_augmented(system_) &&
           std::ranges::all_of(all, [&](Index k) {
             const Evidence<T>& evidence = system_.evidence(k);
             return evidence.accuracy == Accuracy::sharp && evidence.rank && evidence.rank->nullity() == 0;
           });
  }

  // These two return the column after the last that they solved. This one solves none if pruning does not
  // pay.
  Index solve_pruned(Index first) {
    const ResidentFactors<T>& factors = whole_factors(system_).resident();
    const std::shared_ptr<const Scaling> scaling = join_scalings(system_.members());
    for (Index count = std::min(pruned_columns, b_.columns() - first); count > 0; count /= 2) {
      PrunedSolve<T> solve(factors, *scaling, operation_, b_, {first, first + count}, *rows_);
      if (solve.flops() > 2 * system_.store().cost().entries * count) break;
      if (2 * solve.bytes() > device_.available()) continue;
      const Buffer<T> x(device_, Count{height_} * count);
      solve.run({x.data(), height_});
      deliver(first, count, x.data());
      return first + count;
    }
    return first;
  }

  Index solve_in_full(Index first) {
    const Halo& halo = system_.halo();
    if (!chosen_ && (rows_ != nullptr || halo.is_divided()))
      chosen_.emplace(system_.matrix().backend(), halo, rows_ != nullptr ? *rows_ : natural_order(height_));
    const Count n = system_.order(), per_column = 2 * n + height_;
    PassCost cost = system_.pass_cost(true);
    cost.more_bytes = [&, more = cost.more_bytes](Index width) {
      return more(width) + (chosen_ ? chosen_->bytes_needed(width) : 0) +
             system_.staging().bytes_to_reserve(per_column * width);
    };
    const Index count = pass_width(device_, system_.grid().ranks, b_.columns() - first, cost);
    const Columns<T> b{system_.staging().reserve(device_, per_column * count), n},
        x = b.from(count), chosen{x.from(count).values, height_};
    Array<typename StartPaths<T>::Entry> entries;
    for (Index c = 0; c < count; ++c)
      for (Count e = b_.start[first + c]; e < b_.start[first + c + 1]; ++e)
        if (halo.has(b_.rows[e])) entries.push_back({b_.values[e], &b(b_.rows[e] - halo.own().begin, c)});
    Mirrors mirror(device_);
    device_.zero(b.values, n * count * Count{sizeof(T)});
    run_tasks<T>(device_, tasks_for_items(std::ssize(entries)),
                 StartPaths<T>{{}, mirror(entries), std::ssize(entries)});

    const std::vector<Outcome> outcomes = solve_checked<T>(system_, {operation_, b, x, count});
    for (Index k = 0; k < length(outcomes) && !failure_.failed(); ++k) {
      failed_member_ = k;
      failure_ = system_.members()[k].fault.failed()
                     ? system_.members()[k].fault
                     : describe_outcome(outcomes[k], first + system_.analysed().base, "the matrix",
                                        Rules::of<T>(system_.checks().tolerance).tolerance);
    }
    if (chosen_) chosen_->fetch(x, chosen, count);
    deliver(first, count, chosen_ ? chosen.values : x.values);
    return first + count;
  }

  void deliver(Index first, Index count, const T* x) {
    if (x_ != nullptr) x_->write(scope_, first, count, x, height_);
    device_.synchronize();
    if (first + count < b_.columns()) advance_to(first + count);
  }

  System<T>& system_;
  Device& device_;
  const DeviceScope& scope_;
  arborlu_operation operation_;
  const SparseColumns<T>& b_;
  const Array<Index>* rows_;
  const CallerColumns* x_;
  Index height_;
  std::optional<RowFetch<T>> chosen_;
  MemberReport failure_;
  Index failed_member_ = 0;
};

}  // namespace

template <class T>
void solve_sparse(System<T>& system, const DeviceScope& scope, arborlu_operation operation,
                  SparseColumns<T> b, const Array<Index>* rows, const CallerColumns* x) {
  system.ranks().broadcast(b.start);
  system.ranks().broadcast(b.rows);
  system.ranks().broadcast(b.values);
  SparseSolve<T>(system, scope, operation, b, rows, x).run();
}

ARBORLU_INSTANTIATE(solve_sparse);

}  // namespace arborlu::detail
