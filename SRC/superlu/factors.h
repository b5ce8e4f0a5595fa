// What an xLUstruct_t holds: a solver, and what must be remembered between the drivers' calls.
#pragma once

#include <memory>
#include <optional>
#include <utility>

#include "superlu/block.h"
#include "superlu/grid.h"
#include "superlu/options.h"
#include "superlu/pivoting.h"
#include "superlu/statistics.h"

namespace arborlu::superlu {

// This rank's rows of B, which become those of X.
template <class T>
struct Columns {
  T* values;
  std::int64_t rows, stride;
  int count;

  T* operator[](int column) const { return values + column * stride; }
};

// All members that take a communicator or a grid are collective, and throw on every rank or on none.
template <class T>
class Factors {
 public:
  // Keeps the analysis if Fact allows it and the pattern is indeed the same.
  void factor(const superlu_dist_options_t& options, const Block<T>& a, const int* perm_c, const Grid& grid,
              SuperLUStat_t* stat) {
    try {
      factor_or_throw(options, a, perm_c, grid, stat);
      info_ = 0;
    } catch (const Failure& failure) {
      info_ = failure.info;
      throw;
    }
  }

  void require_factors(const Block<T>& a) const {
    require(info_ != no_factors, bad_options, "Fact is FACTORED, but there are no factors");
    require(info_ == 0, info_, "Fact is FACTORED, but the factorization had failed");
    require(a.n == n_ && a.count == lines_, bad_matrix, "A has not the shape that was factored");
  }

  // Returns the backward error of each column, as far as it is known: that of the worst.
  std::vector<double> solve(const superlu_dist_options_t& options, const Columns<T>& b, MPI_Comm comm,
                            SuperLUStat_t* stat) {
    const Dense<T> x(b.values, b.count, b.stride);
    std::vector<int> finite(b.count, 1);
    arborlu_status status = arborlu_solve(solver(), operation_of(options.Trans), &x, &x);
    if (status == ARBORLU_INVALID_INPUT) {
      clear_nonfinite(b, comm, finite);
      status = arborlu_solve(solver(), operation_of(options.Trans), &x, &x);
    }
    // As in LAPACK, a right-hand side that is not finite gives such a solution, and the caller's checks see
    // it.
    for (int j = 0; j < b.count; ++j)
      if (!finite[j]) std::fill_n(b[j], b.rows, T(not_a_number));
    if (!is_acceptable(status, options)) check(status, comm);
    record_solve(solver(), is_complex<T>, b.count, comm, stat);
    std::vector<double> errors(b.count, statistic(ARBORLU_STAT_BACKWARD_ERROR));
    for (int j = 0; j < b.count; ++j)
      if (!finite[j]) errors[j] = not_a_number;
    return errors;
  }

  // Describes the factors in scale_perm, unless that was done since they last changed. Without Equil a
  // program expects no scales.
  template <class ScalePerm>
  void publish(bool with_scales, ScalePerm& scale_perm, MPI_Comm comm) {
    if (published_searches_ == statistic(ARBORLU_STAT_SEARCHES)) return;
    together(comm, [&] {
      published_ = Pivoting(n_);
      if (!reserve_scales(with_scales, n_, scale_perm)) throw std::bad_alloc();
    });
    check(published_.read(solver(), nullptr), comm);
    published_.write(with_scales, scale_perm);
    published_searches_ = statistic(ARBORLU_STAT_SEARCHES);
  }

  // Collective. False if there are no factors, or none that a probe vouches for.
  bool copy_pivots(int_t n, T* diagonal) const {
    if (info_ != 0 || published_searches_ < 0 || n != n_) return false;
    Pivoting current(n_);
    if (current.read(solver(), diagonal) != ARBORLU_SUCCESS) return false;
    current.express(diagonal, published_);
    return true;
  }

  superlu_dist_mem_usage_t usage() const {
    return info_ == 0 ? memory_usage(solver(), ranks_) : superlu_dist_mem_usage_t{};
  }

  // Not collective. The analysis stays.
  void release() {
    arborlu_release_factors(solver());
    info_ = no_factors;
    released_ = true;
  }

 private:
  static constexpr int no_factors = INT_MIN;
  static constexpr Real<T> not_a_number = std::numeric_limits<Real<T>>::quiet_NaN();

  arborlu_solver* solver() const { return solver_.get(); }
  double statistic(arborlu_statistic which) const { return arborlu_get_statistic(solver(), which); }

  void factor_or_throw(const superlu_dist_options_t& options, const Block<T>& a, const int* perm_c,
                       const Grid& grid, SuperLUStat_t* stat) {
    std::vector<std::size_t> pattern;
    together(grid.comm, [&] {
      check_pattern(a);
      check_values(a);
      pattern = fingerprint(a);
    });
    const bool same = on_all_ranks(
        options.Fact != DOFACT && pattern == pattern_ && size_of(grid.comm) == ranks_, grid.comm);
    // Symmetry halves the work. Without row permutation it is also what makes the pivots' signs the inertia.
    const bool hermitian =
        (!same || hermitian_ || options.RowPerm == NOROWPERM) && is_hermitian(a, grid.comm);
    std::optional<Triangle<T>> triangle;
    if (hermitian) together(grid.comm, [&] { triangle.emplace(a); });
    const Matrix<T> given = triangle ? triangle->matrix() : a.matrix();

    published_searches_ = -1;
    if (same && hermitian == hermitian_) {
      // Ranks may have freed their factors alone, and must go on alike.
      if (!on_all_ranks(!std::exchange(released_, false), grid.comm)) arborlu_release_factors(solver());
      check(arborlu_refactor(solver(), given.values, ARBORLU_HOST_MEMORY), grid.comm);
    } else {
      pattern_.clear();
      create(options, a, perm_c, grid);
      check(arborlu_analyse(solver(), &given), grid.comm);
      record_analysis(solver(), stat);
      pattern_ = std::move(pattern);
      hermitian_ = hermitian;
      check(arborlu_factor(solver()), grid.comm);
    }
    record_factorization(solver(), grid.comm, stat);
    if (rank_in(grid.comm) == 0) report(describe_factors(solver(), grid.shape));
  }

  void create(const superlu_dist_options_t& options, const Block<T>& a, const int* perm_c, const Grid& grid) {
    solver_.reset();
    n_ = a.n;
    lines_ = a.count;
    ranks_ = size_of(grid.comm);
    arborlu_solver* created = nullptr;
    const arborlu_status status =
        arborlu_create_distributed(&created, scalar_of<T>(), grid.comm, &grid.shape);
    solver_.reset(created);
    require(status == ARBORLU_SUCCESS, no_resources, arborlu_status_name(status));
    if (a.format == ARBORLU_CSR) arborlu_set_local_rows(solver(), a.first, a.count);
    together(grid.comm, [&] { apply(options, perm_c, a.n, solver()); });
  }

  // Nearly singular systems are everyday work here, so a small normwise backward error is a success.
  bool is_acceptable(arborlu_status status, const superlu_dist_options_t& options) const {
    constexpr double tolerance = is_single<T> ? 1e-4 : 1e-12;  // Those of arborlu_solve.
    if (status != ARBORLU_SINGULAR && status != ARBORLU_INACCURATE) return false;
    const double error = statistic(ARBORLU_STAT_NORMWISE_ERROR);
    return error <= tolerance || (options.ReplaceTinyPivot == YES && std::isfinite(error));
  }

  void check(arborlu_status status, MPI_Comm comm) const {
    if (status == ARBORLU_SUCCESS) return;
    int info = no_resources;
    if (status == ARBORLU_INVALID_INPUT) info = bad_matrix;
    if (status == ARBORLU_SINGULAR || status == ARBORLU_INACCURATE) info = std::max(static_cast<int>(n_), 1);
    throw Failure{info, rank_in(comm) == 0 ? arborlu_message(solver()) : ""};
  }

  static void clear_nonfinite(const Columns<T>& b, MPI_Comm comm, std::vector<int>& finite) {
    for (int j = 0; j < b.count; ++j) finite[j] = std::all_of(b[j], b[j] + b.rows, is_finite<T>);
    MPI_Allreduce(MPI_IN_PLACE, finite.data(), b.count, MPI_INT, MPI_LAND, comm);
    for (int j = 0; j < b.count; ++j)
      if (!finite[j]) std::fill_n(b[j], b.rows, T());
  }

  struct Destroy {
    void operator()(arborlu_solver* solver) const { arborlu_destroy(solver); }
  };

  std::unique_ptr<arborlu_solver, Destroy> solver_;
  std::vector<std::size_t> pattern_;  // The fingerprint of what was analysed, or empty.
  int_t n_ = 0, lines_ = 0;
  int ranks_ = 0;
  bool hermitian_ = false, released_ = false;
  int info_ = no_factors;  // Of the last factorization.
  Pivoting published_{0};
  double published_searches_ = -1;  // A solve that repairs the factors adds a search.
};

}  // namespace arborlu::superlu
