// The command line.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "arborlu_io.h"
#include "driver.h"

namespace arborlu::driver {

struct Options {
  std::string matrix, model;  // At most one is set, and without a saved solver exactly one.
  std::string rhs, out, report, save, load;
  arborlu_file_format format = ARBORLU_FILE_AUTO;
  std::optional<arborlu_symmetry> symmetry;  // Unset: believe the header.
  arborlu_device device = ARBORLU_DEVICE_AUTO;
  arborlu_ordering ordering = ARBORLU_ORDERING_AUTO;
  arborlu_choice matching = ARBORLU_AUTO, compress = ARBORLU_AUTO;
  std::int64_t memory_limit = 0;
  double tolerance = 0, pivot_threshold = 0, compression_tolerance = 0;  // 0: the solver chooses.
  int repair_limit = -1;                                                 // No limit.
  int factorizations = 0;
  int threads = 0;
  int repeat = 0;
  int batch = 0;  // Copies of the system to solve as one batch; 0 for no batch.
  bool mixed = false, determinant = false, condition = false, least_squares = false;
  int columns = 1;                                       // Of B, where there is no file for it.
  int grid_rows = 0, grid_columns = 0, grid_layers = 0;  // 0: the solver chooses.
  bool quiet = false, dry_run = false;
  std::string answer;  // The help or the version, if that is all that was asked for.

  const std::string& source() const { return !model.empty() ? model : !matrix.empty() ? matrix : load; }
  bool has_matrix() const { return !model.empty() || !matrix.empty(); }
};

// Throws an invalid-input exception for bad usage.
Options parse_options(const Program& program, int argc, char** argv);

}  // namespace arborlu::driver
