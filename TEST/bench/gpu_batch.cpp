// Times a uniform batch on a GPU, with all data on the device, and checks its answer.
#include <fmt/core.h>

#include <stdexcept>

#include "bench/gpu_case.h"
#include "bench/handle.h"

namespace arborlu::bench {
namespace {

constexpr int runs = 9;

// Block diagonal. Each member has a diagonal up to a tenth larger than the first's.
Problem replicate(const Problem& a, int count) {
  Problem whole{a.name, a.n * count, a.complex, a.symmetry, {0}, {}, {}};
  for (int k = 0; k < count; ++k)
    for (int i = 0; i < a.n; ++i) {
      for (int e = a.start[i]; e < a.start[i + 1]; ++e) {
        whole.column.push_back(a.column[e] + k * a.n);
        for (int part = 0; part < a.doubles(); ++part)
          whole.values.push_back(a.values[e * a.doubles() + part] *
                                 (a.column[e] == i ? 1 + 0.1 * k / count : 1));
      }
      whole.start.push_back(static_cast<int>(whole.column.size()));
    }
  return whole;
}

void measure(const Problem& first, int count) {
  const GpuCase data(replicate(first, count));
  const Handle solver(first);
  arborlu_matrix a = data.matrix();
  a.n = first.n;
  a.entries = first.entries();
  const double analysis = median_ms(3, [&] { solver.call(arborlu_analyse_uniform_batch, count, &a); });
  const double factor = median_ms(1, [&] { solver.call(arborlu_factor); });
  const double refactor =
      median_ms(runs, [&] { solver.call(arborlu_refactor, a.values, ARBORLU_DEVICE_MEMORY); });
  const double solve =
      median_ms(runs, [&] { solver.solve(data.b.get(), data.x.get(), 1, ARBORLU_DEVICE_MEMORY); });
  const double error = data.take_error(1);
  fmt::print(
      "{} x {}: analysis {:.1f}, factor {:.1f}, refactor {:.2f}, checked solve {:.2f} ms; {:.2f} GB; error "
      "{:.0e}\n",
      count, first.name, analysis, factor, refactor, solve, solver[ARBORLU_STAT_PEAK_BYTES] / 1e9, error);
  if (!(error <= 1e-12)) throw std::runtime_error("the backward error is above 1e-12");
}

}  // namespace
}  // namespace arborlu::bench

int main(int argc, char** argv) try {
  if (argc != 3) throw std::runtime_error("usage: bench_gpu_batch FAMILY-SIZE COUNT");
  arborlu::bench::measure(arborlu::bench::load(argv[1]), std::stoi(argv[2]));
} catch (const std::exception& error) {
  std::fprintf(stderr, "bench_gpu_batch: %s\n", error.what());
  return 1;
}
