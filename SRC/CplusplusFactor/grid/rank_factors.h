// One rank's factors, on its device: those of its subtrees, and its tiles of the fronts that it shares.
#pragma once

#include "CplusplusFactor/factors.h"
#include "CplusplusFactor/grid/front_entries.h"
#include "CplusplusFactor/grid/rank_plan.h"
#include "CplusplusFactor/stored.h"
#include "arborlu_grid.h"

namespace arborlu::detail {

template <class T>
class RankFactors {
 public:
  // The plan and the entries must outlive this. `order` is that of the whole matrix.
  RankFactors(Backend<T>& backend, const RankPlan& plan, const FrontEntries<T>& entries, int rank,
              Index order, const Compressor<T>& compressor = {});

  const arborlu_share& share() const { return share_; }  // But for its peak.
  bool is_allocated() const { return factors_.is_allocated(); }
  FactorCounts counts() const;
  Count bytes_needed(Index columns) const;
  AnyStoredFactors<T> stored();

  // Allocates the memory of the factors. Whoever writes there destroys them, and must call factor() next.
  std::span<T> arena();
  const TriangularSolve<T>& solve() const { return solve_; }

  // The caller fills the work array before sweep(), and reads it afterwards. The positions that other ranks
  // solve for need no b, and get no x that is to be relied on.
  TriangularSolve<T>& begin_solve(arborlu_operation operation, Index columns);

  // These are collective.
  int factor(const Communicator& ranks);
  void sweep(const Communicator& ranks, Index columns);
  PivotValues<T> pivots(const Communicator& ranks);        // Of the positions for which the rank answers.
  Columns<const T> complement(const Communicator& ranks);  // Only rank 0 gets it.

 private:
  Count scratch_size(Index columns) const { return scratch_rows_ * TriangularSolve<T>::width_for(columns); }
  Pivoting<T> shared_pivoting() const;
  DeviceKernels<T> kernels(FirstException& failure, bool factors = false) {
    Pivoting<T> pivoting = shared_pivoting();
    if (!factors) pivoting.flags = nullptr;
    return {backend_, entries_.view(), pivoting, lists_, failure, factors_.spill().host()};
  }

  Backend<T>& backend_;
  const RankPlan& plan_;
  const Tree& tree_;
  const FrontEntries<T>& entries_;
  Mirrors mirror_;
  DeviceLists lists_;
  Factors<T> factors_;
  TriangularSolve<T> solve_;
  Channel channel_;
  Count scratch_rows_;
  Buffer<T> scratch_, complement_;
  // The most columns that a dry run has sized the buffers for, without and with a transpose.
  std::array<Index, 2> dry_run_columns_{};
  arborlu_share share_{};
};

// The positions that a rank solves for: those of its subtrees, and of its diagonal tiles.
Array<Index> solved_positions(const TiledTree& tiled, int rank);

}  // namespace arborlu::detail
