// One problem with its data on the GPU, and what a solver makes of it.
#pragma once

#include <functional>
#include <memory>

#include "bench/problem.h"

namespace arborlu::bench {

constexpr int many_columns = 64;

class GpuCase {
 public:
  explicit GpuCase(Problem given, int columns = many_columns);

  arborlu_matrix matrix() const;

  std::vector<double> solution(int columns) const;

  // Of the first columns of x, which is then overwritten with NaN.
  double take_error(int columns) const;

  Problem problem;
  std::shared_ptr<void> start, column, values, b, x;

 private:
  std::vector<double> host_b_;
};

// Times are in milliseconds. A solver leaves 0 where it has nothing to say.
struct Figures {
  double analysis = 0, first_factor = 0, search = 0, refactor = 0;
  double first_solve = 0, solve = 0, checked_solve = 0, many_solves = 0;
  double error = 0, bare_error = 0, refinements = 0;
  double flops = 0, factor_bytes = 0, peak_bytes = 0;
  double held_bytes = 0;  // The fall of free_bytes() from before the analysis to after the first solve.
};

// What the driver has free on the GPU.
double free_bytes();

// Wall time with the GPU idle before and after.
double median_ms(int runs, const std::function<void()>& work);

Figures measure_cudss(const GpuCase& data);

}  // namespace arborlu::bench
