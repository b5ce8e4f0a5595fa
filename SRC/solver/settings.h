// What the caller has set on a solver, and what it reports back.
#pragma once

#include <array>

#include "arborlu.h"
#include "base/array.h"

namespace arborlu::detail {

struct Grid;

struct Options {
  arborlu_device device = ARBORLU_DEVICE_AUTO;
  int threads = 0;
  arborlu_ordering ordering = ARBORLU_ORDERING_AUTO;
  arborlu_choice matching = ARBORLU_AUTO;
  Count memory_limit = 0;
  Index tile_size = 0;
  bool mixed = false;
  Array<Index> user_order;
  Array<Index> schur_unknowns;
  void* stream = nullptr;
  Grid* grid = nullptr;  // Whose ranks all run this solver in step.

  // Takes those that count at every call, and not only at an analysis.
  void follow(const Options& other, int default_threads = 0) {
    threads = other.threads > 0 ? other.threads : default_threads;
    memory_limit = other.memory_limit;
    stream = other.stream;
  }
};

class Statistics {
 public:
  static constexpr int count = ARBORLU_STAT_LONE_MEMBERS + 1;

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
