// PROGRAM CASE [tuned]: times one first solve, checks it, and prints the figures as JSON.
#include <sys/resource.h>

#include <chrono>
#include <cstdio>
#include <stdexcept>

#include "bench/cpu_solver.h"

namespace {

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

}  // namespace

int main(int argc, char** argv) try {
  using namespace arborlu::bench;
  if (argc < 2) throw std::runtime_error("give a case, such as cd3d-64 or a .csr file");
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
