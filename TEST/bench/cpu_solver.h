// The phases of one solver on the CPU. Each solver is a program of its own, with its own BLAS and OpenMP.
#pragma once

#include <map>
#include <memory>

#include "bench/problem.h"

namespace arborlu::bench {

// Each phase throws if the solver reports a failure.
class CpuSolver {
 public:
  virtual ~CpuSolver() = default;
  virtual void analyse() = 0;
  virtual void factor() = 0;  // Each call takes the values anew.
  virtual void solve(std::vector<double>& b, std::vector<double>& x) = 0;
  virtual std::map<std::string, double> details() { return {}; }
};

// `tuned` asks for the settings that a solver needs on hard matrices, where it has such.
std::unique_ptr<CpuSolver> make_cpu_solver(const Problem& a, bool tuned);

}  // namespace arborlu::bench
