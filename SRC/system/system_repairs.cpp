// The members of System that carry out repairs. Each leaves the store without factors, and the next use makes
// them.
#include "CplusplusFactor/adapters/engines.h"
#include "base/stopwatch.h"
#include "system/divided_member.h"
#include "system/system.h"

namespace arborlu::detail {
namespace {

constexpr double first_growth = 2;  // Delays that multiply the factors by this call for a matched order.

using Analyses = std::vector<std::shared_ptr<const Analysis>>;

template <class T>
Exponents exponents_of(const Member& member, const Array<T>& values) {
  return detail::exponents_of(
      magnitudes_of(std::span(values).subspan(member.first_entry, member.entries().size())));
}

// Analyses the listed members anew, for their present values. They keep their scalings.
template <class T>
Analyses analyse_again(System<T>& system, const MemberList& list, const AnalysisRequest& request) {
  if (list.empty()) return {};
  const ProgressScope progress(ARBORLU_PHASE_ANALYSIS, 1);
  Analyses analyses(list.size());
  const bool has_values = system.matrix().has_values();
  const Array<T> values = has_values ? system.matrix().download_values() : Array<T>();
  for_members(length(list), [&](Index k) {
    const Member& member = system.members()[list[k]];
    Scaling unused;
    analyses[k] =
        analyse_member(system.grid(), member, has_values ? exponents_of(member, values) : Exponents(),
                       request, system.analysed().mapping, unused);
  });
  ProgressScope::finish();
  return analyses;
}

std::shared_ptr<const Tree> forest_of(const Members& members, const MemberList& list,
                                      const Analyses& analyses) {
  Trees trees;
  for (const auto& analysis : analyses) trees.emplace_back(analysis, &analysis->tree);
  return join_trees(members, list, trees);
}

// Every search starts from an analysis's tree, or fill would pile up. Where delays multiply the factors, the
// present analyses and freshly matched ones get a growing allowance in turn, and the first to finish within
// it are left in `analyses`.
template <class T>
SearchResult search_forest(System<T>& system, const MemberList& list, Analyses& analyses,
                           Thresholds thresholds, bool may_skip) {
  const auto attempt = [&](const Tree& tree, double growth) {
    return system.store().search(tree, {system.analysed().symmetry, thresholds, growth, may_skip});
  };
  AnalysisRequest request = system.analysed().request;
  const bool may_match = std::exchange(request.matching, ARBORLU_ALWAYS) != ARBORLU_NEVER;
  const std::shared_ptr<const Tree> present = forest_of(system.members(), list, analyses);
  Analyses matched;
  std::shared_ptr<const Tree> other;
  for (double growth = may_match ? first_growth : INFINITY;; growth *= 2) {
    if (auto found = attempt(*present, growth)) return std::move(*found);
    if (!other) other = forest_of(system.members(), list, matched = analyse_again(system, list, request));
    const double allowance =
        growth * (totals_of(*present).cost.entries + 1) / (totals_of(*other).cost.entries + 1);
    if (allowance < 1) continue;
    if (auto found = attempt(*other, std::max(allowance, first_growth))) {
      analyses = std::move(matched);
      return std::move(*found);
    }
  }
}

}  // namespace

template <class T>
Repair System<T>::next_repair(Index member, Symptom symptom) const {
  const Circumstances circumstances{store_.is_mixed(),
                                    analysed_->symmetry == Symmetry::definite,
                                    make_fallback_ != nullptr,
                                    checks_.repair_limit,
                                    !members()[member].tree->stages.empty(),
                                    store_.compression().tighter() > 0,
                                    store_.compression().is_unasked()};
  return detail::next_repair(symptom, members()[member].history, circumstances);
}

template <class T>
std::vector<MemberRepair> System<T>::choose_repairs(const Symptoms& symptoms) const {
  std::vector<MemberRepair> repairs;
  for (Index k = 0; k < member_count(); ++k)
    if (symptoms[k] != Symptom::none)
      if (const Repair next = next_repair(k, symptoms[k]); next.kind != Repair::none)
        repairs.push_back({k, next, symptoms[k] != Symptom::breakdown && !store_.compression().is_unasked()});
  return repairs;
}

// Members that need the same repair get it together.
template <class T>
void System<T>::repair(std::vector<MemberRepair> repairs) try {
  while (!repairs.empty()) {
    const Repair next = repairs.front().repair;
    MemberList list;
    for (const auto& [k, own, is_counted] : repairs) {
      if (own != next) continue;
      list.push_back(k);
      own_members()[k].history.repairs += is_counted ? 1 : 0;
      evidence_[k] = {};
    }
    std::erase_if(repairs, [&](const MemberRepair& own) { return own.repair == next; });

    switch (next.kind) {
      case Repair::tighten: return store_.compress(store_.compression().tighter());
      case Repair::promote: return promote();
      case Repair::rescale: rescale(list); break;
      case Repair::search: search(list, next); break;
      case Repair::join_blocks: join_blocks(list); break;
      case Repair::augment: augment(list); break;
      case Repair::none: break;
    }
  }
} catch (...) {
  store_.compression().allow();
  throw;
}

// What single precision made of the pivots says nothing of full precision, so every member starts from its
// analysis.
template <class T>
void System<T>::promote() {
  const bool was_mixed = store_.is_mixed();
  store_.promote();
  if (!was_mixed) return;
  statistics_.set(ARBORLU_STAT_DELAYED_PIVOTS, 0);
  for (Member& member : own_members()) {
    member.tree = member.analysed_tree();
    member.history = {.scaled = member.history.scaled, .repairs = member.history.repairs};
  }
}

// The members count as scaled only once the device has their scalings.
template <class T>
void System<T>::rescale(const MemberList& list, ScalingMethod method) {
  store_.outdate();
  const Array<T> values = list.empty() ? Array<T>() : matrix_.download_values();
  for (const Index k : list) own_members()[k].ever_scaled = own_members()[k].history.scaled = false;
  for_members(length(list), [&](Index k) {
    Member& member = own_members()[list[k]];
    const Exponents exponents = exponents_of(member, values);
    const ScalingMethod chosen = options_.only_equilibrates ? ScalingMethod::equilibration : method;
    member.scaling = member.halo
                         ? scale_divided(grid_, member, exponents, is_symmetric(symmetry_), chosen)
                         : find_scaling(member.matrix->pattern, exponents, is_symmetric(symmetry_), chosen);
  });
  const std::shared_ptr<const Scaling> joined = join_scalings(members());
  matrix_.adopt(*joined);
  if (border_) border_->adopt(*joined);
  for (const Index k : list) {
    own_members()[k].ever_scaled = own_members()[k].history.scaled = true;
    null_pivots_[k] = none;
  }
}

template <class T>
void System<T>::search(const MemberList& list, const Repair& repair) {
  const Stopwatch clock;
  const auto those = [&](auto test) { return those_of(list, [&](Index k) { return test(members()[k]); }); };
  const MemberList stale = those([&](const Member& m) {
    return !m.history.scaled ||
           (repair.scaling != ScalingMethod::automatic && repair.scaling != m.scaling.method);
  });
  if (!stale.empty()) rescale(stale, repair.scaling);
  store_.release();
  symmetry_ = analysed_->symmetry;
  // The search that a weak diagonal gets before any factorization need not be complete. If it is not, its
  // order counts for no more than one that was found for other values.
  const bool may_skip =
      repair.threshold < firm_threshold && checks_.pivot_threshold == 0 && checks_.repair_limit == none &&
      those([](const Member& m) {
        return !m.scaling.weak_diagonal || m.analysis->matched || m.tree != m.analysed_tree();
      }).empty();
  adopt_analyses(
      those([](const Member& m) { return m.scaling.weak_diagonal && !m.analysis->scaling.weak_diagonal; }),
      analysed_->request);

  // A strong diagonal is searched only because of growth, so a lax threshold would not help it.
  const bool lax = may_be_lax_ && those([](const Member& m) { return !m.scaling.weak_diagonal; }).empty();
  const double least = checks_.pivot_threshold > 0 ? checks_.pivot_threshold
                       : lax                       ? 0
                                                   : std::max(firm_threshold, least_single_threshold);
  const double threshold =
      checks_.pivot_threshold > 0 && repair.rung == 0 ? least : std::max(repair.threshold, least);
  Analyses analyses;
  Index largest = 0;
  for (const Index k : list) {
    analyses.push_back(members()[k].analysis);
    largest = std::max(largest, members()[k].order());
  }
  const double null = std::min(repair.null_margin * null_level<T>(largest), std::sqrt(epsilon<T>));
  SearchResult found =
      search_forest(*this, list, analyses, {threshold, repair.fixes_null_pivots ? null : 0}, may_skip);
  for (Index k = 0; k < length(list); ++k) {
    own_members()[list[k]].adopt(analyses[k]);
    if (!found.is_complete) continue;
    History& history = own_members()[list[k]].history;
    history.searches = repair.rung + 1;
    history.threshold = threshold;
    history.keeps_small_pivots = !repair.fixes_null_pivots;
  }
  split_trees(std::move(found.tree), list, own_members());
  plan();
  statistics_.add(ARBORLU_STAT_SEARCHES, 1);
  statistics_.set(ARBORLU_STAT_DELAYED_PIVOTS, found.delayed);
  statistics_.set(ARBORLU_STAT_SECONDS_SEARCH, clock.seconds());
}

template <class T>
void System<T>::adopt_analyses(const MemberList& list, const AnalysisRequest& request) {
  const Analyses analyses = analyse_again(*this, list, request);
  for (Index k = 0; k < length(list); ++k) own_members()[list[k]].adopt(analyses[k]);
}

template <class T>
void System<T>::join_blocks(const MemberList& list) {
  const MemberList staged = those_of(list, [&](Index k) { return !members()[k].tree->stages.empty(); });
  if (staged.empty()) return;
  analysed_->request.blocks = false;
  join(staged);
}

template <class T>
void System<T>::join_all_parts() {
  const MemberList parted =
      members_where(member_count(), [&](Index k) { return !is_one_block(members()[k]); });
  analysed_->request.singletons = analysed_->request.blocks = false;
  if (!parted.empty()) join(parted);
}

template <class T>
void System<T>::join(const MemberList& list) {
  store_.release();
  adopt_analyses(list, analysed_->request);
  for (const Index k : list) {
    History& history = own_members()[k].history;
    history = {.scaled = history.scaled, .augmented = history.augmented, .repairs = history.repairs};
  }
}

template <class T>
std::shared_ptr<const Tree> System<T>::tree_for_grid() {
  if (members().front().tree->stages.empty()) return members().front().tree;
  AnalysisRequest request = analysed_->request;
  request.blocks = false;
  return forest_of(members(), {0}, analyse_again(*this, {0}, request));
}

// One augmented system serves all the members that need one, and keeps its analysis while they are the same.
template <class T>
void System<T>::augment(MemberList list) {
  for (Index k = 0; k < member_count(); ++k)
    if (members()[k].history.augmented) list.push_back(k);
  std::sort(list.begin(), list.end());
  std::unique_ptr<Fallback<T>> made = std::move(augmented_);
  for (const Index k : list) own_members()[k].history.augmented = false;
  if (made && made->members() != list) made.reset();
  if (made)
    made->refactor(*this);
  else
    made = make_fallback_(*this, list, options_);
  augmented_ = std::move(made);
  for (const Index k : list) own_members()[k].history.augmented = true;
  statistics_.set(ARBORLU_STAT_LONE_MEMBERS, list.size());
}

template <class T>
void System<T>::end_lax_searches() {
  if (checks_.pivot_threshold > 0 || checks_.repair_limit == 0 || !std::exchange(may_be_lax_, false)) return;
  const MemberList list = those_of(sound_members(), [&](Index k) {
    const Member& m = members()[k];
    return m.scaling.weak_diagonal && m.tree != m.analysed_tree() && m.history.threshold < firm_threshold;
  });
  if (!list.empty()) search(list, {Repair::search, 0, firm_threshold});
}

// A zero can be found and fixed only in a tree, so these members have no singletons and no blocks.
template <class T>
void System<T>::factor_singular_members() {
  const MemberList list = members_where(member_count(), [&](Index k) {
    return members()[k].fault.status == ARBORLU_SINGULAR && members()[k].history.searches == 0;
  });
  if (list.empty()) return;
  const MemberList peeled = those_of(list, [&](Index k) { return !is_one_block(members()[k]); });
  store_.release();
  analysed_->request.singletons = analysed_->request.blocks = false;
  analysed_->request.orders_singular = true;
  adopt_analyses(peeled, analysed_->request);
  search(list, {Repair::search, 0, firm_threshold, ScalingMethod::matching});
}

template <class T>
void System<T>::admit_singular_members() {
  factor_singular_members();
  for (Member& member : own_members())
    if (member.fault.status == ARBORLU_SINGULAR) member.fault = {};
}

#define INSTANTIATE(T)                                                                 \
  template Repair System<T>::next_repair(Index, Symptom) const;                        \
  template std::vector<MemberRepair> System<T>::choose_repairs(const Symptoms&) const; \
  template void System<T>::repair(std::vector<MemberRepair>);                          \
  template void System<T>::join_all_parts();                                           \
  template void System<T>::admit_singular_members();                                   \
  template void System<T>::promote();                                                  \
  template void System<T>::join_blocks(const MemberList&);                             \
  template std::shared_ptr<const Tree> System<T>::tree_for_grid();                     \
  template void System<T>::end_lax_searches();                                         \
  template void System<T>::rescale(const MemberList&, ScalingMethod);                  \
  template void System<T>::factor_singular_members();
ARBORLU_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace arborlu::detail
