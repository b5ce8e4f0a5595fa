#include "job.h"

#include <fmt/core.h>
#include <sys/resource.h>

#include <algorithm>
#include <chrono>

#include "arborlu.hpp"
#include "arborlu_factors.h"
#include "progress.h"

namespace arborlu::driver {
namespace {

constexpr double most_ranks = 1e6;  // Keeps the product in an int. The library refuses far fewer.

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

double peak_resident_bytes() {
  constexpr double unit = 1024;  // Of Linux's count.
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return unit * static_cast<double>(usage.ru_maxrss);
}

}  // namespace

template <class Work>
double Job::timed(const std::string& activity, Work work) const {
  const Progress progress(activity, options_.quiet || !world_.is_first(), solver_.get());
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

void Job::check(arborlu_status status) const {
  if (status != ARBORLU_SUCCESS)
    throw Exception(status, fmt::format("{}: {}", options_.source(), arborlu_message(solver_.get())));
}

void Job::create_solver() {
  const arborlu_grid wanted{options_.grid_rows, options_.grid_columns, options_.grid_layers};
  if (options_.dry_run && world_.size() > 1)
    throw Exception(ARBORLU_INVALID_INPUT,
                    "--dry-run is one process: start it without mpirun, and give -r, -c or -d");
  arborlu_solver* created = world_.create_solver(program_.scalar, options_.dry_run ? arborlu_grid{} : wanted);
  solver_.reset(created);
  check(arborlu_get_grid(created, &outcome_.grid));
  check(arborlu_set_option(created, ARBORLU_OPTION_DEVICE, options_.device));
  check(arborlu_set_option(created, ARBORLU_OPTION_THREADS, options_.threads));
  check(arborlu_set_option(created, ARBORLU_OPTION_ORDERING, options_.ordering));
  check(arborlu_set_option(created, ARBORLU_OPTION_MATCHING, options_.matching));
  check(arborlu_set_option(created, ARBORLU_OPTION_FACTORIZATIONS, options_.factorizations));
  check(arborlu_set_option(created, ARBORLU_OPTION_MEMORY_LIMIT, options_.memory_limit));
  check(arborlu_set_option(created, ARBORLU_OPTION_MIXED, options_.mixed ? 1 : 0));
  check(arborlu_set_option(created, ARBORLU_OPTION_COMPRESS, options_.compress));
  check(arborlu_set_real_option(created, ARBORLU_REAL_OPTION_COMPRESSION_TOLERANCE,
                                options_.compression_tolerance));
  check(arborlu_set_option(created, ARBORLU_OPTION_REPAIR_LIMIT, options_.repair_limit));
  check(arborlu_set_real_option(created, ARBORLU_REAL_OPTION_TOLERANCE, options_.tolerance));
  check(arborlu_set_real_option(created, ARBORLU_REAL_OPTION_PIVOT_THRESHOLD, options_.pivot_threshold));
}

double Job::solve_columns() {
  return timed("Solving", [&] {
    const arborlu_status status = arborlu_solve(solver_.get(), ARBORLU_NO_TRANSPOSE, &b_, &x_);
    if (status == ARBORLU_SUCCESS || status == ARBORLU_SINGULAR || status == ARBORLU_INACCURATE)
      outcome_.backward_error = outcome_.statistic(ARBORLU_STAT_BACKWARD_ERROR);
    check(status);
  });
}

// Rank 0 gives a batch or a rectangular matrix whole. A saved solver has A's entries in the order that they
// were given in, which must be the file's for any number of ranks.
bool Job::divides_rows() const {
  return world_.size() > 1 && options_.batch == 0 && !options_.least_squares && options_.load.empty() &&
         options_.save.empty();
}

void Job::read(const World& holders) {
  problem_.emplace(holders, options_, program_.scalar, loaded_);
  a_ = problem_->a();
  b_ = problem_->b();
  x_ = problem_->x();
  outcome_.n = a_.n;
  outcome_.columns = b_.columns;
  outcome_.symmetry = options_.load.empty() ? a_.symmetry : loaded_.symmetry;
  if (options_.least_squares) outcome_.rows = problem_->rows();
  if (!options_.load.empty() && !problem_->has_pattern_of(loaded_))
    throw Exception(ARBORLU_INVALID_INPUT,
                    fmt::format("{}: its entries are not those that were saved in {}, or not in their order",
                                options_.source(), options_.load));
  if (holders.size() == 1) return;
  const Rows own = holders.own_rows(a_.n);
  check(arborlu_set_local_rows(solver_.get(), own.first, own.count));
}

// A load counts as the analysis.
void Job::load() {
  outcome_.seconds.analysis = timed("Loading", [&] {
    if (const arborlu_status status = arborlu_load(solver_.get(), options_.load.c_str());
        status != ARBORLU_SUCCESS)
      throw Exception(status, arborlu_message(solver_.get()));
    check(arborlu_get_matrix(solver_.get(), &loaded_));
  });
}

void Job::analyse() {
  outcome_.seconds.analysis = timed("Analysing", [&] {
    check(options_.batch > 0 ? arborlu_analyse_uniform_batch(solver_.get(), options_.batch, &a_)
          : options_.least_squares
              ? arborlu_analyse_rectangular(solver_.get(), outcome_.rows.value_or(0), &a_)
              : arborlu_analyse(solver_.get(), &a_));
  });
}

void Job::factor() {
  if (options_.load.empty()) return check(arborlu_factor(solver_.get()));
  if (!world_.from_first(problem_ && problem_->has_values_of(loaded_)))
    check(arborlu_refactor(solver_.get(), a_.values, ARBORLU_HOST_MEMORY));
}

void Job::save() {
  if (options_.save.empty()) return;
  timed("Saving", [&] {
    const arborlu_contents contents = options_.dry_run ? ARBORLU_SAVE_ANALYSIS : ARBORLU_SAVE_FACTORS;
    if (const arborlu_status status = arborlu_save(solver_.get(), contents, options_.save.c_str());
        status != ARBORLU_SUCCESS)
      throw Exception(status, arborlu_message(solver_.get()));
  });
}

void Job::predict() {
  arborlu_grid grid{std::max(options_.grid_rows, 1), std::max(options_.grid_columns, 1),
                    std::max(options_.grid_layers, 1)};
  const auto ranks = static_cast<int>(std::min(1.0 * grid.rows * grid.columns * grid.layers, most_ranks));
  std::vector<arborlu_share> shares(ranks);
  std::vector<double> resident(ranks);
  timed("Planning", [&] {
    check(arborlu_predict_memory(solver_.get(), ranks, &grid, b_.columns, shares.data(), resident.data()));
  });
  outcome_.grid = grid;
  outcome_.shares = std::move(shares);
  if (outcome_.statistic(ARBORLU_STAT_DEVICE) != static_cast<int>(ARBORLU_DEVICE_CPU)) return;
  for (double& bytes : resident) bytes += resident_at_start_ + problem_->bytes() / ranks;
  outcome_.resident_bytes = std::move(resident);
}

void Job::collect_shares() {
  outcome_.shares.resize(world_.size());
  check(arborlu_get_shares(solver_.get(), outcome_.shares.data()));
}

void Job::collect_resident_bytes() {
  outcome_.resident_bytes.assign(world_.size(), 0);
  outcome_.resident_bytes[world_.rank()] = peak_resident_bytes();
  world_.take_largest(outcome_.resident_bytes);
}

void Job::repeat() {
  std::vector<double> factor_times, solve_times;
  for (int k = 1; k <= options_.repeat; ++k) {
    factor_times.push_back(timed(fmt::format("Refactoring, {} of {}", k, options_.repeat), [&] {
      check(arborlu_refactor(solver_.get(), a_.values, ARBORLU_HOST_MEMORY));
    }));
    solve_times.push_back(solve_columns());
  }
  outcome_.seconds.refactor = median(factor_times);
  outcome_.seconds.solve = median(solve_times);
}

// The inertia and the determinant are those of the user's matrix, and so of a batch's first member. The
// solution has passed its own check, so the run succeeds even if the inertia cannot be verified.
void Job::find_inertia() {
  if (!world_.from_first(problem_ && problem_->is_hermitian())) return;
  const auto find = options_.batch > 0 ? arborlu_get_member_inertias : arborlu_get_inertia;
  std::vector<std::int64_t> counts(std::size_t{3} * std::max(options_.batch, 1));
  if (find(solver_.get(), counts.data()) == ARBORLU_SUCCESS)
    outcome_.inertia = {counts[0], counts[1], counts[2]};
}

// The determinant comes last, since it replaces single-precision factors by double ones.
void Job::estimate() {
  if (options_.condition) {
    double found = 0;
    timed("Estimating the condition",
          [&] { check(arborlu_estimate_condition(solver_.get(), ARBORLU_NO_TRANSPOSE, &found)); });
    outcome_.condition_estimate = found;
  }
  if (options_.determinant) {
    const auto find = options_.batch > 0 ? arborlu_get_member_determinants : arborlu_get_determinant;
    std::vector<double> logarithms(std::max(options_.batch, 1)), phases(2 * logarithms.size());
    timed("Finding the determinant", [&] { check(find(solver_.get(), phases.data(), logarithms.data())); });
    outcome_.determinant_phase = {phases[0], phases[1]};
    outcome_.log_abs_determinant = logarithms[0];
  }
}

void Job::factor_and_solve() {
  Seconds& seconds = outcome_.seconds;
  seconds.factor = timed(fmt::format("Factoring, {:.1e} flops", outcome_.statistic(ARBORLU_STAT_FLOPS)),
                         [&] { factor(); });
  seconds.solve = solve_columns();
  if (options_.repeat > 0) repeat();
  save();
  if (options_.least_squares) check(arborlu_get_rank(solver_.get(), &outcome_.rank.emplace()));
  find_inertia();
  estimate();
  if (options_.batch == 0) collect_shares();
  if (problem_ && outcome_.rank.value_or(a_.n) == a_.n) outcome_.forward_error = problem_->forward_error();
}

void Job::solve() {
  create_solver();
  resident_at_start_ = peak_resident_bytes();
  if (!options_.load.empty()) load();
  outcome_.seconds.read =
      timed("Reading", [&] { divides_rows() ? read(world_) : world_.on_first([&] { read(alone_); }); });
  if (options_.load.empty()) analyse();
  outcome_.solver = solver_.get();
  if (options_.dry_run) {
    predict();
    save();
  } else {
    factor_and_solve();
    collect_resident_bytes();
  }
}

void Job::write_solution() const {
  const Progress progress("Writing", options_.quiet || !world_.is_first());
  if (problem_) problem_->write_x(options_.out);
}

}  // namespace arborlu::driver
