// MKL PARDISO with its defaults, but for its threaded ordering.
#if __has_include(<mkl_pardiso.h>)
#include <mkl_pardiso.h>

#include <algorithm>
#include <array>
#include <stdexcept>

#include "bench/cpu_solver.h"

namespace arborlu::bench {
namespace {

// PARDISO takes a symmetric matrix as its upper triangle, with every diagonal entry stored.
Problem upper_triangle(const Problem& a) {
  Problem upper{a.name, a.n, a.complex, a.symmetry, {0}, {}, {}};
  const int doubles = a.doubles();
  for (int i = 0; i < a.n; ++i) {
    const auto diagonal = std::ssize(upper.values);
    upper.column.push_back(i);
    upper.values.resize(diagonal + doubles);
    for (std::int64_t e = a.start[i]; e < a.start[i + 1]; ++e) {
      const auto value = a.values.begin() + e * doubles;
      if (a.column[e] == i) std::copy_n(value, doubles, upper.values.begin() + diagonal);
      if (a.column[e] <= i) continue;
      upper.column.push_back(a.column[e]);
      upper.values.insert(upper.values.end(), value, value + doubles);
    }
    upper.start.push_back(static_cast<int>(upper.column.size()));
  }
  return upper;
}

int type_of(const Problem& a) {
  if (a.symmetry == ARBORLU_GENERAL) return a.complex ? 13 : 11;
  if (a.symmetry == ARBORLU_POSITIVE_DEFINITE) return a.complex ? 4 : 2;
  return a.complex ? 6 : -2;
}

class Pardiso final : public CpuSolver {
 public:
  explicit Pardiso(const Problem& a)
      : a_(a.symmetry == ARBORLU_GENERAL ? a : upper_triangle(a)), type_(type_of(a)) {
    pardisoinit(state_.data(), &type_, settings_.data());
    settings_[1] = 3;   // The threaded ordering.
    settings_[34] = 1;  // Indices from 0.
  }

  void analyse() override { run(11, nullptr, nullptr); }
  void factor() override { run(22, nullptr, nullptr); }
  void solve(std::vector<double>& b, std::vector<double>& x) override { run(33, b.data(), x.data()); }

 private:
  void run(int phase, double* b, double* x) {
    const int one = 1, quiet = 0;
    int error = 0;
    pardiso(state_.data(), &one, &one, &type_, &phase, &a_.n, a_.values.data(), a_.start.data(),
            a_.column.data(), nullptr, &one, settings_.data(), &quiet, b, x, &error);
    if (error != 0) throw std::runtime_error("PARDISO failed with " + std::to_string(error));
  }

  Problem a_;
  int type_;
  std::array<void*, 64> state_{};
  std::array<int, 64> settings_{};
};

}  // namespace

std::unique_ptr<CpuSolver> make_cpu_solver(const Problem& a, bool /*tuned*/) {
  return std::make_unique<Pardiso>(a);
}

}  // namespace arborlu::bench
#endif
