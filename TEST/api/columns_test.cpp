// The factors applied bare to several columns, since refinement would hide a fault in their sweeps.
#include "support/checked_solver.h"
#include "support/generators.h"

namespace arborlu::test {
namespace {

ARBORLU_ON_EACH_DEVICE(SeveralColumns);

// One front, with 2 x 2 pivots that begin at even and at odd rows.
System dense_with_pairs(int n, arborlu_symmetry symmetry) {
  Random random(1);
  System a{.n = n, .symmetry = symmetry};
  for (int i = 0; i < n; ++i) {
    a.add(i, i, i % 3 == 2 ? 1 : 0);
    for (int j = 0; j < i; ++j) a.add_pair(i, j, random.value() / (i % 3 == 1 && j == i - 1 ? 1.0 : 8.0 * n));
  }
  return a;
}

// Fronts of many pivots, of many children and in long chains, and a block triangular form.
std::vector<System> shapes() {
  return {convection(12, 11, 9),
          positive_definite(20, 20, 2, 1),
          dense_with_pairs(200, ARBORLU_SYMMETRIC),
          dense_with_pairs(200, ARBORLU_HERMITIAN),
          saddle_point(150, 90, 1, ARBORLU_HERMITIAN),
          arrow(400, 20),
          laplacian(300, 1, 1, 1),
          random_dominant(400, 2, 1)};
}

Values apply_factors(const CheckedSolver& solver, arborlu_scalar scalar, const Values& b,
                     arborlu_operation operation) {
  Bytes x = pack(b, scalar);
  const arborlu_dense both{x.data(), std::ssize(b) / solver.matrix().n, 0, ARBORLU_HOST_MEMORY};
  EXPECT_TRUE(solver.gave(arborlu_apply_factors(solver.handle(), operation, &both, &both)));
  return unpack(x, scalar);
}

TEST_P(SeveralColumns, EachWidthFindsTheSolutionOnEachShapeOfTree) {
  int turn = 0;
  for (const System& a : shapes())
    for (const arborlu_scalar scalar : all_scalars) {
      CheckedSolver solver = make_solver(scalar);
      ASSERT_TRUE(solver.loads_and_solves(a));
      for (const int columns : {1, 3, 20, 45, 64}) {
        const arborlu_operation operation = all_operations[turn++ % all_operations.size()];
        const Values x = rounded(random_values(static_cast<std::size_t>(a.n) * columns, turn), scalar);
        const Values found =
            apply_factors(solver, scalar, multiply(solver.matrix(), x, operation), operation);
        EXPECT_LT(relative_difference(found, x), is_single_scalar(scalar) ? 1e-3 : 1e-11)
            << "order " << a.n << ", scalar " << scalar << ", " << columns << " columns";
      }
    }
}

TEST_P(SeveralColumns, ANaNStaysInItsColumn) {
  constexpr int columns = 19, spoilt = 6;
  for (const System& a : shapes()) {
    CheckedSolver solver = make_solver();
    ASSERT_TRUE(solver.loads_and_solves(a));
    Values b = solver.right_hand_side(columns);
    const Values clean = apply_factors(solver, ARBORLU_DOUBLE, b, ARBORLU_NO_TRANSPOSE);
    std::fill_n(b.begin() + std::ptrdiff_t{spoilt} * a.n, a.n, NAN);
    Values x = apply_factors(solver, ARBORLU_DOUBLE, b, ARBORLU_NO_TRANSPOSE);
    std::copy_n(clean.begin() + std::ptrdiff_t{spoilt} * a.n, a.n, x.begin() + std::ptrdiff_t{spoilt} * a.n);
    EXPECT_TRUE(x == clean) << "order " << a.n;
  }
}

}  // namespace
}  // namespace arborlu::test
