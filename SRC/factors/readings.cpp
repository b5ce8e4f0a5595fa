#include "factors/readings.h"

#include "CplusplusFactor/cpu/cpu_backend.h"
#include "CplusplusFactor/grid/tree_transfer.h"
#include "CplusplusFactor/results/records.h"
#include "comm/grid.h"
#include "queries/verify.h"

namespace arborlu::detail {
namespace {

constexpr double strict_threshold = 0.3;  // No repair's search has a higher one.

// Nothing refines what the caller does with single factors, so they keep to a strict threshold that it has
// set. A matching's scales can span many decades, and L U would then be near to A only in that scaling.
template <class T>
void enforce_threshold(System<T>& system) {
  if (system.checks().pivot_threshold < strict_threshold || system.has_shown_factors() ||
      system.analysed().symmetry == Symmetry::definite)
    return;
  // It counts as the last search, or a verification could go back to a matching's scales.
  const Repair search{.kind = Repair::search,
                      .rung = searches_on_ladder - 1,
                      .scaling = ScalingMethod::equilibration,
                      .fixes_null_pivots = false};
  std::vector<MemberRepair> searches;
  for (Index k = 0; k < system.member_count(); ++k)
    if (!system.members()[k].history.augmented) searches.push_back({k, search, false});
  system.repair(std::move(searches));
}

}  // namespace

template <class T>
WholeFactors<T>::WholeFactors(System<T>& system, bool on_host) : a_(&system.matrix()) {
  const Communicator &ranks = system.grid().ranks, alone;
  FactorStore<T>& store = system.store();
  if (!on_host && ranks.size() == 1) {
    stored_.emplace(*store.factors().stored().full);
    return;
  }
  const Tree& tree = whole_tree(system);
  WholeMatrix<T> whole(system);
  std::optional<Records<T>> to;
  if (ranks.rank() == 0) {
    if (on_host) host_backend_ = cpu::make_backend<T>(*(host_ = cpu::make_device()), 0);
    Backend<T>& backend = on_host ? *host_backend_ : system.matrix().backend();
    a_ = &copy_of_a_.emplace(backend, whole.matrix, false, nullptr,
                             Array<Index>{0, whole.matrix->pattern.order()});
    copy_of_a_->load_canonical(whole.values);
    copy_of_a_->adopt(whole.scaling);
    copy_ = make_local_engine(backend)->plan({std::shared_ptr<void>(), &tree}, pattern(), {},
                                             system.factored_symmetry());
    backend.device().require(copy_->bytes_needed(1));
    to.emplace(stored_.emplace(*copy_->stored().full), tree, alone);
  }
  Records<T> from(*store.factors().stored().full, tree, ranks);
  for (const RecordRun& run : cut_records(tree, system.factored_symmetry()))
    if (const std::span<const T> records = from.read(run); to) to->write(run, records);
  copied_ = store.factorizations();
}

template <class T>
const ResidentFactors<T>& WholeFactors<T>::resident() {
  return resident_ ? *resident_ : resident_.emplace(*stored_);
}

template <class T>
Readings<T>& readings_of(System<T>& system) {
  std::shared_ptr<Readings<T>>& readings = system.factored().readings();
  if (!readings) readings = std::make_shared<Readings<T>>();
  return *readings;
}

template <class T>
const Tree& whole_tree(System<T>& system) {
  const Tree& own = system.store().tree();
  if (!own.share) return own;
  std::shared_ptr<Readings<T>>& readings = system.store().readings();
  if (!readings) readings = std::make_shared<Readings<T>>();
  std::optional<Tree>& whole = readings->tree;
  if (whole) return *whole;
  Tree tree = gather_tree(own);
  system.ranks().broadcast(tree.parent);
  system.ranks().broadcast(tree.first);
  system.ranks().broadcast(tree.start);
  return whole.emplace(std::move(tree));
}

template <class T>
WholeFactors<T>& whole_factors(System<T>& system, bool on_host) {
  Readings<T>& readings = readings_of(system);
  std::optional<WholeFactors<T>>& whole = on_host ? readings.on_host : readings.near;
  if (whole && !whole->is_outdated(system.store())) return *whole;
  if (on_host || !readings.on_host) readings.inverse.reset();
  return whole.emplace(system, on_host);
}

template <class T>
bool has_plain_factors(System<T>& system) {
  return !system.store().is_mixed() && std::ranges::all_of(system.members(), is_one_block);
}

template <class T>
void require_member(System<T>& system, Index member, const MemberReport& report) {
  if (report.failed() && system.member_count() > 1)
    fail(report.status, "member {}: {}", member + system.analysed().base, report.message);
  require_success(report);
}

template <class T>
void make_plain_factors(System<T>& system, bool needs_pivots) {
  const Index count = system.member_count();
  for (Index k = 0; k < count; ++k) require_member(system, k, system.members()[k].fault);
  system.promote();
  system.join_all_parts();
  if (needs_pivots) enforce_threshold(system);
  Reports reports(count);
  verify_factors(system, system.sound_members(),
                 {.pivots = needs_pivots, .accuracy = needs_pivots ? Accuracy::sharp : Accuracy::refinable},
                 reports);
  for (Index k = 0; k < count; ++k) {
    require_member(system, k, system.members()[k].fault);
    require_member(system, k, reports[k]);
    if (const Index nullity = system.evidence(k).rank->nullity(); nullity > 0)
      require_member(
          system, k,
          {ARBORLU_SINGULAR, fmt::format("the matrix is numerically singular, with nullity {}", nullity)});
  }
}

ARBORLU_INSTANTIATE_CLASS(WholeFactors);
ARBORLU_INSTANTIATE(readings_of);
ARBORLU_INSTANTIATE(whole_tree);
ARBORLU_INSTANTIATE(whole_factors);
ARBORLU_INSTANTIATE(has_plain_factors);
ARBORLU_INSTANTIATE(make_plain_factors);
ARBORLU_INSTANTIATE(require_member);

}  // namespace arborlu::detail
