// Sequential MUMPS on a general matrix. Tuned, it gets 21 times the workspace and three refinements.
#if __has_include(<dmumps_c.h>)
#include <dmumps_c.h>
#include <zmumps_c.h>

#include <algorithm>
#include <stdexcept>

#include "bench/cpu_solver.h"

namespace arborlu::bench {
namespace {

template <class Instance, void (*Call)(Instance*)>
class Mumps final : public CpuSolver {
 public:
  Mumps(const Problem& a, bool tuned) : columns_(a.column), values_(a.values) {
    constexpr int world = -987654;
    id_.par = 1;
    id_.comm_fortran = world;
    run(-1);
    std::fill_n(id_.icntl, 3, -1);  // No printing.
    if (tuned) {
      id_.icntl[13] = 2000;
      id_.icntl[9] = -3;
    }
    for (int i = 0; i < a.n; ++i) rows_.resize(a.start[i + 1], i + 1);
    for (int& column : columns_) ++column;
    id_.n = a.n;
    id_.nnz = a.entries();
    id_.irn = rows_.data();
    id_.jcn = columns_.data();
    id_.a = reinterpret_cast<decltype(id_.a)>(values_.data());
  }

  void analyse() override { run(1); }
  void factor() override { run(2); }
  void solve(std::vector<double>& b, std::vector<double>& x) override {
    x = b;
    id_.rhs = reinterpret_cast<decltype(id_.rhs)>(x.data());
    run(3);
  }

 private:
  void run(int job) {
    id_.job = job;
    Call(&id_);
    if (id_.infog[0] < 0) throw std::runtime_error("MUMPS failed with " + std::to_string(id_.infog[0]));
  }

  Instance id_{};
  std::vector<int> rows_, columns_;
  std::vector<double> values_;
};

}  // namespace

std::unique_ptr<CpuSolver> make_cpu_solver(const Problem& a, bool tuned) {
  if (a.complex) return std::make_unique<Mumps<ZMUMPS_STRUC_C, zmumps_c>>(a, tuned);
  return std::make_unique<Mumps<DMUMPS_STRUC_C, dmumps_c>>(a, tuned);
}

}  // namespace arborlu::bench
#endif
