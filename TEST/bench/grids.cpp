// Dry runs of one model problem on several grids, with one analysis: bench_grids cd3d-200 2x4x1 1x1x8 ...
#include <algorithm>
#include <cstdio>
#include <vector>

#include "arborlu_grid.h"
#include "arborlu_io.h"

namespace {

// The mean and the most of each figure, as a row of a Markdown table.
bool predict(arborlu_solver* solver, const char* shape) {
  arborlu_grid grid{};
  char rest = 0;
  if (std::sscanf(shape, "%2dx%2dx%5d%c", &grid.rows, &grid.columns, &grid.layers, &rest) != 3) return false;
  const int ranks = grid.rows * grid.columns * grid.layers;
  std::vector<arborlu_share> shares(std::max(ranks, 1));
  std::vector<double> host(shares.size());
  if (arborlu_predict_memory(solver, ranks, &grid, 1, shares.data(), host.data()) != ARBORLU_SUCCESS)
    return false;
  std::printf("| %d | %d × %d × %d |", ranks, grid.rows, grid.columns, grid.layers);
  for (const auto field : {&arborlu_share::flops, &arborlu_share::factor_bytes, &arborlu_share::peak_bytes,
                           &arborlu_share::sent_bytes}) {
    double mean = 0, most = 0;
    for (const arborlu_share& share : shares) {
      mean += share.*field / ranks;
      most = std::max(most, share.*field);
    }
    const double unit = field == &arborlu_share::flops ? 1e12 : 1e9;
    std::printf(" %.3g / %.3g |", mean / unit, most / unit);
  }
  std::printf(" %.3g / %.3g |\n", host.front() / 1e9,
              *std::max_element(host.begin() + (ranks > 1 ? 1 : 0), host.end()) / 1e9);
  return std::fflush(stdout) == 0;
}

}  // namespace

int main(int argc, char** argv) {
  arborlu_matrix a{};
  arborlu_storage* storage = nullptr;
  arborlu_solver* solver = nullptr;
  bool good = argc > 2 &&
              arborlu_generate_matrix(argv[1], ARBORLU_DOUBLE, nullptr, &a, &storage) == ARBORLU_SUCCESS &&
              arborlu_create(&solver, ARBORLU_DOUBLE) == ARBORLU_SUCCESS &&
              arborlu_set_option(solver, ARBORLU_OPTION_DEVICE, ARBORLU_DEVICE_CPU) == ARBORLU_SUCCESS &&
              arborlu_analyse(solver, &a) == ARBORLU_SUCCESS;
  arborlu_free_storage(storage);
  if (good)
    std::puts(
        "| Ranks | Grid | Tflop | Factors, GB | Peak, GB | Sent, GB | In all, GB "
        "|\n|--:|---|--:|--:|--:|--:|--:|");
  for (int k = 2; good && k < argc; ++k) good = predict(solver, argv[k]);
  if (!good)
    std::fprintf(stderr, "usage: bench_grids FAMILY-SIZE ROWSxCOLUMNSxLAYERS...\n%s\n",
                 solver != nullptr ? arborlu_message(solver) : arborlu_io_message());
  arborlu_destroy(solver);
  return good ? 0 : 1;
}
