// PROGRAM CASE [tuned]: times one first solve, checks it, times refactorizations, and prints the figures as
// JSON.
#include <sys/resource.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <stdexcept>

#include "bench/cpu_solver.h"

namespace {

using namespace arborlu::bench;

template <class Work>
double seconds(Work work) {
  const auto begin = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - begin).count();
}

double peak_resident_bytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return 1024.0 * static_cast<double>(usage.ru_maxrss);
}

// Loads the solver's libraries and starts its threads.
void warm_up() {
  const Problem a = load("cd3d-20");
  std::vector<double> b = right_hand_sides(a, 1), x(b.size());
  const auto solver = make_cpu_solver(a, false);
  solver->analyse();
  solver->factor();
  solver->solve(b, x);
}

// The median of up to 15 runs, which end after a fifth of a second. A long factorization is not repeated,
// since touching fresh memory adds little to it.
double refactor_seconds(CpuSolver& solver, double first) {
  constexpr double long_seconds = 4;
  if (first > long_seconds) return first;
  std::vector<double> times;
  for (double spent = 0; spent < 0.2 && times.size() < 15; spent += times.back())
    times.push_back(seconds([&] { solver.factor(); }));
  std::ranges::sort(times);
  return times[times.size() / 2];
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 2) throw std::runtime_error("give a case, such as cd3d-64 or a .csr file");
  warm_up();
  const Problem a = load(argv[1]);
  std::vector<double> b = right_hand_sides(a, 1), x(b.size());
  const auto solver = make_cpu_solver(a, argc > 2);
  std::map<std::string, double> figures;
  figures["analysis"] = seconds([&] { solver->analyse(); });
  figures["analysis_bytes"] = peak_resident_bytes();
  figures["factor"] = seconds([&] { solver->factor(); });
  figures["solve"] = seconds([&] { solver->solve(b, x); });
  figures["error"] = std::min(backward_error(a, x, b, 1), 1.0);
  figures["resident_bytes"] = peak_resident_bytes();
  figures["refactor"] = refactor_seconds(*solver, figures["factor"]);
  figures.merge(solver->details());
  for (char separator = '{'; const auto& [name, value] : figures) {
    std::printf("%c\"%s\": %.4g", separator, name.c_str(), value);
    separator = ',';
  }
  std::puts("}");
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
