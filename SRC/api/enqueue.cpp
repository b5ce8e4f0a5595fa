// The Solver's calls that only queue their work.
#include "api/solver.h"
#include "device/stream_ordered.h"

namespace arborlu::detail {

template <class Work>
void Solver::enqueue(Work work) {
  require_analysis();
  agreed_.checks = options.checks;
  std::visit(
      [&](auto& problem) {
        auto& enqueuer = problem->enqueuer();
        const EnqueuingScope enqueuing(problem->system().device());
        work(enqueuer, DeviceScope(problem->system().device(), stream()));
      },
      problem_);
}

void Solver::enqueue_refactor(Values values) {
  enqueue([&](auto& enqueuer, const DeviceScope& scope) {
    enqueuer.refactor(scope, values.values, values.memory);
  });
}

void Solver::enqueue_solve(arborlu_operation operation, const arborlu_dense& b, const arborlu_dense& x,
                           int refinements, arborlu_verdict* verdicts) {
  constexpr int most_refinements = 30;
  if (operation < ARBORLU_NO_TRANSPOSE || operation > ARBORLU_CONJUGATE_TRANSPOSE)
    fail(ARBORLU_INVALID_INPUT, "the operation is {}, which is no arborlu_operation", +operation);
  if (refinements < 0 || refinements > most_refinements)
    fail(ARBORLU_INVALID_INPUT, "the number of refinements is {}, outside 0 to {}", refinements,
         most_refinements);
  enqueue([&](auto& enqueuer, const DeviceScope& scope) {
    enqueuer.solve(scope, operation, operand(b, "B"), operand(x, "X"), refinements, verdicts);
  });
}

}  // namespace arborlu::detail
