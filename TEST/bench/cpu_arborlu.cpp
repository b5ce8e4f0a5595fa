#include <algorithm>

#include "base/stopwatch.h"
#include "bench/cpu_solver.h"
#include "bench/handle.h"

extern "C" void dgemm_(const char* a_transpose, const char* b_transpose, const int* m, const int* n,
                       const int* k, const double* alpha, const double* a, const int* a_ld, const double* b,
                       const int* b_ld, const double* beta, double* c, const int* c_ld, std::size_t,
                       std::size_t);

namespace arborlu::bench {
namespace {

double gemm_flops_per_second() {
  constexpr int n = 2000;
  constexpr double one = 1;
  std::vector<double> a(std::size_t{n} * n, 0.7), c(a);
  double best = 0;
  for (int run = 0; run < 3; ++run) {
    const detail::Stopwatch clock;
    dgemm_("N", "T", &n, &n, &n, &one, a.data(), &n, a.data(), &n, &one, c.data(), &n, 1, 1);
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
  void factor() override { solver_.call(arborlu_refactor, matrix_.values, ARBORLU_HOST_MEMORY); }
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
