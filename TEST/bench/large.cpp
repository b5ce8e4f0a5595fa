// Solves a matrix of a given number of entries, such as 2.2e9, in single precision and one process:
// bench_large cpu|gpu general|triangle|banded ENTRIES. It is a chain of dense blocks, which has almost no
// fill. The second kind is symmetric. The third lacks the corners of each block, so no two rows have one
// pattern.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <memory>
#include <stdexcept>
#include <string>

#include "arborlu.h"
#include "base/scramble.h"
#include "base/stopwatch.h"
#include "sparse/grouping.h"

namespace arborlu::detail {
namespace {

constexpr Index overlap = 4;  // The unknowns at the end of a block that are coupled to as many of the next.
constexpr double largest_error = 1e-4;  // One misplaced entry would leave about 50 times as much.

// The columns of each row. The blocks have sizes that take each of the kernels for small and middling fronts.
Array<Range> lay_out(double entries, bool banded) {
  Array<Range> rows;
  for (Index block = 0; entries > 0; ++block) {
    const Index first = length(rows), size = 12 + static_cast<Index>(scramble(block) % 150);
    const Index reach = banded ? size / 2 : size;
    for (Index k = 0; k < size; ++k) {
      const Index begin = k < overlap ? -overlap : std::max(k - reach, 0);
      const Index end = k >= size - overlap ? size + overlap : std::min(k + reach + 1, size);
      rows.push_back({first + begin, first + end});
      entries -= end - begin;
    }
  }
  for (Range& row : rows) row = {std::max(row.begin, 0), std::min(row.end, length(rows))};
  return rows;
}

float value_of(Count i, Count j, bool symmetric) {
  if (i == j) return 200;
  if (symmetric && i < j) std::swap(i, j);
  return static_cast<float>(scramble(i << 32 | j) >> 40) * 0x1p-23F - 1;
}

double known_x(Index i) { return 1 + (i % 17) / 16.0; }

// Row starts above 2^31 need 64 bits, and then so do the columns.
struct Chain {
  Array<Count> start, columns;
  Array<float> values, b;

  Chain(const Array<Range>& rows, bool triangle)
      : start(offsets_of(length(rows),
                         [&](Index i) { return (triangle ? i + 1 : rows[i].end) - rows[i].begin; })),
        columns(start.back()),
        values(start.back()),
        b(rows.size()) {
    parallel_for(length(rows), row_grain, [&](Index i) {
      double sum = 0;
      for (Index j = rows[i].begin; j < rows[i].end; ++j) {
        const float value = value_of(i, j, triangle);
        sum += value * known_x(j);
        if (triangle && j > i) continue;
        columns[start[i] + j - rows[i].begin] = j;
        values[start[i] + j - rows[i].begin] = value;
      }
      b[i] = static_cast<float>(sum);
    });
  }
};

void run(arborlu_device device, const std::string& kind, double entries) {
  const bool triangle = kind == "triangle";
  arborlu_solver* solver = nullptr;
  if (arborlu_create(&solver, ARBORLU_FLOAT) != ARBORLU_SUCCESS) throw std::bad_alloc();
  const std::shared_ptr<arborlu_solver> owner(solver, arborlu_destroy);
  Stopwatch watch;
  const auto step = [&](const char* name, arborlu_status status) {
    if (status != ARBORLU_SUCCESS)
      throw std::runtime_error(fmt::format("{}: {}", name, arborlu_message(solver)));
    fmt::print("{:<24}{:8.2f} s\n", name, std::exchange(watch, {}).seconds());
    std::fflush(stdout);
  };
  Chain chain(lay_out(entries, kind == "banded"), triangle);
  step("generation", arborlu_set_option(solver, ARBORLU_OPTION_DEVICE, device));
  const arborlu_matrix a{std::ssize(chain.b),
                         chain.start.back(),
                         chain.start.data(),
                         chain.columns.data(),
                         chain.values.data(),
                         ARBORLU_CSR,
                         ARBORLU_INT64,
                         0,
                         triangle ? ARBORLU_SYMMETRIC : ARBORLU_GENERAL,
                         ARBORLU_HOST_MEMORY};
  step("analysis", arborlu_analyse(solver, &a));
  chain.columns = Array<Count>();
  step("factorization", arborlu_factor(solver));

  Array<float> x(a.n);
  const arborlu_dense given{chain.b.data(), 1, 0, ARBORLU_HOST_MEMORY},
      wanted{x.data(), 1, 0, ARBORLU_HOST_MEMORY};
  const auto solve = [&](const char* name, auto function, double scale) {
    step(name, function(solver, ARBORLU_NO_TRANSPOSE, &given, &wanted));
    double error = 0;
    for (Index i = 0; i < a.n; ++i)
      if (const double own = std::abs(scale * x[i] - known_x(i)); !(own <= error))
        error = std::isnan(own) ? INFINITY : own;
    fmt::print("  largest error in x {:.1e}\n", error);
    if (error > largest_error) throw std::runtime_error("the solution is wrong");
  };
  solve("checked solve", arborlu_solve, 1);
  parallel_for(a.entries, light_grain, [&](Count e) { chain.values[e] *= 2; });
  step("refactorization of 2 A", arborlu_refactor(solver, a.values, ARBORLU_HOST_MEMORY));
  solve("the factors alone", arborlu_apply_factors, 2);
  const auto figure = [&](arborlu_statistic which) { return arborlu_get_statistic(solver, which); };
  fmt::print("n = {}, {:.0f} entries, {:.0f} in the factors, backward error {:.1e}, peak {:.1f} GB\n", a.n,
             figure(ARBORLU_STAT_ENTRIES), figure(ARBORLU_STAT_FACTOR_ENTRIES),
             figure(ARBORLU_STAT_BACKWARD_ERROR), figure(ARBORLU_STAT_PEAK_BYTES) / 1e9);
}

}  // namespace
}  // namespace arborlu::detail

int main(int argc, char** argv) {
  try {
    if (argc != 4) throw std::runtime_error("usage: bench_large cpu|gpu general|triangle|banded ENTRIES");
    arborlu::detail::run(std::string(argv[1]) == "gpu" ? ARBORLU_DEVICE_GPU : ARBORLU_DEVICE_CPU, argv[2],
                         std::stod(argv[3]));
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
