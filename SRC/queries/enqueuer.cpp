#include "queries/enqueuer.h"

#include "CplusplusFactor/cuda/verdicts.h"
#include "device/stream_ordered.h"
#include "device/transpose.h"

namespace arborlu::detail {
namespace {

// The system's workspace has these, each for the columns of one pass.
enum Vector { residual_vector, trial_vector, staged_b, staged_x, vector_count };

void require_with_device(const DeviceScope& scope, bool lies_with_it, const char* name) {
  if (lies_with_it) return;
  const bool gpu = scope.device().is_gpu();
  fail(ARBORLU_INVALID_INPUT,
       "this solver factors on a {}, so an enqueued call needs {} in {} memory, and aligned for its type",
       gpu ? "GPU" : "CPU", name, gpu ? "that GPU's" : "host");
}

}  // namespace

template <class T>
Enqueuer<T>::Enqueuer(System<T>& system, bool transposes, Count columns, bool has_met_suspects)
    : system_(system),
      a_(system.matrix()),
      transposes_(transposes),
      width_(static_cast<Index>(std::min<Count>(columns, most_columns))),
      has_met_suspects_(has_met_suspects),
      marks_(system.device(), 1),
      states_(system.device(),
              narrow(Count{system.member_count()} * width_, "the members times the columns")),
      coefficients_(system.device(), 3 * states_.size()) {
  system.factored();
  clear_marks();
  prepare();
}

template <class T>
Enqueuer<T>::~Enqueuer() {
  if (StreamOrdered* ordered = StreamOrdered::of(system_.device())) ordered->end_hold();
}

template <class T>
bool Enqueuer<T>::take_changed() {
  if (!has_enqueued_) return false;
  Marks marks;
  system_.device().download(&marks, marks_.data(), 1);
  if (marks.unchanged == 0 || marks.unsuspected == 0) clear_marks();
  if (marks.unsuspected == 0 && !std::exchange(has_met_suspects_, true)) planned_ = nullptr;
  return marks.unchanged == 0;
}

template <class T>
void Enqueuer<T>::clear_marks() {
  const Marks marks;
  system_.device().download(marks_.data(), &marks, 1);
}

template <class T>
bool Enqueuer<T>::is_ready() const {
  const StreamOrdered* ordered = StreamOrdered::of(system_.device());
  return system_.store().factorizations() > 0 && planned_ == &system_.store().tree() &&
         (ordered == nullptr || ordered->is_held());
}

template <class T>
void Enqueuer<T>::require_ready() const {
  if (!is_ready())
    fail(ARBORLU_INVALID_INPUT,
         "a call that failed has lost what was prepared: call arborlu_prepare_enqueue again");
}

template <class T>
void Enqueuer<T>::renew() noexcept try {
  if (!is_ready() && system_.store().factorizations() > 0) prepare();
} catch (const std::exception&) {
  planned_ = nullptr;
}

template <class T>
void Enqueuer<T>::prepare() {
  if (system_.factored().compression().is_unasked())
    fail(ARBORLU_OUT_OF_MEMORY, "enqueued calls need exact factors, and those do not fit the device");
  if (system_.store().compression().is_on()) system_.promote();
  if (system_.factored().factors().counts().spilled_bytes > 0)
    fail(ARBORLU_OUT_OF_MEMORY,
         "enqueued calls need all the factors on the GPU, and some lie in host memory");
  system_.workspace(Count{vector_count} * width_);
  // A suspect solution is cleared by one more solve, which must be queued whether or not it is needed. That
  // shows nothing where a null pivot may have been fixed.
  const Array<PivotKind>& kinds = system_.store().tree().kinds;
  screens_ = a_.order() > 0 && std::ranges::find(kinds, PivotKind::null) == kinds.end() &&
             (has_met_suspects_ || may_be_suspect());
  if (screens_ && first_piece_.size() == 0) cut_pieces();
  warm_up();
  system_.device().synchronize();
  planned_ = &system_.store().tree();
  if (StreamOrdered* ordered = StreamOrdered::of(system_.device())) ordered->hold();
}

// Whether an even load leaves a residual that is nearly suspect. That of inexact factors will be refined down
// to the rounding errors of the product.
template <class T>
bool Enqueuer<T>::may_be_suspect() {
  constexpr double margin = 30;
  const Rules rules = Rules::of<T>(0);
  const Columns<T> b = vectors(staged_b), x = vectors(staged_x);
  const Array<T> ones(a_.order(), T(1));
  system_.device().download(b.values, ones.data(), a_.order());
  apply(ARBORLU_NO_TRANSPOSE, b, x, 1);
  const Cells<Errors> errors =
      a_.residual(ARBORLU_NO_TRANSPOSE, b, x, vectors(residual_vector), 1, rules.levels());
  return std::ranges::any_of(errors, [&](const Errors& e) {
    return margin * e.residual_share > rules.suspect &&
           margin * epsilon<T> * e.solution > rules.suspect * e.relative_rhs;
  });
}

// One thread sums a piece, and one the pieces of a member, so both have about as many terms.
template <class T>
void Enqueuer<T>::cut_pieces() {
  Array<Range> pieces;
  Array<Index> first(1, 0);
  for (Index k = 0; k < system_.member_count(); ++k) {
    const Range rows = a_.segments().rows(k);
    const auto size = static_cast<Count>(std::sqrt(rows.size())) + 1;
    for (Count i = rows.begin; i < rows.end; i += size)
      pieces.push_back({static_cast<Index>(i), static_cast<Index>(std::min<Count>(i + size, rows.end))});
    first.push_back(length(pieces));
  }
  Device& device = system_.device();
  sums_.reserve(device, 2 * Count{width_} * length(pieces));
  device.download(pieces_.reserve(device, length(pieces)), pieces.data(), length(pieces));
  device.download(first_piece_.reserve(device, length(first)), first.data(), length(first));
}

// Runs all that may be enqueued, so that its memory is allocated, its kernels are loaded and its graphs are
// made. The widest pass comes first, since more memory would undo the graphs.
template <class T>
void Enqueuer<T>::warm_up() {
  Device& device = system_.device();
  const Columns<T> b = vectors(staged_b), x = vectors(staged_x);
  if (!device.is_gpu() || a_.order() == 0) return;
  system_.store().factors().factor(a_.scaled());
  device.zero(b.values, b.ld * width_ * Count{sizeof(T)});
  cuda::transpose(device, {reinterpret_cast<std::byte*>(x.values), sizeof(T),
                           reinterpret_cast<std::byte*>(b.values), sizeof(T), 1, 1, sizeof(T)});
  for (Index columns = width_; columns > 0; --columns) {
    if (columns < width_ && columns > 1 && columns % column_group != 0) continue;
    for (const Index refinements : {0, 1}) {
      solve_pass({ARBORLU_NO_TRANSPOSE, b, x, columns}, refinements, {});
      if (transposes_) solve_pass({ARBORLU_TRANSPOSE, b, x, columns}, refinements, {});
    }
  }
}

template <class T>
void Enqueuer<T>::refactor(const DeviceScope& scope, const void* values, arborlu_memory memory) {
  if (a_.host().map.given == 0) return;
  check_array(values, memory, "the values");
  require_with_device(scope, scope.reaches(values, memory, alignof(T)), "the values");
  has_enqueued_ = true;
  system_.device().zero(&marks_.data()->unchanged, sizeof(int));
  a_.queue_load(static_cast<const T*>(values));
  system_.store().factors().factor(a_.scaled());
}

template <class T>
void Enqueuer<T>::solve(const DeviceScope& scope, arborlu_operation operation, const CallerColumns& b,
                        const CallerColumns& x, Index refinements, arborlu_verdict* verdicts) {
  if (operation != ARBORLU_NO_TRANSPOSE && !transposes_)
    fail(ARBORLU_INVALID_INPUT,
         "a transposed solve needs arborlu_prepare_enqueue to be given a transpose too");
  x.require_columns_of(b);
  if (b.columns() == 0) return;
  for (const CallerColumns* array : {&b, &x})
    require_with_device(scope, a_.order() == 0 || array->lies_with(scope), array->name());
  if (verdicts != nullptr) {
    const arborlu_memory memory = scope.device().is_gpu() ? ARBORLU_DEVICE_MEMORY : ARBORLU_HOST_MEMORY;
    check_array(verdicts, memory, "the verdicts");
    require_with_device(scope, scope.reaches(verdicts, memory, alignof(arborlu_verdict)), "the verdicts");
  }
  has_enqueued_ = true;
  const bool stages_b = a_.order() > 0 && !b.is_reached_by(scope);
  const bool stages_x = a_.order() > 0 && (!x.is_reached_by(scope) || x.overlaps(b));
  const auto columns_of = [&](const CallerColumns& array, Count first) {
    return Columns<T>{a_.order() == 0 ? nullptr : reinterpret_cast<T*>(array.column(first)),
                      array.leading_dimension()};
  };
  for (Count first = 0; first < b.columns(); first += width_) {
    const auto columns = static_cast<Index>(std::min<Count>(width_, b.columns() - first));
    const Columns<T> given = stages_b ? vectors(staged_b) : columns_of(b, first);
    const Columns<T> found = stages_x ? vectors(staged_x) : columns_of(x, first);
    if (stages_b) b.read(scope, first, columns, given.values, given.ld);
    solve_pass({operation, given, found, columns}, refinements,
               {verdicts != nullptr ? verdicts + first : nullptr, b.columns()});
    if (stages_x) x.write(scope, first, columns, found.values, found.ld);
  }
}

template <class T>
void Enqueuer<T>::apply(arborlu_operation operation, Columns<const T> b, Columns<T> x, Index columns) {
  if (a_.order() > 0) system_.store().factors().apply(a_.scaled(), operation, b, x, columns);
}

// y := alphas x, in the cells whose alpha is not 0.
template <class T>
void Enqueuer<T>::combine(const Wide<T>* alphas, Columns<const T> x, Columns<T> y, Index columns,
                          bool conjugated) {
  a_.backend().for_rows(a_.order(), columns,
                        Combine<T>{.alpha = 0,
                                   .x = x,
                                   .beta = 0,
                                   .y = y,
                                   .alphas = alphas,
                                   .map = a_.segments().map(columns),
                                   .conjugated = conjugated});
}

template <class T>
void Enqueuer<T>::run(const JudgeCells<T>& judge) {
  const Index cells = system_.member_count() * judge.columns;
  if (system_.device().is_gpu()) return cuda::judge_cells(system_.device(), cells, judge);
  Maxima unused{};
  for (Index cell = 0; cell < cells; ++cell) judge(cell, 0, unused);
}

// The steps of Refinement, with a cell's decisions as coefficients on the device.
template <class T>
void Enqueuer<T>::solve_pass(const Equations<T>& equations, Index refinements,
                             Columns<arborlu_verdict> verdicts) {
  const auto& [operation, b, x, columns] = equations;
  const Columns<T> r = vectors(residual_vector), trial = vectors(trial_vector);
  const Count cells = states_.size();
  JudgeCells<T> judge{.rules = Rules::of<T>(system_.checks().tolerance),
                      .columns = columns,
                      .states = states_.data(),
                      .kept = coefficients_.data(),
                      .shrink = coefficients_.data() + cells,
                      .blank = coefficients_.data() + 2 * cells,
                      .unsuspected = &marks_.data()->unsuspected,
                      .verdicts = verdicts};
  for (Index step = 0; step <= refinements; ++step) {
    judge.is_trial = step > 0;
    judge.concludes = step == refinements && !screens_;
    const Columns<T> solution = judge.is_trial ? trial : x;
    apply(operation, judge.is_trial ? r : b, solution, columns);
    if (judge.is_trial) a_.backend().for_rows(a_.order(), columns, Combine<T>{1, x, 1, trial});
    std::tie(judge.residual, judge.norms) =
        a_.queue_residual(operation, b, solution, r, columns, judge.rules.levels());
    run(judge);
    if (judge.is_trial) combine(judge.kept, trial, x, columns);
  }
  if (screens_) {
    judge.residual = nullptr;
    judge.concludes = true;
    judge.cancellation = measure_cancellation(equations, judge.shrink);
    run(judge);
  }
  combine(judge.blank, x, x, columns);
}

// The steps of is_clear_of_null_vectors.
template <class T>
CancellationSums<Wide<T>> Enqueuer<T>::measure_cancellation(const Equations<T>& equations,
                                                            const Wide<T>* shrink) {
  const auto& [operation, b, x, columns] = equations;
  const Columns<T> terms = vectors(residual_vector), u = terms.from(columns);
  const bool transposed = operation == ARBORLU_TRANSPOSE;
  combine(shrink, x, terms, columns, transposed);
  apply(operation == ARBORLU_NO_TRANSPOSE ? ARBORLU_CONJUGATE_TRANSPOSE : ARBORLU_NO_TRANSPOSE, terms, u,
        columns);
  combine(shrink, u, u, columns);
  a_.queue_bilinear_terms(operation, u, !transposed, b, x, terms, columns);
  const Columns<Wide<T>> sums{sums_.data(), pieces_.size()};
  a_.backend().for_rows(static_cast<Index>(pieces_.size()), 2 * columns,
                        PartialDot<T>{{}, terms, pieces_.data(), sums});
  return {sums, sums.from(columns), first_piece_.data()};
}

ARBORLU_INSTANTIATE_CLASS(Enqueuer);

}  // namespace arborlu::detail
