#include "queries/queries.h"

#include "comm/grid.h"
#include "queries/verify.h"

namespace arborlu::detail {
namespace {

template <class T>
class ColumnSolve {
 public:
  ColumnSolve(System<T>& system, const DeviceScope& scope, const SolveRequest& request)
      : system_(system),
        a_(system.matrix()),
        request_(request),
        rules_(Rules::of<T>(system.checks().tolerance)),
        passes_(scope, {request.b}, request.x, system.staging()),
        reports_(system.member_count()) {}

  Reports run() {
    for (MemberReport& report : reports_) report.backward_error = request_.checked ? 0 : NAN;
    if (request_.checked)
      for (const auto statistic :
           {ARBORLU_STAT_BACKWARD_ERROR, ARBORLU_STAT_NORMWISE_ERROR, ARBORLU_STAT_REFINEMENTS,
            ARBORLU_STAT_GMRES_ITERATIONS, ARBORLU_STAT_SECONDS_REFINEMENT})
        system_.statistics().set(statistic, 0);
    take_faults();
    if (system_.halo().order() == 0) return reports_;
    if (!request_.checked) system_.end_unasked_compression();
    const auto check = [&](const Pass<T>& pass) {
      if (request_.checked) find_invalid_columns(pass);
    };
    const auto work = [&](const Pass<T>& pass) { request_.checked ? solve(pass) : apply(pass); };
    passes_.run(system_.grid().ranks, most_columns, system_.pass_cost(request_.checked), std::cref(check),
                std::cref(work));
    if (!request_.checked) return std::move(reports_);
    system_.statistics().set(ARBORLU_STAT_BACKWARD_ERROR, backward_error_);
    system_.statistics().set(ARBORLU_STAT_NORMWISE_ERROR, normwise_error_);
    return std::move(reports_);
  }

 private:
  Equations<T> equations(const Pass<T>& pass) const {
    return {request_.operation, pass.inputs[0], pass.output, pass.columns};
  }

  // For a member that gets no solution.
  void refuse(Index member, const MemberReport& report) {
    if (!request_.is_batch) require_success(report);
    if (!std::isnan(reports_[member].backward_error) || !reports_[member].failed()) reports_[member] = report;
  }
  void take_faults() {
    for (Index k = 0; k < system_.member_count(); ++k)
      if (system_.members()[k].fault.failed()) refuse(k, system_.members()[k].fault);
  }
  void find_invalid_columns(const Pass<T>& pass) {
    std::vector<std::string> faults =
        find_not_finite(a_.segments(), a_.segments().map(pass.columns), pass.inputs[0], a_.halo().own(),
                        pass.first, system_.analysed().base, "B");
    for (Index k = 0; k < length(faults); ++k)
      if (!faults[k].empty()) refuse(k, {ARBORLU_INVALID_INPUT, std::move(faults[k])});
  }

  // NaN cannot be mistaken for a solution. But where X is B, a member with invalid input keeps its B.
  template <class Test>
  void blank(const Pass<T>& pass, Test is_unsolved) {
    Cells<Wide<T>> factors;
    for (Index k = 0; k < system_.member_count(); ++k) {
      const bool restored = passes_.overwrites_input() && reports_[k].status == ARBORLU_INVALID_INPUT;
      if (!restored && !is_unsolved(k)) continue;
      if (factors.empty()) factors.assign(Count{system_.member_count()} * pass.columns, 0);
      std::fill_n(factors.begin() + Count{k} * pass.columns, pass.columns, restored ? 1 : NAN);
    }
    if (!factors.empty()) a_.segments().combine(factors, pass.inputs[0], 0, pass.output, pass.columns);
  }

  void solve(const Pass<T>& pass) {
    const std::vector<Outcome> outcomes = solve_checked(system_, equations(pass));
    const auto is_unsolved = [&](Index k) {
      return outcomes[k].status == ARBORLU_INVALID_INPUT || system_.members()[k].fault.failed();
    };
    take_faults();
    if (!members_where(system_.member_count(), is_unsolved).empty()) find_invalid_columns(pass);
    for (Index k = 0; k < system_.member_count(); ++k) {
      if (is_unsolved(k)) continue;
      const double error = std::max(reports_[k].backward_error, outcomes[k].backward_error);
      if (!reports_[k].failed())
        reports_[k] = describe_outcome(outcomes[k], pass.first + system_.analysed().base, "the matrix",
                                       rules_.tolerance);
      reports_[k].backward_error = error;
      backward_error_ = std::max(backward_error_, outcomes[k].backward_error);
      normwise_error_ = std::max(normwise_error_, outcomes[k].normwise_error);
    }
    blank(pass, is_unsolved);
  }

  // A probe costs as much as a solve. So the first application of new factors, which may be their only one,
  // is judged by its own residual.
  bool passes_by_itself(const Pass<T>& pass, const MemberList& list) {
    for (const Index k : list)
      if (system_.evidence(k).applied) return false;
    for (const Index k : list) system_.evidence(k).applied = true;
    const Refinement<T> first(system_, rules_, equations(pass),
                              system_.workspace(Refinement<T>::vectors * pass.columns));
    const double level = std::sqrt(rules_.tolerance);
    return std::all_of(list.begin(), list.end(), [&](Index k) {
      const auto cells = first.errors().begin() + Count{k} * pass.columns;
      return std::all_of(cells, cells + pass.columns, [&](const Errors& e) { return e.mixed <= level; });
    });
  }

  void apply(const Pass<T>& pass) {
    const Accuracy wanted = system_.store().is_mixed() ? Accuracy::refinable : Accuracy::fair;
    const MemberList list = those_of(system_.sound_members(), [&](Index k) {
      return system_.evidence(k).accuracy < wanted && !reports_[k].failed();
    });
    const bool is_stable = system_.factored_symmetry() == Symmetry::definite && !system_.store().is_mixed();
    if (is_stable || list.empty() || pass.columns > column_group || !passes_by_itself(pass, list)) {
      if (!is_stable) verify_factors(system_, list, {.accuracy = wanted, .rank = false}, reports_);
      if (!request_.is_batch) require_success(reports_.front());
      system_.apply(request_.operation, pass.inputs[0], pass.output, pass.columns);
    }
    blank(pass, [&](Index k) { return reports_[k].failed(); });
  }

  System<T>& system_;
  DeviceMatrix<T>& a_;
  const SolveRequest& request_;
  Rules rules_;
  Passes<T> passes_;
  Reports reports_;
  double backward_error_ = 0, normwise_error_ = 0;
};

}  // namespace

MemberReport describe_outcome(const Outcome& outcome, Count first, const char* matrix, double tolerance) {
  MemberReport report{.status = outcome.status, .backward_error = outcome.backward_error};
  const Count column = first + outcome.column;
  if (outcome.status == ARBORLU_SINGULAR)
    report.message =
        fmt::format("{} is numerically singular, and column {} of B is not in its range", matrix, column);
  else if (report.failed())
    report.message = fmt::format(
        "the solution of column {} is inaccurate, and no repair is left: {}", column,
        outcome.backward_error <= tolerance
            ? "the matrix may be singular"
            : fmt::format("the backward error is {:.1e}, above {:.0e}", outcome.backward_error, tolerance));
  return report;
}

template <class T>
Reports solve_columns(System<T>& system, const DeviceScope& scope, const SolveRequest& request) {
  return ColumnSolve<T>(system, scope, request).run();
}

ARBORLU_INSTANTIATE(solve_columns);

}  // namespace arborlu::detail
