#include "factors/cases.h"

namespace arborlu::test {
namespace {

System unevenly_scaled(System a, int seed) {
  if (a.symmetry == ARBORLU_GENERAL) return scaled(a, 0.7, 0.7, seed);
  Random random(seed);
  std::vector<double> scales(a.n);
  for (double& scale : scales) scale = std::ldexp(1, random.below(5) - 2);
  for (Entry& entry : a.entries) entry.value *= scales[entry.row] * scales[entry.column];
  return a;
}

// Steps of backward Euler, which make a block triangular matrix.
System time_steps(const System& step, int steps) {
  System a = block_diagonal(step, steps);
  for (int i = step.n; i < a.n; ++i) a.add(i, i - step.n, -0.5);
  return a;
}

// Only 2 x 2 pivots can eliminate it.
System hollow(int side, arborlu_symmetry symmetry) {
  const System half = random_dominant(side, 4, 8);
  System a{2 * side, {}, symmetry};
  for (const auto& [i, j, value] : half.entries) a.add_pair(side + i, j, value);
  return a;
}

}  // namespace

std::vector<Named> factor_cases() {
  std::vector<Named> cases = regular_matrices();
  cases.insert(cases.end(), {{"blocks", time_steps(random_dominant(12, 12, 7), 6)},
                             {"dense", random_dominant(90, 90, 9)},
                             {"hollow", hollow(40, ARBORLU_HERMITIAN)},
                             {"complex hollow", hollow(41, ARBORLU_SYMMETRIC)},
                             {"undeclared", declared(positive_definite(5, 5, 5, 10), ARBORLU_HERMITIAN)},
                             {"forest", block_diagonal(convection(3, 2), 5)},
                             {"one", convection(1)}});
  int seed = 0;
  for (Named& named : cases) named.a = unevenly_scaled(named.a, ++seed);
  return cases;
}

void for_each_case(arborlu_device device, const std::function<void(Subject&)>& check) {
  for (const auto& [name, a] : factor_cases()) {
    SCOPED_TRACE(name);
    for_each_subject(device, [&, &a = a](Subject& solver) {
      ASSERT_TRUE(solver.gave(solver.load(a)));
      check(solver);
    });
  }
}

Values dense_of(const System& a) { return multiply(a, identity_values(a.n)); }

System sparse_of(const Values& dense, int n) {
  System a{n};
  for (int k = 0; k < n * n; ++k)
    if (dense[k] != 0.0) a.add(k % n, k / n, dense[k]);
  return a;
}

Values inverse_of(const System& a, arborlu_operation operation) {
  return solve_dense(a, identity_values(a.n), operation);
}

Bytes saved_bytes(const CheckedSolver& solver, arborlu_contents contents) {
  std::int64_t size = 0;
  EXPECT_TRUE(solver.gave(arborlu_save_to_memory(solver.handle(), contents, nullptr, &size)));
  Bytes bytes(size);
  EXPECT_TRUE(solver.gave(arborlu_save_to_memory(solver.handle(), contents, bytes.data(), &size)));
  EXPECT_EQ(size, std::ssize(bytes));
  return bytes;
}

arborlu_status load_bytes(const CheckedSolver& solver, const Bytes& bytes) {
  return arborlu_load_from_memory(solver.handle(), bytes.data(), std::ssize(bytes));
}

testing::AssertionResult spills(Subject& solver, const System& a) {
  solver.set(ARBORLU_OPTION_COMPRESS, ARBORLU_NEVER);
  solver.analyse(a);
  solver.set(ARBORLU_OPTION_MEMORY_LIMIT,
             static_cast<std::int64_t>(solver.statistic(ARBORLU_STAT_PREDICTED_BYTES) -
                                       solver.statistic(ARBORLU_STAT_FACTOR_BYTES) / 10));
  if (auto factored = solver.gave(solver.load(a)); !factored) return factored;
  return solver.statistic(ARBORLU_STAT_SPILLED_BYTES) > 0 ? testing::AssertionSuccess()
                                                          : testing::AssertionFailure() << "nothing spilled";
}

}  // namespace arborlu::test
