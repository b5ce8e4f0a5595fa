// Times each phase of the ordering and symbolic factorization, and compares the flops with METIS's.
//
//   bench_ordering [--no-metis] MATRIX...
//
// A MATRIX is a matrix file, a model problem such as cd3d-100, or a NAME.csr file: 64-bit order, entries and
// a word that is not read, then 32-bit row starts and ascending columns.
#include <cmath>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include "analysis/fan_in.h"
#include "analysis/front_rows.h"
#include "analysis/reduced_tree.h"
#include "analysis/supernodes.h"
#include "analysis/symbolic.h"
#include "base/error.h"
#include "base/stopwatch.h"
#include "io/io.h"
#include "ordering/dissection.h"
#include "ordering/library_orderings.h"
#include "ordering/reduction.h"
#include "sparse/grouping.h"
#include "sparse/symmetrise.h"

namespace arborlu::detail {
namespace {

Pattern read_csr(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  const auto read = [&](auto array) {
    if (!file.read(reinterpret_cast<char*>(array.data()), bytes_of(array)))
      fail(ARBORLU_INVALID_INPUT, "{} is missing or too short", path);
    return array;
  };
  const Array<Count> header = read(Array<Count>(3));
  const Array<Index> start = read(Array<Index>(header[0] + 1));
  return {{start.begin(), start.end()}, read(Array<Index>(header[1]))};
}

Pattern pattern_of(const std::string& name) {
  if (name.ends_with(".csr")) return read_csr(name);
  const io::Stored a = std::filesystem::exists(name)
                           ? io::read_matrix(nullptr, name, ARBORLU_COMPLEX_DOUBLE, {})
                           : io::generate_matrix(name, ARBORLU_COMPLEX_DOUBLE, false);
  const auto rows =
      group_keys<Index>(a.rows, length(a.row), [&](Index e, auto emit) { emit(a.row[e], a.column[e]); });
  return pattern_from_rows(a.rows, [&](Index i, auto emit) {
    Index last = none;
    for (const Index j : rows.group(i))
      if (std::exchange(last, j) != j) emit(j);
  });
}

// Of an LU factorization without explicit zeros.
TreeCost exact_cost(const EliminationTree& tree) {
  TreeCost cost;
  for (const double below : tree.below) {
    cost.entries += 2 * below + 1;
    cost.flops += below * (2 * below + 1);
  }
  return cost;
}

template <class Phase>
auto timed(const char* name, Phase phase) {
  const Stopwatch watch;
  auto result = phase();
  fmt::print(" {} {:.4f}", name, watch.seconds());
  return result;
}

// Returns the flops of the dissection.
double time_phases(const Pattern& graph) {
  fmt::print("  seconds:");
  const Reduction reduction = timed("reduce", [&] { return reduce(graph, find_leaders(graph)); });
  const Array<Index> order = timed("dissect", [&] { return dissection_order(reduction.core()); });
  EliminationTree columns = timed("tree", [&] { return elimination_tree(reduction, order); });
  const TreeCost exact = exact_cost(columns);
  Tree tree = timed("fronts", [&] { return form_fronts(columns, gpu_costs()); });
  tree.row_list = timed("rows", [&] { return list_rows(tree, tree.start, graph, columns.position); });
  tree = timed("fan-in", [&] { return limit_fan_in(std::move(tree), graph, columns.position); });
  const OrderedTree chosen =
      timed("| default", [&] { return order_and_factor(graph, {.user_order = {}, .costs = gpu_costs()}); });
  const double entries = cost_of(tree).entries;
  fmt::print(" ({})\n  dissection: {:.3g} flops; for a GPU, {} fronts of {:.3g} entries, {:.0f}% zeros\n",
             chosen.method == ARBORLU_ORDERING_AMD ? "AMD" : "dissection", exact.flops, tree.fronts(),
             entries, 100 * (1 - exact.entries / entries));
  return exact.flops;
}

void run(std::vector<std::string> names) {
  const bool compare = std::erase(names, "--no-metis") == 0;
  if (names.empty()) fail(ARBORLU_INVALID_INPUT, "usage: bench_ordering [--no-metis] MATRIX...");
  double log_sum = 0;
  for (const std::string& name : names) {
    const Pattern graph = symmetrise(pattern_of(name));
    fmt::print("{}: {} vertices, {} threads\n", name, graph.order(), omp_get_max_threads());
    const double flops = time_phases(graph);
    if (!compare) continue;
    const Array<Index> order = timed(" METIS: seconds", [&] { return metis_order(graph); });
    const double ratio = (flops + 1) / (exact_cost(elimination_tree(graph, order)).flops + 1);
    fmt::print("; the dissection has {:.3f} of its flops\n", ratio);
    log_sum += std::log(ratio);
  }
  if (compare) fmt::print("geometric mean: {:.3f}\n", std::exp(log_sum / length(names)));
}

}  // namespace
}  // namespace arborlu::detail

int main(int argc, char** argv) {
  try {
    arborlu::detail::run({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 2;
  }
}
