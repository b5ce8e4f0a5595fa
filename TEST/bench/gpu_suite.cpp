// The GPU benchmark. docs/performance.md has its method.
#include <cuda_runtime_api.h>
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <cmath>

#include "bench/gpu_case.h"
#include "bench/handle.h"
#include "bench/timeline.h"

namespace arborlu::bench {
namespace {

constexpr double most_spread = 1000;  // Between the errors of bare solves for different right-hand sides.

struct Settings {
  std::vector<std::string> cases{"cd3d-100", "tet-120000", "helm3d-80",       "stokes3d-40", "cd2d-2000",
                                 "cd3d-40",  "cd2d-400",   "circuit-1000000", "kkt-200000"};
  bool mixed = false, cudss = false, profile = false, levels = false;
  std::string trace;
  double memory_share = 1;
  double gemm_tflops = 59, copy_tbps = 3;  // An H100's.
};

class Run : public Handle {
 public:
  explicit Run(const GpuCase& data) : Handle(data.problem), data_(data) {}

  void analyse() const {
    const arborlu_matrix matrix = data_.matrix();
    call(arborlu_analyse, &matrix);
  }
  void factor() const { call(arborlu_factor); }
  void refactor() const { call(arborlu_refactor, data_.values.get(), ARBORLU_DEVICE_MEMORY); }
  void solve(int columns, bool checked) const {
    Handle::solve(data_.b.get(), data_.x.get(), columns, ARBORLU_DEVICE_MEMORY, checked);
  }

 private:
  const GpuCase& data_;
};

void profile(const Run& run, const Settings& settings) {
  fmt::print(
      "  {:.0f} fronts, the largest {:.0f}; {:.0f} levels; {:.4g} entries in {:.4g} bytes; {:.0f} delayed; "
      "scaling {:.0f}, "
      "ordering {:.0f}, planning {:.0f} ms\n",
      run[ARBORLU_STAT_FRONTS], run[ARBORLU_STAT_LARGEST_FRONT], run[ARBORLU_STAT_LEVELS],
      run[ARBORLU_STAT_FACTOR_ENTRIES], run[ARBORLU_STAT_FACTOR_BYTES], run[ARBORLU_STAT_DELAYED_PIVOTS],
      1e3 * run[ARBORLU_STAT_SECONDS_SCALING], 1e3 * run[ARBORLU_STAT_SECONDS_ORDERING],
      1e3 * run[ARBORLU_STAT_SECONDS_PLANNING]);
  print_timeline(
      "refactor", [&] { run.refactor(); }, settings.trace);
  print_timeline(
      "solve", [&] { run.solve(1, true); }, settings.trace);
  run.solve(0, false);
  print_timeline(
      "64 columns", [&] { run.solve(many_columns, false); }, settings.trace);
  if (run[ARBORLU_STAT_SEARCHES] > 0) {
    run.analyse();
    print_timeline(
        "search", [&] { run.factor(); }, settings.trace);
  }
  if (!settings.levels) return;
  run.call(arborlu_release_factors);  // A first factorization is launched level by level, and later ones as
                                      // one graph.
  print_timeline(
      "factor", [&] { run.factor(); }, "", true);
}

Figures measure(const GpuCase& data, const Settings& settings) {
  const double free_before = free_bytes();
  const Run run(data);
  Figures f;
  run.set(ARBORLU_OPTION_MIXED, settings.mixed ? 1 : 0);
  f.analysis = median_ms(1, [&] { run.analyse(); });
  std::vector<double> uncapped;
  if (settings.memory_share < 1) {
    run.factor();
    run.solve(1, true);
    uncapped = data.solution(1);
    run.set(ARBORLU_OPTION_COMPRESS, ARBORLU_NEVER);
    run.set(ARBORLU_OPTION_MEMORY_LIMIT, settings.memory_share * run[ARBORLU_STAT_PEAK_BYTES]);
    run.analyse();
  }
  f.first_factor = median_ms(1, [&] { run.factor(); });
  f.first_solve = median_ms(1, [&] { run.solve(1, true); });
  f.held_bytes = free_before - free_bytes();
  f.search = 1e3 * run[ARBORLU_STAT_SECONDS_SEARCH];
  f.refactor = median_ms(f.first_factor > 500 ? 3 : 7, [&] { run.refactor(); });
  const int solves = f.first_solve > 100 ? 3 : 9;
  f.checked_solve = median_ms(solves, [&] { run.solve(1, true); });
  if (!uncapped.empty() && data.solution(1) != uncapped)
    throw std::runtime_error("the limit changed the solution");
  f.error = data.take_error(1);
  f.refinements = run[ARBORLU_STAT_REFINEMENTS];
  f.peak_bytes = run[ARBORLU_STAT_PEAK_BYTES];
  f.solve = median_ms(solves, [&] { run.solve(1, false); });
  f.bare_error = data.take_error(1);
  f.many_solves = median_ms(f.solve > 50 ? 1 : 5, [&] { run.solve(many_columns, false); });
  const double many_error = data.take_error(many_columns);
  if (!(many_error <= std::max(1e-12, most_spread * f.bare_error)))
    throw std::runtime_error("a bare solve is far less accurate for many columns than for one");
  f.bare_error = std::max(f.bare_error, many_error);
  f.flops = run[ARBORLU_STAT_FLOPS];
  f.factor_bytes = run[ARBORLU_STAT_FACTOR_BYTES];
  if (settings.profile) profile(run, settings);
  return f;
}

void print_row(const std::string& name, const Figures& f, const Settings& settings) {
  fmt::print("{:<22}{:9.0f}{:8.1f}{:7.0f}{:9.2f}{:8.3f}{:8.3f}{:3.0f}{:8.2f}{:8.3f}{:8.3f}{:8.0e}{:8.0e}",
             name, f.analysis, f.first_factor, f.search, f.refactor, f.solve, f.checked_solve, f.refinements,
             f.many_solves, f.held_bytes / 1e9, f.peak_bytes / 1e9, f.error, f.bare_error);
  if (f.flops > 0)
    fmt::print("{:8.1f}{:6.0f}%{:6.0f}%", f.flops / f.refactor / 1e9,
               f.flops / f.refactor / 1e7 / settings.gemm_tflops,
               f.factor_bytes / f.solve / 1e7 / settings.copy_tbps);
  fmt::print("\n");
  std::fflush(stdout);
}

using Ratios = std::array<double, 7>;

Ratios compare(const Figures& ours, const Figures& peer) {
  const auto whole = [](const Figures& f) { return f.analysis + f.first_factor + f.first_solve; };
  return {peer.analysis / ours.analysis,    whole(peer) / whole(ours),
          peer.refactor / ours.refactor,    peer.solve / ours.solve,
          peer.solve / ours.checked_solve,  peer.many_solves / ours.many_solves,
          ours.held_bytes / peer.held_bytes};
}

void print_ratios(const char* title, const Ratios& r) {
  fmt::print(
      "{:<22}analysis {:.1f}x, whole first solve {:.1f}x, refactor {:.2f}x, solve {:.2f}x, checked {:.2f}x, "
      "64 columns {:.1f}x, in {:.2f} of its memory\n",
      title, r[0], r[1], r[2], r[3], r[4], r[5], r[6]);
}

// CUDA loads each kernel at its first use. Only the last case has a front that is wide enough for cuBLAS and
// cuSOLVER.
void warm_up(const Settings& settings) {
  for (const char* name : {"cd3d-60", "helm3d-56", "spd3d-64:spd", "stokes3d-12", "kkt-2000:symmetric"}) {
    const GpuCase data(load(name));
    Settings plain;
    plain.mixed = settings.mixed;
    measure(data, plain);
    if (settings.cudss) measure_cudss(data);
  }
  const GpuCase wide(load("cd3d-100"), 1);
  const Run run(wide);
  run.set(ARBORLU_OPTION_MIXED, settings.mixed ? 1 : 0);
  run.analyse();
  run.factor();
}

int run_suite(const Settings& settings) {
  cudaDeviceProp card{};
  if (cudaGetDeviceProperties(&card, 0) != cudaSuccess) throw std::runtime_error("there is no GPU");
  if (settings.profile) prepare_timeline();
  warm_up(settings);
  fmt::print(
      "{}; times in ms\n{:<22}{:>9}{:>8}{:>7}{:>9}{:>8}{:>8}{:>3}{:>8}{:>8}{:>8}{:>8}{:>8}{:>8}{:>7}{:>7}\n",
      card.name, "case", "analysis", "factor", "search", "refactor", "solve", "checked", "IR", "64 col",
      "held GB", "peak GB", "error", "bare", "TFLOP/s", "GEMM", "copy");
  Ratios mean;
  mean.fill(1);
  bool right = true;
  for (const std::string& name : settings.cases) {
    const GpuCase data(load(name));
    const Figures ours = measure(data, settings);
    print_row(data.problem.name, ours, settings);
    right = right && ours.error <= 1e-12;
    if (!settings.cudss) continue;
    const Figures peer = measure_cudss(data);
    print_row("  cuDSS", peer, settings);
    const Ratios ratios = compare(ours, peer);
    print_ratios("  faster by", ratios);
    for (std::size_t k = 0; k < mean.size(); ++k)
      mean[k] *= std::pow(ratios[k], 1.0 / static_cast<double>(settings.cases.size()));
  }
  if (settings.cudss) print_ratios("geometric mean", mean);
  if (!right) throw std::runtime_error("a checked solve has a backward error above 1e-12");
  return 0;
}

}  // namespace
}  // namespace arborlu::bench

int main(int argc, char** argv) try {
  arborlu::bench::Settings settings;
  CLI::App app("Times ArborLU on a GPU, with all data on the device, and checks every answer.");
  app.add_option("cases", settings.cases,
                 "FAMILY-SIZE or FILE.csr, with :symmetric or :spd to declare it so");
  app.add_flag("--cudss", settings.cudss, "Run cuDSS beside it");
  app.add_flag("--mixed", settings.mixed, "Use mixed precision");
  app.add_flag("--profile", settings.profile, "Break the time down by class of kernel");
  app.add_flag("--levels", settings.levels, "And by level")->needs("--profile");
  app.add_option("--trace", settings.trace, "And list every kernel in this file")->needs("--profile");
  app.add_option("--memory-share", settings.memory_share,
                 "Limit GPU memory to this share of its peak, and check that no bit changes");
  app.add_option("--gemm-tflops", settings.gemm_tflops, "The card's DGEMM rate")->capture_default_str();
  app.add_option("--copy-tbps", settings.copy_tbps, "The card's memory bandwidth")->capture_default_str();
  CLI11_PARSE(app, argc, argv);
  return arborlu::bench::run_suite(settings);
} catch (const std::exception& error) {
  std::fprintf(stderr, "bench_gpu: %s\n", error.what());
  return 1;
}
