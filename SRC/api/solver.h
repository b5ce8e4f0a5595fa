// The solver behind the C API: for a system or a batch, in one process or on a grid. Its calls throw where
// the API returns a status.
#pragma once

#include <variant>

#include "api/member_blocks.h"
#include "api/problem.h"
#include "api/row_blocks.h"
#include "queries/queries.h"

namespace arborlu::detail {

class LeastSquares;

class Solver {
 public:
  explicit Solver(arborlu_scalar scalar);
  Solver(arborlu_scalar scalar, const Communicator& ranks, const arborlu_grid& shape);  // Collective.

  Options options;
  // Set while the analysed system is the augmented one of a rectangular matrix. Calls must then go through
  // it.
  std::shared_ptr<LeastSquares> least_squares;

  arborlu_scalar scalar() const { return static_cast<arborlu_scalar>(problem_.index()); }
  Count order() const { return order_.value_or(0); }
  bool has_local_rows() const { return local_rows_.has_value(); }
  // One of the caller's arrays that is not distributed.
  CallerColumns columns_of(const arborlu_dense& dense, Count rows, const char* name) const {
    return {dense, rows, scalar_bytes_, name, options.resources.row_major};
  }

  void own(PrivateCommunicator&& communicator) noexcept { communicator_ = std::move(communicator); }
  void set_local_rows(Extent rows);
  const Grid& grid() const { return grid_; }
  const Statistics& statistics() const { return is_divided() ? shared_statistics_ : statistics_; }
  bool is_batch() const { return order_ && kind_ != Input::system; }

  // Of the last call that worked on the members. Empty if that failed as a whole.
  const Reports& reports() const { return reports_; }
  void forget_reports() noexcept { reports_.clear(); }
  Count member_count() const { return member_count_; }

  // Brackets a call of the API that all ranks make. What `work` throws on one rank is thrown on all.
  void collectively(const std::function<void()>& work);

  // These must be called inside collectively(), but for the release of a system's factors, which waits for no
  // other rank.
  void analyse(const Input& input) { analyse(input, options); }
  void analyse(const Input& input, const Options& chosen);
  void factor(std::optional<Values> fresh = {});  // Without fresh values, those that were given last.
  void release_factors();
  void solve(arborlu_operation operation, const arborlu_dense& b, const arborlu_dense& x, bool checked);
  Array<Prediction> predict(const arborlu_grid& shape, Count columns);
  void report_pivots(PivotArrays out);
  double condition(arborlu_operation operation);
  void bound_error(arborlu_operation operation, const arborlu_dense& b, const arborlu_dense& x,
                   double* bounds);
  Count null_space(arborlu_operation operation, const arborlu_dense& basis);
  void schur(const arborlu_dense& s);
  // With X2 the result is X, and without it G.
  void solve_interior(arborlu_operation operation, const arborlu_dense& b, const arborlu_dense* x2,
                      const arborlu_dense& result);

  void prepare_enqueue(arborlu_operation operation, Count columns);
  void enqueue_refactor(Values values);
  void enqueue_solve(arborlu_operation operation, const arborlu_dense& b, const arborlu_dense& x,
                     int refinements, arborlu_verdict* verdicts);

  // These two give one result for each member, and throw for none of them. judge() then throws the first
  // failure.
  Array<Inertia> inertias();
  Array<Determinant> determinants();
  void judge() const;

 private:
  friend class FactorCalls;

  bool is_divided() const { return members_.has_value(); }
  int threads() const {
    return options.resources.threads > 0 || !is_distributed_ ? options.resources.threads : grid_.cores;
  }
  void* stream() const { return options.resources.stream; }
  void require_analysis() const;
  // The rank's block of an array with a row for each row of A, or for each Schur unknown. It is collective.
  CallerColumns operand(const arborlu_dense& dense, const char* name, bool is_border = false) const;
  Reports solve_divided(arborlu_operation operation, const arborlu_dense& b, const arborlu_dense& x,
                        bool checked);

  void make_problem(const Input& input);
  void start_afresh();
  void keep_block();
  void forget_problem();
  void forget_analysis();

  // Collective. Calls work(the Problem, a scope of its device), with the Problem in the same state on all
  // ranks.
  struct Call {
    std::optional<arborlu_statistic> seconds{};
    arborlu_operation* operation = nullptr;  // Becomes rank 0's.
    bool needs_single = false;               // A batch is refused.
  };
  template <class Work>
  auto run(Call call, Work work);
  using AnyProblem =
      std::variant<Problem<float>*, Problem<double>*, Problem<Complex<float>>*, Problem<Complex<double>>*>;
  void visit(Call call,
             const std::function<void(AnyProblem, const DeviceScope&)>& work);  // run(), for other files.

  // Calls work(the Problem's Enqueuer, a scope of its device).
  template <class Work>
  void enqueue(Work work);

  void conclude(Reports reports);

  Count scalar_bytes_;
  PrivateCommunicator communicator_;
  Grid grid_;
  bool is_distributed_ = false;
  std::optional<Extent> local_rows_;

  Options agreed_;  // What the Problem goes by: rank 0's options, wherever the ranks must act alike.
  Statistics statistics_, shared_statistics_;
  Input::Kind kind_ = Input::system;
  std::optional<Count> order_;  // Of this rank's Problem, once an analysis has succeeded.
  Count member_count_ = 0;
  int base_ = 0;
  Count given_ = 0;  // On a grid, the entries of a system that this rank gave.
  // Of a system on a grid. The second is for arrays with a row for each Schur unknown.
  std::optional<RowBlocks> blocks_, border_blocks_;
  std::optional<MemberBlocks> members_;  // Of a batch on a grid.
  std::variant<std::optional<Problem<float>>, std::optional<Problem<double>>,
               std::optional<Problem<Complex<float>>>, std::optional<Problem<Complex<double>>>>
      problem_;
  Reports reports_;

  // Of a system on a grid.
  bool has_entered_ = false;       // The present call has reached the Problem.
  bool is_out_of_step_ = false;    // A failure stopped the ranks at different points: they must start afresh.
  bool wants_factors_ = false;     // A factorization has returned since the last release.
  bool is_loading_ = false;        // The ranks may have the values of different calls.
  std::optional<KeptBlock> kept_;  // What they start afresh from.
};

}  // namespace arborlu::detail
