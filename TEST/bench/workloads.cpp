// bench_workloads [KKT CASE]: small systems and interior-point steps, on a machine with a GPU.
#include <fmt/core.h>

#include <array>
#include <random>

#include "bench/gpu_case.h"
#include "bench/handle.h"

namespace arborlu::bench {
namespace {

void require_right(double error) {
  if (!(error <= 1e-12)) throw std::runtime_error(fmt::format("a backward error is {:.1e}", error));
}

// The diagonal of [D B^T; B 0] goes from 1 to 10^-10 .. 10^10, with `noise` decades drawn afresh at each
// step. B has full rank, so the inertia is the count of D's entries, then that of B's rows.
void interior_point(Problem a, double noise) {
  constexpr int steps = 30;
  std::minstd_rand random(3);
  std::uniform_real_distribution<double> uniform(-1, 1);
  std::vector<std::pair<int, double>> exponents;
  for (int i = 0; i < a.n; ++i)
    for (int p = a.start[i]; p < a.start[i + 1]; ++p)
      if (a.column[p] == i) exponents.emplace_back(p, 10 * uniform(random));
  const auto positive = static_cast<std::int64_t>(exponents.size());
  const Handle solver(a);
  double analysis = 0, total = 0;
  int searching_steps = 0;
  for (int step = 0; step < steps; ++step) {
    for (const auto& [p, exponent] : exponents)
      a.values[p] = std::pow(10, exponent * step / (steps - 1) + noise * uniform(random));
    const GpuCase data(a, 1);
    const arborlu_matrix matrix = data.matrix();
    if (step == 0) analysis = median_ms(1, [&] { solver.call(arborlu_analyse, &matrix); });
    const double searches = solver[ARBORLU_STAT_SEARCHES];
    std::array<std::int64_t, 3> inertia{};
    total += median_ms(1, [&] {
      solver.call(arborlu_refactor, matrix.values, matrix.memory);
      solver.call(arborlu_get_inertia, inertia.data());
      solver.solve(data.b.get(), data.x.get(), 1, matrix.memory);
    });
    require_right(data.take_error(1));
    if (inertia != std::array<std::int64_t, 3>{positive, a.n - positive, 0})
      throw std::runtime_error(
          fmt::format("step {} has the inertia {}, {}, {}", step, inertia[0], inertia[1], inertia[2]));
    searching_steps += solver[ARBORLU_STAT_SEARCHES] > searches ? 1 : 0;
  }
  fmt::print(
      "{} steps on {} with {} decades of noise: analysis {:.0f} ms, steps {:.0f} ms, {} of them searched\n",
      steps, a.name, noise, analysis, total, searching_steps);
}

void small_system(const std::string& name) {
  const Problem a = load(name);
  std::vector<double> b = right_hand_sides(a, 1), x(b.size());
  const arborlu_matrix matrix = a.on_host();
  const double time = median_ms(21, [&] {
    const Handle solver(a);
    solver.call(arborlu_analyse, &matrix);
    solver.call(arborlu_factor);
    solver.solve(b.data(), x.data(), 1, matrix.memory);
  });
  require_right(backward_error(a, x, b, 1));
  fmt::print("{} ({} rows) from create to destroy: {:.2f} ms\n", name, a.n, time);
}

}  // namespace
}  // namespace arborlu::bench

int main(int argc, char** argv) try {
  using namespace arborlu::bench;
  for (const char* name : {"cd2d-32", "cd3d-10", "circuit-1000", "kkt-250"}) small_system(name);
  const Problem kkt = load((argc > 1 ? argv[1] : std::string("kkt-200000")) + ":symmetric");
  for (const double noise : {0, 2}) interior_point(kkt, noise);
} catch (const std::exception& error) {
  std::fprintf(stderr, "bench_workloads: %s\n", error.what());
  return 1;
}
