#include <cblas.h>

#include <algorithm>
#include <stdexcept>

#include "base/stopwatch.h"
#include "bench/cpu_solver.h"

namespace arborlu::bench {
namespace {

double gemm_flops_per_second() {
  constexpr int n = 2000;
  std::vector<double> a(std::size_t{n} * n, 0.7), c(a);
  double best = 0;
  for (int run = 0; run < 3; ++run) {
    const detail::Stopwatch clock;
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasTrans, n, n, n, 1, a.data(), n, a.data(), n, 1, c.data(), n);
    best = std::max(best, 2.0 * n * n * n / clock.seconds());
  }
  return best;
}

class Ours final : public CpuSolver {
 public:
  explicit Ours(const Problem& a) : a_(a) {
    arborlu_solver* created = nullptr;
    check(arborlu_create(&created, a.complex ? ARBORLU_COMPLEX_DOUBLE : ARBORLU_DOUBLE));
    solver_.reset(created, arborlu_destroy);
    check(arborlu_set_option(created, ARBORLU_OPTION_DEVICE, ARBORLU_DEVICE_CPU));
  }

  void analyse() override {
    const arborlu_matrix matrix = a_.describe(a_.start.data(), a_.column.data(), a_.values.data(), ARBORLU_HOST_MEMORY);
    check(arborlu_analyse(solver_.get(), &matrix));
  }
  void factor() override { check(arborlu_factor(solver_.get())); }
  void solve(std::vector<double>& b, std::vector<double>& x) override {
    const arborlu_dense given{b.data(), 1, 0, ARBORLU_HOST_MEMORY}, wanted{x.data(), 1, 0, ARBORLU_HOST_MEMORY};
    check(arborlu_solve(solver_.get(), ARBORLU_NO_TRANSPOSE, &given, &wanted));
  }

  std::map<std::string, double> details() override {
    const auto statistic = [&](arborlu_statistic which) { return arborlu_get_statistic(solver_.get(), which); };
    return {{"flops", statistic(ARBORLU_STAT_FLOPS)},
            {"factor_bytes", statistic(ARBORLU_STAT_FACTOR_BYTES)},
            {"search", statistic(ARBORLU_STAT_SECONDS_SEARCH)},
            {"gemm_rate", gemm_flops_per_second()}};
  }

 private:
  void check(arborlu_status status) const {
    if (status != ARBORLU_SUCCESS) throw std::runtime_error(arborlu_message(solver_.get()));
  }

  const Problem& a_;
  std::shared_ptr<arborlu_solver> solver_;
};

}  // namespace

std::unique_ptr<CpuSolver> make_cpu_solver(const Problem& a, bool /*tuned*/) { return std::make_unique<Ours>(a); }

}  // namespace arborlu::bench
