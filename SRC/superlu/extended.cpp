// psgssvx_d2: single-precision factors, refined with residuals in double precision.
#include "superlu/drivers.h"
#include "superlu_sdefs.h"

namespace arborlu::superlu {
namespace {

constexpr int most_steps =
    20;  // A correction that halves each time has then reached the last bits of a float.
constexpr double roundoff = std::numeric_limits<float>::epsilon() / 2;

// One column, with the whole of x on every rank in double precision.
class Refinement {
 public:
  Refinement(const Block<float>& a, bool transposed, MPI_Comm comm)
      : a_(a), transposed_(transposed), comm_(comm) {
    together(comm, [&] {
      for (auto* vector : {&x_, &residual_, &size_, &spread_}) vector->resize(a.n);
      correction_.resize(a.count);
    });
  }

  // solve(d) overwrites this rank's rows of a residual with those of its correction.
  template <class Solve>
  void run(const float* b, float* x, Solve&& solve) {
    x_ = spread(x);
    double last = HUGE_VAL;
    for (steps = 0; steps < most_steps; ++steps) {
      const double scale = find_residual(b);
      for (int_t i = 0; i < a_.count; ++i)
        correction_[i] = static_cast<float>(residual_[a_.first + i] / scale);
      solve(correction_.data());
      const std::vector<double>& d = spread(correction_.data());
      measure(d, scale);
      if (!(normwise < last / 2)) break;  // Refinement has stalled, and the correction is no improvement.
      last = normwise;
      for (int_t i = 0; i < a_.n; ++i) x_[i] += scale * d[i];
      if (componentwise <= roundoff) break;
    }
    for (double& value : x_) value = static_cast<float>(value);
    std::copy_n(x_.begin() + a_.first, a_.count, x);
    find_residual(b);
  }

  int steps = 0;
  double normwise = 0, componentwise = 0;  // The last correction, relative to x.
  double backward = 0;

 private:
  void sum(std::vector<double>& vector) const {
    MPI_Allreduce(MPI_IN_PLACE, vector.data(), static_cast<int>(vector.size()), MPI_DOUBLE, MPI_SUM, comm_);
  }

  const std::vector<double>& spread(const float* mine) {
    std::fill(spread_.begin(), spread_.end(), 0.0);
    std::copy_n(mine, a_.count, spread_.begin() + a_.first);
    sum(spread_);
    return spread_;
  }

  // Returns a scale that brings the residual into the range of a float.
  double find_residual(const float* b) {
    std::fill(residual_.begin(), residual_.end(), 0.0);
    std::copy_n(b, a_.count, residual_.begin() + a_.first);
    std::transform(residual_.begin(), residual_.end(), size_.begin(),
                   [](double value) { return std::abs(value); });
    a_.for_each([&](int_t i, int_t j, float value) {
      if (transposed_) std::swap(i, j);
      residual_[i] -= value * x_[j];
      size_[i] += std::abs(value * x_[j]);
    });
    sum(residual_);
    sum(size_);
    double largest = 0;
    backward = 0;
    for (int_t i = 0; i < a_.n; ++i) {
      largest = std::max(largest, std::abs(residual_[i]));
      if (residual_[i] != 0) backward = worse(backward, std::abs(residual_[i]) / size_[i]);
    }
    return largest > 0 ? largest : 1;
  }

  void measure(const std::vector<double>& d, double scale) {
    double largest_x = 0, largest_d = 0;
    componentwise = 0;
    for (int_t i = 0; i < a_.n; ++i) {
      largest_x = worse(largest_x, std::abs(x_[i]));
      largest_d = worse(largest_d, std::abs(scale * d[i]));
      if (d[i] != 0) componentwise = worse(componentwise, std::abs(scale * d[i] / x_[i]));
    }
    normwise = largest_d == 0 ? 0 : largest_d / largest_x;
  }

  static double worse(double a, double b) { return b > a || std::isnan(b) ? b : a; }

  Block<float> a_;
  bool transposed_;
  MPI_Comm comm_;
  std::vector<double> x_, residual_, size_, spread_;
  std::vector<float> correction_;
};

void drive_extended(superlu_dist_options_t* options, SuperMatrix* matrix, sScalePermstruct_t* scale_perm,
                    float* values, int ldb, int nrhs, const Grid& grid, sLUstruct_t* lu, float* bounds,
                    SuperLUStat_t* stat) {
  Block<float> a{};
  std::vector<float> b;
  together(grid.comm, [&] {
    a = block_of<float>(matrix, SLU_NR_loc);
    const Columns<float> given{values, a.count, ldb, nrhs};
    check_columns(given);
    for (int j = 0; j < nrhs; ++j) b.insert(b.end(), given[j], given[j] + a.count);
  });
  drive<float>(SLU_NR_loc, options, matrix, scale_perm, values, ldb, nrhs, grid, lu, nullptr, stat);
  if (nrhs == 0 || options->IterRefine == NOREFINE) return;

  superlu_dist_options_t lenient = *options;  // A poor correction only ends the refinement.
  lenient.ReplaceTinyPivot = YES;
  Refinement refinement(a, options->Trans != NOTRANS, grid.comm);
  for (std::int64_t j = 0; j < nrhs; ++j) {
    refinement.run(b.data() + j * a.count, values + j * ldb, [&](float* d) {
      factors_in<float>(lu)->solve(lenient, {d, a.count, a.count, 1}, grid.comm, nullptr);
    });
    if (stat != nullptr) stat->RefineSteps = std::max(stat->RefineSteps, refinement.steps);
    if (bounds == nullptr) continue;
    // Corrections at least halve, so twice the last bounds the rest. Rounding x adds its own error.
    bounds[j] = static_cast<float>(2 * refinement.normwise + roundoff);
    bounds[j + nrhs] = static_cast<float>(2 * refinement.componentwise + roundoff);
    bounds[j + 2 * nrhs] = static_cast<float>(refinement.backward);
  }
}

}  // namespace
}  // namespace arborlu::superlu

void psgssvx_d2(superlu_dist_options_t* options, SuperMatrix* a, sScalePermstruct_t* scale_perm, float b[],
                int ldb, int nrhs, gridinfo_t* grid, sLUstruct_t* lu, sSOLVEstruct_t* /*solve*/,
                float* error_bounds, SuperLUStat_t* stat, int* info, double* /*xtrue*/) {
  using namespace arborlu::superlu;
  *info = info_of(
      [&] { drive_extended(options, a, scale_perm, b, ldb, nrhs, checked(grid), lu, error_bounds, stat); });
}
