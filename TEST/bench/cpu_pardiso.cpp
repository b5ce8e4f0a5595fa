// MKL PARDISO on a general matrix, with its defaults.
#if __has_include(<mkl_pardiso.h>)
#include <mkl_pardiso.h>

#include <array>
#include <stdexcept>

#include "bench/cpu_solver.h"

namespace arborlu::bench {
namespace {

class Pardiso final : public CpuSolver {
 public:
  explicit Pardiso(const Problem& a) : a_(a), type_(a.complex ? 13 : 11) {
    pardisoinit(state_.data(), &type_, settings_.data());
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

  const Problem& a_;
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
