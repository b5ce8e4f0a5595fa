#include "solver/solver.h"

#include <algorithm>
#include <cstring>

#include "base/error.h"
#include "base/parallel.h"
#include "base/stopwatch.h"
#include "solver/peers.h"
#include "solver/right_hand_sides.h"

namespace arborlu::detail {
namespace {

template <class T>
Symmetry symmetry_of(arborlu_symmetry declared) {
  if (declared == ARBORLU_GENERAL) return Symmetry::general;
  if (declared == ARBORLU_POSITIVE_DEFINITE) return Symmetry::definite;
  return declared == ARBORLU_SYMMETRIC && is_complex<T> ? Symmetry::symmetric : Symmetry::hermitian;
}

template <class T>
std::unique_ptr<Analysed> analyse_on_host(const arborlu_matrix& a, const Options& options,
                                          const CostModel& costs) {
  auto result = std::make_unique<Analysed>();
  Analysed& r = *result;
  r.matrix = canonicalise(a);
  r.symmetry = symmetry_of<T>(a.symmetry);
  r.base = a.base;
  r.has_values = a.values != nullptr || a.entries == 0;
  if (options.ordering == ARBORLU_ORDERING_USER) {
    if (length(options.user_order) != a.n)
      fail(ARBORLU_INVALID_INPUT, "the user's ordering has {} unknowns, but the matrix has {}",
           length(options.user_order), a.n);
    r.user_order = options.user_order;
  }
  r.request = {is_symmetric(r.symmetry), options.matching, {options.ordering, r.user_order, 0, costs}};
  if (r.symmetry == Symmetry::definite) r.request.matching = ARBORLU_NEVER;
  const auto* values = static_cast<const T*>(a.values);
  const Array<double> magnitudes =
      r.has_values ? magnitudes_of(r.matrix, values, is_hermitian(r.symmetry), a.base) : Array<double>();
  r.analysis = analyse_once(options.grid, r.matrix.pattern, magnitudes, r.request);
  r.may_be_definite = r.symmetry == Symmetry::hermitian && r.has_values &&
                      !r.analysis.weighing.weak_diagonal && has_positive_diagonal(r.matrix, values);
  return result;
}

template <class T>
class TypedSolver final : public Solver {
 public:
  void analyse(const arborlu_matrix& a) override {
    const ThreadScope threads(options.threads);
    const Stopwatch clock;
    system_.reset();
    statistics = {};
    const HostMatrix host(a, sizeof(T), options.stream);
    std::unique_ptr<Analysed> analysed = analyse_on_host<T>(host.get(), options, likely_costs(options, a));
    statistics.set(ARBORLU_STAT_THREADS, omp_get_max_threads());
    statistics.set(ARBORLU_STAT_ORDER, a.n);
    statistics.set(ARBORLU_STAT_ENTRIES, analysed->matrix.pattern.entries());
    statistics.set(ARBORLU_STAT_SECONDS_SCALING, analysed->analysis.scaling_seconds);
    statistics.set(ARBORLU_STAT_SECONDS_ORDERING, analysed->analysis.ordering_seconds);

    const Stopwatch planning;
    const double weight =
        (is_complex<T> ? 4.0 : 1.0) / (is_single<T> ? 2 : 1) / (is_symmetric(analysed->symmetry) ? 2 : 1);
    std::unique_ptr<Device> device = choose_device(options, a.memory, analysed->analysis.tree, weight);
    statistics.set(ARBORLU_STAT_DEVICE, device->is_gpu() ? ARBORLU_DEVICE_GPU : ARBORLU_DEVICE_CPU);
    auto system = std::make_unique<System<T>>(std::move(analysed), std::move(device), options, statistics);
    {
      // The limit is not yet in force: the prediction must be there for a caller whose limit is too low.
      const Visit visit(system->device(), options.stream);
      const NamedRange range(system->device(), "plan");
      system->prepare(visit, a.values, a.memory);
      system->device().synchronize();
    }
    system_ = std::move(system);
    statistics.set(ARBORLU_STAT_PEAK_BYTES, system_->device().peak());
    statistics.set(ARBORLU_STAT_SECONDS_PLANNING, planning.seconds());
    statistics.set(ARBORLU_STAT_SECONDS_ANALYSIS, clock.seconds());
  }

  void factor() override {
    const Call call(*this, ARBORLU_STAT_SECONDS_FACTOR);
    system_->factor();
  }

  void refactor(const void* values, arborlu_memory memory) override {
    const Call call(*this, ARBORLU_STAT_SECONDS_FACTOR);
    system_->load(call.visit, values, memory);
    system_->factor();
  }

  void release_factors() override {
    const Call call(*this);
    system_->forget_factors();
  }

  void solve(arborlu_operation operation, const arborlu_dense& b, const arborlu_dense& x,
             bool checked) override {
    const Call call(*this, ARBORLU_STAT_SECONDS_SOLVE);
    solve_columns(*system_, call.visit, operation, b, x, checked, statistics);
  }

  std::array<Count, 3> inertia() override {
    const Call call(*this);
    if (!is_hermitian(system_->analysed().symmetry))
      fail(ARBORLU_INVALID_INPUT,
           "inertia needs a matrix that was given as real symmetric, Hermitian or positive definite");
    system_->factor_even_if_singular();
    system_->reveal_null_pivots();
    std::array<Count, 3> counts{};
    for (const T pivot : system_->spectrum())
      ++counts[real_part(pivot) > 0 ? 0 : real_part(pivot) < 0 ? 1 : 2];
    return counts;
  }

  void report_pivots(const PivotReport& report) override {
    const Call call(*this);
    system_->factor_even_if_singular();
    const Singletons& singletons = system_->analysed().analysis.singletons;
    const Scaling& scaling = system_->weighing().scaling;
    const auto join = [](auto* out, const auto&... parts) {
      if (out != nullptr) ((out = std::copy(parts.begin(), parts.end(), out)), ...);
    };
    join(report.row_order, singletons.leading.rows, system_->tree().row_order, singletons.trailing.rows);
    join(report.column_order, singletons.leading.columns, system_->tree().column_order,
         singletons.trailing.columns);
    join(report.row_scale, scaling.rows);
    join(report.column_scale, scaling.columns);
    if (report.pivots == nullptr || system_->order() == 0) return;
    const Array<T> values = system_->tree().positions() < system_->order() ? system_->values() : Array<T>();
    const auto scaled = [&](const Singletons::List& list) {
      Array<T> pivots(list.entries.size());
      for (Index k = 0; k < length(pivots); ++k)
        pivots[k] = T(Wide<T>(values[list.entries[k]]) * scaling.rows[list.rows[k]] *
                      scaling.columns[list.columns[k]]);
      return pivots;
    };
    Array<T> pivots(system_->order());
    join(pivots.data(), scaled(singletons.leading), system_->spectrum(), scaled(singletons.trailing));
    std::memcpy(report.pivots, pivots.data(), bytes_of(pivots));
  }

 private:
  // One call on the analysed system, which leaves its time and the peak of memory in the statistics.
  class Call {
   public:
    explicit Call(TypedSolver& solver, int seconds = none)
        : solver_(solver),
          seconds_(seconds),
          threads_(solver.options.threads),
          visit(solver.device(), solver.options.stream) {
      solver.device().set_limit(solver.options.memory_limit);
    }
    ~Call() {
      if (seconds_ != none)
        solver_.statistics.set(static_cast<arborlu_statistic>(seconds_), clock_.seconds());
      solver_.statistics.set(ARBORLU_STAT_PEAK_BYTES, solver_.system_->device().peak());
    }
    Call(const Call&) = delete;
    Call& operator=(const Call&) = delete;

   private:
    TypedSolver& solver_;
    int seconds_;  // The statistic that takes the time, or none.
    Stopwatch clock_;
    ThreadScope threads_;

   public:
    const Visit visit;
  };

  Device& device() const {
    if (!system_) fail(ARBORLU_INVALID_INPUT, "there is no matrix: arborlu_analyse must succeed first");
    return system_->device();
  }

  std::unique_ptr<System<T>> system_;
};

}  // namespace

std::unique_ptr<Solver> make_solver(arborlu_scalar scalar) {
  switch (scalar) {
    case ARBORLU_FLOAT: return std::make_unique<TypedSolver<float>>();
    case ARBORLU_DOUBLE: return std::make_unique<TypedSolver<double>>();
    case ARBORLU_COMPLEX_FLOAT: return std::make_unique<TypedSolver<Complex<float>>>();
    case ARBORLU_COMPLEX_DOUBLE: return std::make_unique<TypedSolver<Complex<double>>>();
  }
  fail(ARBORLU_INVALID_INPUT, "the scalar type is {}, which is no arborlu_scalar", static_cast<int>(scalar));
}

}  // namespace arborlu::detail
