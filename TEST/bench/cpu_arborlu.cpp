#include <cblas.h>

#include <algorithm>

#include "base/stopwatch.h"
#include "bench/cpu_solver.h"
#include "bench/handle.h"

namespace arborlu::bench {
namespace {

double gemm_flops_per_second() {
  constexpr int n = 2000;
  std::vector<double> a(std::size_t{n} * n, 0.7), c(a);
  double best = 0;
  for (int run = 0; run < 3; ++run) {
    const detail::Stopwatch clock;
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasTrans, n, n, n, 1, a.data(), n, a.data(), n, 1, c.data(),
                n);
    best = std::max(best, 2.0 * n * n * n / clock.seconds());
  }
  return best;
}

class Ours final : public CpuSolver {
 public:
  explicit Ours(const Problem& a) : matrix_(a.on_host()), solver_(a) {
    solver_.set(ARBORLU_OPTION_DEVICE, ARBORLU_DEVICE_CPU);
  }

  void analyse() override { solver_.call(arborlu_analyse, &matrix_); }
  void factor() override { solver_.call(arborlu_factor); }
  void solve(std::vector<double>& b, std::vector<double>& x) override {
    solver_.solve(b.data(), x.data(), 1, ARBORLU_HOST_MEMORY);
  }

  std::map<std::string, double> details() override {
    return {{"flops", solver_[ARBORLU_STAT_FLOPS]},
            {"factor_bytes", solver_[ARBORLU_STAT_FACTOR_BYTES]},
            {"search", solver_[ARBORLU_STAT_SECONDS_SEARCH]},
            {"gemm_rate", gemm_flops_per_second()}};
  }

 private:
  arborlu_matrix matrix_;
  Handle solver_;
};

}  // namespace

std::unique_ptr<CpuSolver> make_cpu_solver(const Problem& a, bool /*tuned*/) {
  return std::make_unique<Ours>(a);
}

}  // namespace arborlu::bench
