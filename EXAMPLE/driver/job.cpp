#include "job.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>

#include "arborlu.hpp"
#include "progress.h"

namespace arborlu::driver {
namespace {

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

}  // namespace

template <class Work>
double Job::timed(const std::string& activity, Work work) const {
  const Progress progress(activity, options_.quiet);
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

void Job::check(arborlu_status status) const {
  if (status != ARBORLU_SUCCESS)
    throw Exception(status, fmt::format("{}: {}", options_.source(), arborlu_message(solver_.get())));
}

void Job::create_solver() {
  if (std::max({options_.grid_rows, options_.grid_columns, options_.grid_layers}) > 1)
    throw Exception(ARBORLU_INVALID_INPUT, "-r, -c and -d must be 1: this driver runs as one process");
  arborlu_solver* created = nullptr;
  if (const arborlu_status status = arborlu_create(&created, program_.scalar); status != ARBORLU_SUCCESS)
    throw Exception(status, arborlu_status_name(status));
  solver_.reset(created);
  check(arborlu_set_option(created, ARBORLU_OPTION_DEVICE, options_.device));
  check(arborlu_set_option(created, ARBORLU_OPTION_THREADS, options_.threads));
  check(arborlu_set_option(created, ARBORLU_OPTION_ORDERING, options_.ordering));
  check(arborlu_set_option(created, ARBORLU_OPTION_MATCHING, options_.matching));
  check(arborlu_set_option(created, ARBORLU_OPTION_MEMORY_LIMIT, options_.memory_limit));
}

double Job::solve_columns() {
  return timed("Solving", [&] {
    const arborlu_status status =
        arborlu_solve(solver_.get(), ARBORLU_NO_TRANSPOSE, &problem_->b(), &problem_->x());
    if (status == ARBORLU_SUCCESS || status == ARBORLU_SINGULAR || status == ARBORLU_INACCURATE)
      outcome_.backward_error = outcome_.statistic(ARBORLU_STAT_BACKWARD_ERROR);
    check(status);
  });
}

void Job::analyse_and_factor() {
  Seconds& seconds = outcome_.seconds;
  seconds.analysis = timed("Analysing", [&] { check(arborlu_analyse(solver_.get(), &problem_->a())); });
  outcome_.solver = solver_.get();
  seconds.factor = timed(fmt::format("Factoring, {:.1e} flops", outcome_.statistic(ARBORLU_STAT_FLOPS)),
                         [&] { check(arborlu_factor(solver_.get())); });
}

void Job::repeat() {
  std::vector<double> factor_times, solve_times;
  for (int k = 1; k <= options_.repeat; ++k) {
    factor_times.push_back(timed(fmt::format("Refactoring, {} of {}", k, options_.repeat), [&] {
      check(arborlu_refactor(solver_.get(), problem_->a().values, ARBORLU_HOST_MEMORY));
    }));
    solve_times.push_back(solve_columns());
  }
  outcome_.seconds.refactor = median(factor_times);
  outcome_.seconds.solve = median(solve_times);
}

void Job::solve() {
  create_solver();
  outcome_.seconds.read = timed("Reading", [&] { problem_.emplace(options_, program_.scalar); });
  outcome_.n = problem_->a().n;
  outcome_.columns = problem_->b().columns;
  outcome_.symmetry = problem_->a().symmetry;
  analyse_and_factor();
  outcome_.seconds.solve = solve_columns();
  if (options_.repeat > 0) repeat();
  outcome_.forward_error = problem_->forward_error();
  // The solution stands by its own check, whether or not the factors can vouch for an inertia.
  if (std::array<std::int64_t, 3> counts{};
      problem_->is_hermitian() && arborlu_get_inertia(solver_.get(), counts.data()) == ARBORLU_SUCCESS)
    outcome_.inertia = counts;
}

void Job::write_solution() const {
  const Progress progress("Writing", options_.quiet);
  const arborlu_io_options io{ARBORLU_FILE_AUTO, options_.threads, 0, 0};
  check_io(arborlu_write_dense(options_.out.c_str(), program_.scalar, problem_->a().n, &io, &problem_->x()));
}

}  // namespace arborlu::driver
