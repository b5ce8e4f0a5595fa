// One system, from its files to a checked solution.
#pragma once

#include <memory>
#include <optional>

#include "outcome.h"
#include "problem.h"
#include "world.h"

namespace arborlu::driver {

class Job {
 public:
  Job(const Program& program, const World& world, const Options& options)
      : program_(program), world_(world), options_(options) {}

  // These are collective. They throw for any status but success, and leave what they found so far in the
  // outcome.
  void solve();
  void write_solution() const;

  Outcome& outcome() { return outcome_; }

 private:
  struct Destroy {
    void operator()(arborlu_solver* solver) const { arborlu_destroy(solver); }
  };

  void create_solver();
  void load();
  void analyse();
  void factor();
  void save();
  void factor_and_solve();
  double solve_columns();
  void repeat();
  void find_inertia();
  void estimate();
  bool divides_rows() const;
  void read(const World& holders);
  void predict();
  void collect_shares();
  void collect_resident_bytes();
  void check(arborlu_status status) const;
  template <class Work>
  double timed(const std::string& activity, Work work) const;

  const Program& program_;
  const World& world_;
  const Options& options_;
  const World alone_;
  std::optional<Problem> problem_;  // Unless the rows are divided, only rank 0 has it.
  arborlu_matrix a_{}, loaded_{};
  arborlu_dense b_{}, x_{};
  std::unique_ptr<arborlu_solver, Destroy> solver_;
  double resident_at_start_ = 0;  // What the process holds before it has a matrix.
  Outcome outcome_;
};

}  // namespace arborlu::driver
