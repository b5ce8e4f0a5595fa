// Solves a small saddle-point system from the triplets of its lower triangle, and prints its inertia.
#include <arborlu.hpp>
#include <iostream>
#include <vector>

int main() try {
  //     [ 2 0 1 ]       [ 5 ]       [ 1 ]
  // A = [ 0 3 1 ],  b = [ 9 ],  x = [ 2 ]
  //     [ 1 1 0 ]       [ 3 ]       [ 3 ]
  const std::vector<int> rows{0, 1, 2, 2}, columns{0, 1, 0, 1};
  const std::vector<double> values{2, 3, 1, 1}, b{5, 9, 3};
  arborlu::Matrix<double> a(ARBORLU_TRIPLETS, 3, 4, rows.data(), columns.data(), values.data());
  a.symmetry = ARBORLU_SYMMETRIC;

  arborlu::Solver<double> solver;
  solver.analyse(a);
  solver.factor();
  const std::vector<double> x = solver.solve(b);
  const auto [positive, negative, zero] = solver.inertia();
  std::cout << "x = " << x[0] << ' ' << x[1] << ' ' << x[2] << '\n'
            << "inertia = " << positive << ' ' << negative << ' ' << zero << '\n';
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
