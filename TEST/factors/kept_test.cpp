// The files in kept/ were saved in the format that ends their names, and every release must open them. Never
// write them again: add a file for a new format.
#include "factors/cases.h"

namespace arborlu::test {
namespace {

System matrix_of(const CheckedSolver& solver, arborlu_scalar scalar) {
  arborlu_matrix a{};
  EXPECT_TRUE(solver.gave(arborlu_get_matrix(solver.handle(), &a)));
  const auto* bytes = static_cast<const std::byte*>(a.values);
  const Values values = unpack({bytes, bytes + a.entries * size_of(scalar)}, scalar);
  System system{static_cast<int>(a.n)};
  for (std::int64_t k = 0; k < a.entries; ++k)
    system.add(static_cast<const int*>(a.rows)[k] - a.base, static_cast<const int*>(a.columns)[k] - a.base,
               values[k]);
  return system;
}

// With no repair and no refinement, only the saved factors themselves can give the solution.
TEST(KeptFiles, OpenAndSolve) {
  for (const auto& [name, scalar] : {std::pair("blocks-1", ARBORLU_DOUBLE),
                                     {"singletons-1", ARBORLU_COMPLEX_FLOAT},
                                     {"pairs-1", ARBORLU_COMPLEX_DOUBLE},
                                     {"mixed-1", ARBORLU_DOUBLE},
                                     {"batch-1", ARBORLU_FLOAT},
                                     {"tiles-2", ARBORLU_DOUBLE},
                                     {"pairs-2", ARBORLU_COMPLEX_FLOAT}}) {
    SCOPED_TRACE(name);
    const CheckedSolver solver(scalar, ARBORLU_DEVICE_CPU);
    solver.set(ARBORLU_OPTION_REPAIR_LIMIT, 0);
    ASSERT_TRUE(solver.gave(
        arborlu_load(solver.handle(), (std::string(KEPT_FILES "/") + name + ".arborlu").c_str())));
    const System a = matrix_of(solver, scalar);
    const bool is_compressed = std::string_view(name).ends_with("-2");
    ASSERT_EQ(a.n, name == std::string("pairs-2") ? 48 : 24);
    EXPECT_EQ(solver.statistic(ARBORLU_STAT_LARGEST_RANK) > 0, is_compressed);
    const Values b = rounded(random_values(a.n, 1), scalar);
    Bytes x = pack(b, scalar);
    const arborlu_dense both{x.data(), 1, 0, ARBORLU_HOST_MEMORY};
    ASSERT_TRUE(solver.gave(arborlu_apply_factors(solver.handle(), ARBORLU_NO_TRANSPOSE, &both, &both)));
    EXPECT_LT(relative_difference(unpack(x, scalar), solve_dense(a, b, ARBORLU_NO_TRANSPOSE)), 1e-4);
    EXPECT_EQ(solver.statistic(ARBORLU_STAT_SEARCHES), 0);
  }
}

}  // namespace
}  // namespace arborlu::test
