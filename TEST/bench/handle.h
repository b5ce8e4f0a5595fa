// The C API for the benchmarks: every failure throws.
#pragma once

#include <cmath>
#include <memory>
#include <stdexcept>

#include "bench/problem.h"

namespace arborlu::bench {

class Handle {
 public:
  explicit Handle(const Problem& a) {
    arborlu_solver* created = nullptr;
    check(arborlu_create(&created, a.complex ? ARBORLU_COMPLEX_DOUBLE : ARBORLU_DOUBLE));
    solver_.reset(created, arborlu_destroy);
  }

  template <class Function, class... Arguments>
  void call(Function function, Arguments... arguments) const {
    check(function(solver_.get(), arguments...));
  }
  void set(arborlu_option option, double value) const {
    call(arborlu_set_option, option, std::llround(value));
  }
  void solve(void* b, void* x, int columns, arborlu_memory memory, bool checked = true) const {
    const arborlu_dense given{b, columns, 0, memory}, wanted{x, columns, 0, memory};
    call(checked ? arborlu_solve : arborlu_apply_factors, ARBORLU_NO_TRANSPOSE, &given, &wanted);
  }
  double operator[](arborlu_statistic which) const { return arborlu_get_statistic(solver_.get(), which); }

 private:
  void check(arborlu_status status) const {
    if (status != ARBORLU_SUCCESS) throw std::runtime_error(arborlu_message(solver_.get()));
  }

  std::shared_ptr<arborlu_solver> solver_;
};

}  // namespace arborlu::bench
