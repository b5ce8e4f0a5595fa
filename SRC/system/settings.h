// What the caller has set on a solver, and what it reports back.
#pragma once

#include <array>
#include <limits>
#include <memory>
#include <string>

#include "arborlu.h"
#include "base/array.h"
#include "base/progress.h"

struct arborlu_allocator;

namespace arborlu::detail {

// The options that the next analysis reads.
struct AnalysisOptions {
  arborlu_device device = ARBORLU_DEVICE_AUTO;
  arborlu_ordering ordering = ARBORLU_ORDERING_AUTO;
  arborlu_choice matching = ARBORLU_AUTO;
  Index tile_size = 0;
  bool mixed = false;
  Count factorizations = 0;
  bool only_equilibrates = false;  // No matching may scale a small diagonal up. Least squares sets this.
  arborlu_choice compress = ARBORLU_AUTO;
  double compression_tolerance = 0;
};

// The options that decide verdicts and repairs. Every call reads them.
struct CheckOptions {
  double tolerance = 0, pivot_threshold = 0;
  Index repair_limit = none;
};

// Each rank of a grid has its own.
struct Resources {
  int threads = 0;
  Count memory_limit = 0;
  void* stream = nullptr;
  Watcher watcher{};
  bool row_major = false;
};

struct Options {
  AnalysisOptions analysis;
  Array<Index> user_order, schur_unknowns;
  CheckOptions checks;
  Resources resources;
  std::shared_ptr<const arborlu_allocator> allocator;  // Null for CUDA's own.
};

// What came of a call for one system, or for one member of a batch.
struct MemberReport {
  arborlu_status status = ARBORLU_SUCCESS;
  std::string message{};
  double backward_error = std::numeric_limits<double>::quiet_NaN();

  bool failed() const { return status != ARBORLU_SUCCESS; }
};

using Reports = std::vector<MemberReport>;

// The solver writes these, and never reads them to decide anything.
class Statistics {
 public:
  static constexpr int count = ARBORLU_STAT_SAVED_BYTES + 1;

  double operator[](arborlu_statistic which) const { return values_[which]; }
  template <class Number>
  void set(arborlu_statistic which, Number value) {
    values_[which] = static_cast<double>(value);
  }
  template <class Number>
  void add(arborlu_statistic which, Number value) {
    values_[which] += static_cast<double>(value);
  }

 private:
  std::array<double, count> values_{};
};

}  // namespace arborlu::detail
