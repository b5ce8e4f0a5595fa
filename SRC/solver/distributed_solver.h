// A solver on a process grid. Every rank runs the same Solver on the whole of A and of the vectors, in step
// with the others, and the grid engine under it divides the factors among them.
#pragma once

#include "comm/grid.h"
#include "solver/row_blocks.h"
#include "solver/solver.h"

namespace arborlu::detail {

// Its calls must be made inside collectively(), but for release_factors(), which waits for no other rank.
class DistributedSolver final : public Solver {
 public:
  DistributedSolver(const Communicator& ranks, const arborlu_grid& shape,
                    arborlu_scalar scalar);  // Collective.

  void own(PrivateCommunicator&& communicator) noexcept { communicator_ = std::move(communicator); }
  const Grid& grid() const { return grid_; }
  void set_local_rows(Extent rows) { local_rows_ = rows; }

  void collectively(const std::function<void()>& work) override;

  void analyse(const arborlu_matrix& a) override;
  void factor() override;
  void refactor(const void* values, arborlu_memory memory) override;
  void release_factors() override;
  void solve(arborlu_operation operation, const arborlu_dense& b, const arborlu_dense& x,
             bool checked) override;
  void predict(const arborlu_grid& shape, arborlu_share* shares) override { enter().predict(shape, shares); }
  std::array<Count, 3> inertia() override;
  void report_pivots(const PivotReport& report) override;

  Determinant determinant() override;
  double condition(arborlu_operation operation) override;
  void bound_error(arborlu_operation operation, const arborlu_dense& b, const arborlu_dense& x,
                   double* bounds) override;
  Count null_space(arborlu_operation operation, const arborlu_dense& basis) override;
  void schur(const arborlu_dense& s) override;
  void condense(arborlu_operation operation, const arborlu_dense& b, const arborlu_dense& g) override;
  void expand(arborlu_operation operation, const arborlu_dense& b, const arborlu_dense& x2,
              const arborlu_dense& x) override;
  std::unique_ptr<BatchSolver> analyse_batch(const BatchInput& input) override;

 private:
  RowBlocks& blocks();
  RowBlocks schur_blocks();
  void agree_on(arborlu_operation operation) const;
  void agree_on_options();
  void pass_on_options();
  void analyse_blocks();
  Solver& enter();  // Collective. The inner solver, in the same state on all ranks.

  PrivateCommunicator communicator_;
  Grid grid_;
  arborlu_scalar scalar_;
  std::unique_ptr<Solver> inner_;
  std::optional<Extent> local_rows_;
  std::optional<RowBlocks> blocks_;

  bool entered_ = false;   // The present call has reached the inner solver.
  bool astray_ = false;    // A failure stopped the ranks at different points, so they must start afresh.
  bool factored_ = false;  // The caller has been promised factors.
};

}  // namespace arborlu::detail
