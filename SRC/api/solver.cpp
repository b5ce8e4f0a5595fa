#include "api/solver.h"

#include "base/parallel.h"
#include "base/stopwatch.h"

namespace arborlu::detail {
namespace {

// These follow from the input alone, so ranks that all meet with one do so at the same point.
bool is_verdict(arborlu_status status) {
  return status == ARBORLU_INVALID_INPUT || status == ARBORLU_SINGULAR || status == ARBORLU_INACCURATE ||
         status == ARBORLU_NOT_POSITIVE_DEFINITE;
}

// One call on an analysed problem, which leaves its time and the peak of memory in the statistics.
class ApiScope : public DeviceScope {
 public:
  ApiScope(Device& device, const Resources& resources, Statistics& statistics,
           std::optional<arborlu_statistic> seconds)
      : DeviceScope(device, resources.stream), statistics_(statistics), seconds_(seconds) {
    device.set_limit(resources.memory_limit);
  }
  ~ApiScope() {
    if (seconds_) statistics_.set(*seconds_, clock_.seconds());
    statistics_.set(ARBORLU_STAT_PEAK_BYTES, device().peak());
  }

 private:
  Statistics& statistics_;
  std::optional<arborlu_statistic> seconds_;
  Stopwatch clock_;
};

}  // namespace

Solver::Solver(arborlu_scalar scalar)
    : scalar_bytes_(scalar == ARBORLU_FLOAT            ? 4
                    : scalar == ARBORLU_COMPLEX_DOUBLE ? 16
                                                       : 8) {
  switch (scalar) {
    case ARBORLU_FLOAT: problem_.emplace<ARBORLU_FLOAT>(); return;
    case ARBORLU_DOUBLE: problem_.emplace<ARBORLU_DOUBLE>(); return;
    case ARBORLU_COMPLEX_FLOAT: problem_.emplace<ARBORLU_COMPLEX_FLOAT>(); return;
    case ARBORLU_COMPLEX_DOUBLE: problem_.emplace<ARBORLU_COMPLEX_DOUBLE>(); return;
  }
  fail(ARBORLU_INVALID_INPUT, "the scalar type is {}, which is no arborlu_scalar", static_cast<int>(scalar));
}

Solver::Solver(arborlu_scalar scalar, const Communicator& ranks, const arborlu_grid& shape) : Solver(scalar) {
  grid_ = {ranks, shape};
  is_distributed_ = true;
  if (ranks.minimum(scalar) != scalar)
    fail(ARBORLU_INVALID_INPUT, "the ranks were given different scalar types");
}

void Solver::set_local_rows(Extent rows) {
  if (!is_distributed_) fail(ARBORLU_INVALID_INPUT, "the solver was not made by arborlu_create_distributed");
  local_rows_ = rows;
}

void Solver::collectively(const std::function<void()>& work) {
  const ThreadScope scope(threads());
  const ProgressScope progress(options.resources.watcher);
  if (!is_distributed_) return work();
  has_entered_ = false;
  try {
    grid_.ranks.together(work);
  } catch (const AgreedError& error) {
    if (has_entered_ && kind_ == Input::system && !(error.unanimous() && is_verdict(error.status())))
      is_out_of_step_ = true;
    throw;
  }
}

void Solver::require_analysis() const {
  if (!order_) fail(ARBORLU_INVALID_INPUT, "there is no matrix: arborlu_analyse must succeed first");
  if (least_squares) fail(ARBORLU_INVALID_INPUT, "this call does not take a rectangular matrix");
}

CallerColumns Solver::operand(const arborlu_dense& dense, const char* name, bool is_border) const {
  require_analysis();
  if (members_) fail(ARBORLU_INVALID_INPUT, "this call needs a single system, but a batch was analysed last");
  if (blocks_)
    return block_of(is_border ? *border_blocks_ : *blocks_, {dense, options.resources.row_major},
                    scalar_bytes_, name);
  return columns_of(dense, is_border ? length(agreed_.schur_unknowns) : *order_, name);
}

void Solver::forget_problem() {
  std::visit([](auto& problem) { problem.reset(); }, problem_);
  grid_.share.reset();
}

void Solver::make_problem(const Input& input) {
  forget_problem();
  statistics_ = {};
  const auto make = [&](auto& problem) {
    return problem.emplace(input, agreed_, grid_, statistics_).order();
  };
  order_ = std::visit(make, problem_);
}

void Solver::keep_block() {
  if (!kept_) kept_ = std::visit([&](auto& problem) { return problem->copy_block(stream()); }, problem_);
}

// The new values of a call that failed may have reached only some ranks, and then none count.
void Solver::start_afresh() {
  keep_block();
  arborlu_matrix a = kept_->matrix();
  if (is_loading_) a.values = nullptr;
  make_problem({.kind = Input::system,
                .matrices = &a,
                .count = 1,
                .blocks = blocks_->is_divided() ? &*blocks_ : nullptr});
}

template <class Work>
auto Solver::run(Call call, Work work) {
  require_analysis();
  if (call.needs_single && kind_ != Input::system)
    fail(ARBORLU_INVALID_INPUT, "this call needs a single system, but a batch was analysed last");
  const auto all = grid_.ranks.allgather(
      std::pair(options.checks, call.operation != nullptr ? *call.operation : ARBORLU_NO_TRANSPOSE));
  for (const auto& [checks, operation] : all)
    if (kind_ == Input::system && operation != all[0].second)
      fail(ARBORLU_INVALID_INPUT, "the ranks were given different operations");
  if (all[0].second < ARBORLU_NO_TRANSPOSE || all[0].second > ARBORLU_CONJUGATE_TRANSPOSE)
    fail(ARBORLU_INVALID_INPUT, "the operation is {}, which is no arborlu_operation", +all[0].second);
  if (call.operation != nullptr) *call.operation = all[0].second;
  agreed_.checks = all[0].first;
  agreed_.resources = options.resources;
  has_entered_ = true;
  if (is_out_of_step_) start_afresh();
  return std::visit(
      [&](auto& problem) {
        const ApiScope scope(problem->system().device(), agreed_.resources, statistics_, call.seconds);
        const auto blocking = problem->block();
        if (is_out_of_step_ && wants_factors_) problem->factor();
        if (is_out_of_step_) grid_.ranks.check_in(Collective::call);
        is_out_of_step_ = is_loading_ = false;
        kept_.reset();
        return work(*problem, scope);
      },
      problem_);
}

void Solver::visit(Call call, const std::function<void(AnyProblem, const DeviceScope&)>& work) {
  run(call, [&](auto& problem, auto& scope) { work(&problem, scope); });
}

void Solver::forget_analysis() {
  forget_problem();
  order_.reset();
  blocks_.reset();
  members_.reset();
  kept_.reset();
  reports_.clear();
  least_squares.reset();
  wants_factors_ = is_out_of_step_ = is_loading_ = false;
}

void Solver::analyse(const Input& input, const Options& chosen) {
  const Communicator& ranks = grid_.ranks;
  ranks.check_in(Collective::call);
  forget_analysis();
  statistics_ = shared_statistics_ = {};
  kind_ = input.kind;
  agreed_ = chosen;
  ranks.broadcast(agreed_.analysis);
  if (kind_ != Input::system) ranks.broadcast(agreed_.user_order);
  ranks.broadcast(agreed_.schur_unknowns);
  try {
    if (!is_distributed_) {
      make_problem(input);
    } else if (kind_ != Input::system) {
      const LocalInput local = members_.emplace(ranks, input, scalar_bytes_, stream()).take_input();
      make_problem(local.input);
    } else {
      const GivenBlock own = agree_on_blocks(ranks, *input.matrices, local_rows_);
      blocks_ = own.blocks;
      border_blocks_.emplace(ranks, Range{0, ranks.rank() == 0 ? length(agreed_.schur_unknowns) : 0});
      make_problem({.kind = Input::system,
                    .matrices = &own.matrix,
                    .count = 1,
                    .adopt = input.adopt,
                    .blocks = blocks_->is_divided() ? &*blocks_ : nullptr});
      given_ = own.matrix.entries;
    }
    base_ = ranks.rank() == 0 && input.count > 0 ? input.matrices->base : 0;
    member_count_ = input.count;
    ranks.broadcast(base_);
    ranks.broadcast(member_count_);
    if (is_divided()) shared_statistics_ = share_statistics(ranks, statistics_);
    reports_.resize(member_count_);
    ranks.check_in(Collective::call);
  } catch (...) {
    forget_analysis();
    throw;
  }
}

void Solver::conclude(Reports reports) {
  if (is_divided()) {
    shared_statistics_ = share_statistics(grid_.ranks, statistics_);
    reports = share_reports(grid_.ranks, reports);
  }
  grid_.ranks.check_in(Collective::call);
  reports_ = std::move(reports);
}

void Solver::judge() const {
  const auto failed = [](const MemberReport& report) { return report.failed(); };
  const auto first = std::find_if(reports_.begin(), reports_.end(), failed);
  if (first == reports_.end()) return;
  if (kind_ == Input::system) throw Error(first->status, first->message);
  fail(first->status, "{} of {} members failed. Member {}: {}", std::count_if(first, reports_.end(), failed),
       reports_.size(), first - reports_.begin() + base_, first->message);
}

void Solver::factor(std::optional<Values> fresh) {
  if (!fresh) grid_.ranks.check_in(Collective::call);
  Bytes local;
  if (fresh && members_) {
    local = members_->take_values(fresh->values, fresh->memory, stream());
    fresh = {local.data(), ARBORLU_HOST_MEMORY};
  } else if (fresh && blocks_) {
    if (given_ > 0) check_array(fresh->values, fresh->memory, "the values");
    grid_.ranks.check_in(Collective::broadcast);
  }
  wants_factors_ = false;
  conclude(run({ARBORLU_STAT_SECONDS_FACTOR}, [&](auto& problem, auto& scope) {
    if (fresh) {
      is_loading_ = true;
      problem.load(scope, *fresh);
      if (blocks_) grid_.ranks.check_in(Collective::call);
      is_loading_ = false;
    }
    return problem.factor();
  }));
  wants_factors_ = true;
  judge();
}

void Solver::prepare_enqueue(arborlu_operation operation, Count columns) {
  if (is_distributed_)
    fail(ARBORLU_INVALID_INPUT, "the ranks of a grid wait for each other, so its calls cannot be enqueued");
  if (columns < 0) fail(ARBORLU_INVALID_INPUT, "the number of columns is {}", columns);
  run({{}, &operation},
      [&](auto& problem, auto&) { problem.prepare_enqueue(operation != ARBORLU_NO_TRANSPOSE, columns); });
}

void Solver::release_factors() {
  const ThreadScope team(threads());
  if (!least_squares) require_analysis();
  wants_factors_ = false;
  if (is_out_of_step_) {
    keep_block();
    return forget_problem();
  }
  const auto release = [&](auto& problem) {
    const DeviceScope scope(problem->system().device(), stream());
    problem->release_factors();
  };
  std::visit(release, problem_);
}

// Where rank 0's X is its B, so is each rank's, since a member with invalid input then keeps its B.
Reports Solver::solve_divided(arborlu_operation operation, const arborlu_dense& b, const arborlu_dense& x,
                              bool checked) {
  MemberColumns given(*members_, {b, options.resources.row_major}, scalar_bytes_, "B", stream()),
      found(*members_, {x, options.resources.row_major}, scalar_bytes_, "X", stream());
  const bool in_place =
      grid_.ranks.any(grid_.ranks.rank() == 0 && x.values == b.values && x.columns == b.columns);
  MemberColumns& rhs = in_place ? found : given;
  rhs.take();
  Reports reports = run({ARBORLU_STAT_SECONDS_SOLVE, &operation}, [&](auto& problem, auto& scope) {
    return solve_columns(problem.without_border(), scope, {operation, rhs.view, found.view, checked, true});
  });
  found.deliver();
  return reports;
}

void Solver::solve(arborlu_operation operation, const arborlu_dense& b, const arborlu_dense& x,
                   bool checked) {
  if (members_) {
    conclude(solve_divided(operation, b, x, checked));
  } else {
    const CallerColumns given = operand(b, "B"), found = operand(x, "X");
    conclude(run({ARBORLU_STAT_SECONDS_SOLVE, &operation}, [&](auto& problem, auto& scope) {
      return solve_columns(problem.without_border(), scope,
                           {operation, given, found, checked, kind_ != Input::system});
    }));
  }
  judge();
}

Array<Inertia> Solver::inertias() {
  Reports reports;
  const Array<Inertia> own =
      run({}, [&](auto& problem, auto&) { return find_inertias(problem.factored(), reports); });
  conclude(std::move(reports));
  return is_divided() ? grid_.ranks.concatenate(own) : own;
}

Array<Determinant> Solver::determinants() {
  Reports reports;
  const Array<Determinant> own =
      run({}, [&](auto& problem, auto&) { return find_determinants(problem.factored(), reports); });
  conclude(std::move(reports));
  return is_divided() ? grid_.ranks.concatenate(own) : own;
}

Array<Prediction> Solver::predict(const arborlu_grid& shape, Count columns) {
  return run({.needs_single = true}, [&](auto& problem, auto&) { return problem.predict(shape, columns); });
}

void Solver::report_pivots(PivotArrays out) {
  const bool only_orders =
      !grid_.ranks.any(out.pivots != nullptr || out.row_scale != nullptr || out.column_scale != nullptr);
  run({.needs_single = true}, [&](auto& problem, auto&) {
    auto& system = problem.system();
    detail::report_pivots(only_orders && system.border() == nullptr ? system : problem.without_border(), out);
  });
}

double Solver::condition(arborlu_operation operation) {
  return run({{}, &operation, true},
             [&](auto& problem, auto&) { return estimate_condition(problem.factored(), operation); });
}

// A rank without rows may have given any number of columns.
void Solver::bound_error(arborlu_operation operation, const arborlu_dense& b, const arborlu_dense& x,
                         double* bounds) {
  const CallerColumns given = operand(b, "B"), found = operand(x, "X");
  Array<double> all(std::max(given.columns(), b.columns), 0.0);
  run({{}, &operation, true}, [&](auto& problem, auto& scope) {
    bound_errors(problem.without_border(), scope, operation, given, found, all.data());
  });
  std::copy_n(all.begin(), b.columns, bounds);
}

Count Solver::null_space(arborlu_operation operation, const arborlu_dense& basis) {
  const CallerColumns found = operand(basis, "the basis");
  return run({{}, &operation, true}, [&](auto& problem, auto& scope) {
    return find_null_space(problem.without_border(), scope, operation, found);
  });
}

void Solver::schur(const arborlu_dense& s) {
  const CallerColumns found = operand(s, "S", true);
  conclude({run({.needs_single = true}, [&](auto& problem, auto& scope) {
    return find_schur(problem.with_border(), scope, found);
  })});
  judge();
}

void Solver::solve_interior(arborlu_operation operation, const arborlu_dense& b, const arborlu_dense* x2,
                            const arborlu_dense& result) {
  std::vector inputs{operand(b, "B")};
  if (x2) inputs.push_back(operand(*x2, "X2", true));
  const CallerColumns found = operand(result, x2 ? "X" : "G", !x2);
  conclude({run({ARBORLU_STAT_SECONDS_SOLVE, &operation, true}, [&](auto& problem, auto& scope) {
    return detail::solve_interior(problem.with_border(), scope, operation, inputs, found);
  })});
  judge();
}

}  // namespace arborlu::detail
