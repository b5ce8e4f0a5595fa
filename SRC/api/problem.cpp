#include "api/problem.h"

#include "CplusplusFactor/adapters/engines.h"
#include "base/parallel.h"
#include "base/stopwatch.h"
#include "device/stream_ordered.h"
#include "factors/whole_matrix.h"
#include "saved/system.h"
#include "sparse/fields.h"
#include "system/augmented.h"
#include "system/divided_member.h"
#include "system/placement.h"

namespace arborlu::detail {

template <class T>
Problem<T>::Problem(const Input& input, const Options& options, Grid& grid, Statistics& statistics)
    : is_batch_(input.kind != Input::system) {
  const Stopwatch clock;
  const ProgressScope progress(ARBORLU_PHASE_ANALYSIS, 1);
  const std::span<const arborlu_matrix> matrices = checked_matrices(input);
  const arborlu_memory memory = matrices.empty() ? ARBORLU_HOST_MEMORY : matrices.front().memory;
  Count entries = 0;
  for (const arborlu_matrix& a : matrices)
    entries += a.entries * (input.kind == Input::uniform_batch ? input.count : 1);
  Grid& sharers = is_batch_ ? alone_ : grid;
  entries = sharers.ranks.sum(entries);
  const std::future<void> loading = anticipate_gpu(options.analysis.device, memory, entries);
  auto analysed =
      analyse_members<T>(input, options, gpu_is_likely(options.analysis.device, memory, entries), sharers);
  const Analysis* single = is_batch_ ? nullptr : analysed->members.front().analysis.get();
  statistics.set(ARBORLU_STAT_SECONDS_SCALING, single ? single->scaling_seconds : 0);
  statistics.set(ARBORLU_STAT_SECONDS_ORDERING, single ? single->ordering_seconds : clock.seconds());

  advance_to(0.9);
  const Stopwatch planning;
  const double weight = (is_complex<T> ? 4.0 : 1.0) / (is_symmetric(analysed->symmetry) ? 2 : 1);
  device_ = choose_device(
      options, memory, analysed->members,
      {weight, is_single<T> || options.analysis.mixed || options.analysis.compress == ARBORLU_ALWAYS}, grid);
  if (StreamOrdered* ordered = options.allocator ? StreamOrdered::of(*device_) : nullptr)
    ordered->use_allocator(*options.allocator);
  {
    // The limit is not yet in force: the prediction must be there for a caller whose limit is too low.
    const DeviceScope scope(*device_, options.resources.stream);
    const NamedRange range(*device_, "plan");
    backend_ = make_backend<T>(*device_, options.analysis.tile_size);
    system_.emplace(std::move(analysed), *backend_, sharers, options.analysis, options.checks, statistics,
                    make_augmented<T>);
    const bool has_values = !sharers.ranks.any(std::any_of(matrices.begin(), matrices.end(), lacks_values));
    system_->prepare(has_values ? stage(scope, matrices) : nullptr, has_values);
    device_->synchronize();
  }
  statistics.set(ARBORLU_STAT_DEVICE, device_->is_gpu() ? ARBORLU_DEVICE_GPU : ARBORLU_DEVICE_CPU);
  statistics.set(ARBORLU_STAT_THREADS, omp_get_max_threads());
  statistics.set(ARBORLU_STAT_MEMBERS, is_batch_ ? input.count : 0);
  statistics.set(ARBORLU_STAT_ORDER, order());
  statistics.set(ARBORLU_STAT_ENTRIES, sharers.ranks.sum(system_->matrix().host().pattern.entries()));
  statistics.set(ARBORLU_STAT_PEAK_BYTES, device_->peak());
  statistics.set(ARBORLU_STAT_SECONDS_PLANNING, planning.seconds());
  statistics.set(ARBORLU_STAT_SECONDS_ANALYSIS, clock.seconds());
  ProgressScope::finish();
}

// A structurally singular system has no factors either, but says so itself wherever that matters.
template <class T>
System<T>& Problem<T>::factored() {
  if (must_factor_) {
    const Reports reports = factor();
    if (!is_batch_ && reports.front().failed() && reports.front().status != ARBORLU_SINGULAR)
      throw Error(reports.front().status, reports.front().message);
  }
  const arborlu_status fault = is_batch_ ? ARBORLU_SUCCESS : system_->members().front().fault.status;
  if (!system_->has_promised_factors() || (fault != ARBORLU_SUCCESS && fault != ARBORLU_SINGULAR))
    fail(ARBORLU_INVALID_INPUT,
         "there are no factors: arborlu_factor or arborlu_refactor must succeed first");
  return *system_;
}

template <class T>
System<T>& Problem<T>::without_border() {
  if (system_->border() != nullptr)
    fail(ARBORLU_INVALID_INPUT,
         "the matrix has Schur unknowns, so it is solved by arborlu_condense and arborlu_expand");
  return factored();
}

template <class T>
System<T>& Problem<T>::with_border() {
  if (system_->border() == nullptr)
    fail(ARBORLU_INVALID_INPUT,
         "there are no Schur unknowns: arborlu_set_schur_unknowns must come before the analysis");
  return factored();
}

template <class T>
Reports Problem<T>::factor() {
  system_->factor();
  must_factor_ = false;
  Reports reports;
  for (const Member& member : system_->members()) reports.push_back(member.fault);
  return reports;
}

template <class T>
void Problem<T>::release_factors() {
  const BlockingScope blocking(*this);
  enqueuer_.reset();
  must_factor_ = false;
  system_->release_factors();
}

template <class T>
void Problem<T>::prepare_enqueue(bool transposes, Count columns) {
  const bool has_met_suspects = enqueuer_ && enqueuer_->has_met_suspects();
  enqueuer_.reset();
  if (columns > 0) enqueuer_.emplace(without_border(), transposes, columns, has_met_suspects);
}

template <class T>
Enqueuer<T>& Problem<T>::enqueuer() {
  if (!enqueuer_)
    fail(ARBORLU_INVALID_INPUT, "nothing is prepared: arborlu_prepare_enqueue must succeed first");
  enqueuer_->require_ready();
  return *enqueuer_;
}

template <class T>
Problem<T>::BlockingScope::BlockingScope(Problem& problem) : problem_(problem) {
  if (!problem.enqueuer_ || !problem.enqueuer_->take_changed()) return;
  problem.must_factor_ = true;
  problem.system_->load(nullptr);
}

template <class T>
const T* Problem<T>::stage(const DeviceScope& scope, const void* values, arborlu_memory memory) {
  const Count count = system_->whole().host().map.given;
  if (count > 0) check_array(values, memory, "the values");
  if (count == 0 || scope.reaches(values, memory, alignof(T))) return static_cast<const T*>(values);
  scope.copy(staged_.reserve(*device_, count), values, count * Count{sizeof(T)}, memory);
  return staged_.data();
}

template <class T>
const T* Problem<T>::stage(const DeviceScope& scope, std::span<const arborlu_matrix> matrices) {
  if (matrices.size() == 1) return stage(scope, matrices.front().values, matrices.front().memory);
  T* next = staged_.reserve(*device_, system_->whole().host().map.given);
  for (const arborlu_matrix& a : matrices)
    scope.copy(std::exchange(next, next + a.entries), a.values, a.entries * Count{sizeof(T)}, a.memory);
  return staged_.data();
}

arborlu_matrix KeptBlock::matrix() const {
  arborlu_matrix a = fields;
  std::tie(a.rows, a.columns) = std::pair(entries.rows.data(), entries.columns.data());
  a.values = values.empty() ? nullptr : values.data();
  return a;
}

template <class T>
KeptBlock Problem<T>::copy_block(void* stream) {
  const DeviceScope scope(*device_, stream);
  const int base = system_->analysed().base;
  KeptBlock block{{order(), system_->whole().host().map.given, nullptr, nullptr, nullptr, ARBORLU_TRIPLETS,
                   ARBORLU_INT32, base, saved::declared_symmetry(*system_), ARBORLU_HOST_MEMORY},
                  own_triplets(system_->whole()),
                  saved::values_of(*system_)};
  for (Array<Index>* lines : {&block.entries.rows, &block.entries.columns})
    for (Index& i : *lines) i += base;
  return block;
}

template <class T>
Array<Prediction> Problem<T>::predict(const arborlu_grid& shape, Count columns) {
  system_->store().release();
  const Communicator& ranks = system_->ranks();
  const Count held = ranks.sum(device_->held() + system_->bytes_to_solve());
  const Member& member = system_->members().front();
  const std::shared_ptr<const Tree> tree =
      member.halo ? gather_member(member, true).tree : system_->tree_for_grid();
  const Pattern gathered =
      member.halo ? gather_rows(member.matrix->pattern, *member.halo).pattern : Pattern();
  Array<Prediction> found;
  if (ranks.rank() == 0) {
    const Count size = Count{shape.rows} * shape.columns * shape.layers,
                column = member.order() * Count{sizeof(T)};
    const Index width =
        pass_width(*device_, {}, columns,
                   {[](Index) { return Count{0}; }, (tree->start.back() * Count{sizeof(T)} + column) / size,
                    static_cast<Count>(cost_of(*tree).entries * sizeof(T)) / size});
    // The checks of each further column have vectors of their own.
    const Count vectors = Count{width - 1} * Refinement<T>::vectors;
    const Pattern& a = member.halo ? gathered : member.matrix->pattern;
    DryRun request{.shape = shape,
                   .tile = system_->analysed().mapping.tile,
                   .symmetry = system_->factored_symmetry(),
                   .columns = width,
                   .matrix_bytes = held + vectors * column,
                   .copied_row_bytes = size > 1 ? width * Count{sizeof(T)} : 0};
    if (!is_single<T> && system_->store().is_mixed()) {
      // The single-precision side has its own values and vectors, and scale factors of 1.
      request.matrix_bytes += (a.entries() + Count{width} * a.order()) * Count{sizeof(Narrow<T>)} +
                              a.order() * Count{sizeof(double)};
      found = predict_ranks(*make_backend<Narrow<T>>(*device_, request.tile), *tree, a, request);
    } else {
      found = predict_ranks(*backend_, *tree, a, request);
    }
  }
  ranks.broadcast(found);
  return found;
}

ARBORLU_INSTANTIATE_CLASS(Problem);

}  // namespace arborlu::detail
