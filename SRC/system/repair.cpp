#include "system/repair.h"

#include <algorithm>
#include <array>

namespace arborlu::detail {
namespace {

// The searches that one set of values may get, in order.
constexpr std::array<Repair, searches_on_ladder> ladder{
    Repair{Repair::search, 0, 1e-4, ScalingMethod::automatic, true},
    Repair{Repair::search, 1, firm_threshold, ScalingMethod::matching, true},
    Repair{Repair::search, 2, 0.1, ScalingMethod::equilibration, true},
    Repair{Repair::search, 3, 0.3, ScalingMethod::matching, false}};
constexpr Index equilibrating_rung = 2;

Repair next_search(const History& history, const Circumstances& circumstances) {
  if (circumstances.definite) return {history.scaled ? Repair::none : Repair::rescale};
  if (history.searches == length(ladder)) return {};
  Repair search = ladder[history.searches];
  search.fixes_null_pivots = search.fixes_null_pivots && !history.keeps_small_pivots;
  return search;
}

}  // namespace

bool has_bad_pivot(const PivotSummary& pivots, bool broke_down, double zero) {
  // A huge multiplier comes from a pivot that is at least this small, or makes one that is as large.
  constexpr double doubtful = 1e-3;
  return broke_down ? !(pivots.smallest > doubtful * std::max(1.0, pivots.largest)) : pivots.smallest < zero;
}

Repair next_repair(Symptom symptom, const History& history, const Circumstances& circumstances) {
  const Repair search = next_search(history, circumstances);
  if (symptom == Symptom::breakdown) return history.searches == 0 ? search : Repair{};
  if (symptom == Symptom::not_definite)
    return {!history.scaled ? Repair::rescale : circumstances.mixed ? Repair::promote : Repair::none};
  const bool exhausted = circumstances.repair_limit != none && history.repairs >= circumstances.repair_limit;
  if (symptom == Symptom::none || (exhausted && !circumstances.is_unasked)) return {};
  if (circumstances.may_tighten && (symptom == Symptom::inaccurate || symptom == Symptom::imprecise))
    return {Repair::tighten};
  if (circumstances.mixed) return {Repair::promote};
  // Each singular block has a null pivot, but the entries between them can leave the whole fewer null vectors
  // than that.
  const bool about_rank =
      symptom == Symptom::unstable || symptom == Symptom::coupled || fixed_wrong_pivots(symptom);
  if (circumstances.has_blocks && symptom != Symptom::doubtful && history.searches >= (about_rank ? 1 : 2))
    return {Repair::join_blocks};
  switch (symptom) {
    case Symptom::inaccurate: {
      // Where no search served the last values, none is likely to serve these.
      const bool augment = circumstances.may_augment && !circumstances.definite && !history.augmented &&
                           (history.was_augmented || search.kind == Repair::none);
      return augment ? Repair{Repair::augment} : search;
    }
    case Symptom::doubtful: return {history.scaled ? Repair::none : Repair::rescale};
    case Symptom::unstable: return history.threshold < firm_threshold ? search : Repair{};
    case Symptom::false_null_pivots: {
      Repair strict = search;
      // Marks that a search made for other values prove nothing.
      strict.fixes_null_pivots = history.searches == 0;
      return strict;
    }
    case Symptom::missed_null_pivot: {
      Repair generous = search;
      if (search.kind == Repair::search && search.fixes_null_pivots) generous.null_margin = wide_null_margin;
      return generous;
    }
    case Symptom::coupled: {
      if (search.kind != Repair::search) return {};
      Repair balanced = ladder[std::max(search.rung, equilibrating_rung)];
      balanced.scaling = ScalingMethod::from_means;
      balanced.fixes_null_pivots = true;
      return balanced;
    }
    default: return search;
  }
}

}  // namespace arborlu::detail
