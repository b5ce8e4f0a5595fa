// What a run found, and its two forms: the printed summary and the JSON report.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "arborlu_grid.h"
#include "options.h"

namespace arborlu::driver {

// Wall-clock seconds of the phases that were finished.
struct Seconds {
  std::optional<double> read, analysis, factor, refactor, solve;
};

struct Outcome {
  arborlu_status status = ARBORLU_SUCCESS;
  std::string message;
  const arborlu_solver* solver = nullptr;  // Set once the analysis has succeeded.
  arborlu_symmetry symmetry = ARBORLU_GENERAL;
  std::optional<std::int64_t> n, columns;
  std::optional<std::int64_t> rows, rank;  // Of a least-squares problem, whose n is its number of unknowns.
  std::optional<double> backward_error, forward_error;
  std::optional<std::array<std::int64_t, 3>> inertia;
  std::optional<double> log_abs_determinant, condition_estimate;
  std::array<double, 2> determinant_phase{};
  Seconds seconds;
  arborlu_grid grid{1, 1, 1};
  std::vector<arborlu_share> shares;   // Of each rank, once all is done. A dry run predicts them.
  std::vector<double> resident_bytes;  // The peak of each process, likewise. A dry run predicts it for CPUs.

  double statistic(arborlu_statistic which) const { return arborlu_get_statistic(solver, which); }
};

std::string summary(const Program& program, const Options& options, const Outcome& outcome);
std::string json_report(const Program& program, const Options& options, const Outcome& outcome);

}  // namespace arborlu::driver
