// The entry points of arborlu.h for batches.
#include <algorithm>
#include <cmath>

#include "capi/handle.h"

using namespace arborlu::detail;

namespace {

arborlu_status analyse(arborlu_solver* solver, int64_t count, const arborlu_matrix* matrices, bool uniform) {
  std::unique_ptr<BatchSolver> batch;
  const arborlu_status status = call_collectively(solver, [&](Solver& core) {
    solver->batch.reset();
    solver->batch_status = ARBORLU_SUCCESS;
    batch = core.analyse_batch({matrices, count, uniform});
  });
  if (status == ARBORLU_SUCCESS) solver->batch = std::move(batch);
  return status;
}

}  // namespace

void arborlu::detail::judge_members(const BatchSolver& batch) {
  const std::vector<MemberReport>& reports = batch.reports;
  const auto failed = [](const MemberReport& report) { return report.status != ARBORLU_SUCCESS; };
  const auto first = std::find_if(reports.begin(), reports.end(), failed);
  if (first == reports.end()) return;
  fail(first->status, "{} of {} members failed. Member {}: {}", std::count_if(first, reports.end(), failed),
       reports.size(), first - reports.begin() + batch.base, first->message);
}

arborlu_status arborlu_analyse_batch(arborlu_solver* solver, int64_t count, const arborlu_matrix* members) {
  return analyse(solver, count, members, false);
}

arborlu_status arborlu_analyse_uniform_batch(arborlu_solver* solver, int64_t count, const arborlu_matrix* a) {
  return analyse(solver, count, a, true);
}

arborlu_status arborlu_get_members(arborlu_solver* solver, arborlu_status* statuses,
                                   double* backward_errors) {
  return call(solver, [&](Solver& /*core*/) {
    if (!solver->batch)
      fail(ARBORLU_INVALID_INPUT, "there is no batch: the analysis of one must succeed first");
    const bool whole_failed = solver->batch_status != ARBORLU_SUCCESS;
    for (const MemberReport& report : solver->batch->reports) {
      if (statuses != nullptr) *statuses++ = whole_failed ? solver->batch_status : report.status;
      if (backward_errors != nullptr) *backward_errors++ = whole_failed ? NAN : report.backward_error;
    }
  });
}

const char* arborlu_member_message(const arborlu_solver* solver, int64_t member) {
  if (solver == nullptr || !solver->batch || member < 0 || member >= length(solver->batch->reports))
    return "there is no such member";
  return solver->batch_status != ARBORLU_SUCCESS ? "the call failed for the whole batch"
                                                 : solver->batch->reports[member].message.c_str();
}
