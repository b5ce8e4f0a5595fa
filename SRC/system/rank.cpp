#include "system/rank.h"

#include "system/null_vectors.h"
#include "system/probes.h"

namespace arborlu::detail {

template <class T>
void probe_rank(System<T>& system, const MemberList& list) {
  FactorStore<T>& store = system.factored();
  MemberList unprobed;
  for (const Index k : list) {
    const Member& member = system.members()[k];
    if (system.evidence(k).rank || system.evidence(k).probed || member.fault.failed()) continue;
    // Singletons are nonzero entries of A, so a matrix of nothing else is regular, even if its inverse
    // overflows.
    if (whole_positions(*member.tree) == 0)
      system.learn_rank(k, {});
    else if (store.fixed_pivots().count(k) == 0 || member.history.augmented)
      unprobed.push_back(k);
  }
  probe_regularity(system, unprobed);
}

template <class T>
Symptoms examine_rank(System<T>& system, const MemberList& list, double mismatch) {
  probe_rank(system, list);
  MemberList doubtful;

  Symptoms symptoms(system.member_count(), Symptom::none);
  for (const Index k : list) {
    const Evidence<T>& evidence = system.evidence(k);
    if (evidence.rank && (evidence.iterated || evidence.rank->mismatch <= mismatch)) continue;
    if (!system.store().is_mixed() && system.next_repair(k, Symptom::doubtful).kind == Repair::none)
      doubtful.push_back(k);
    else
      symptoms[k] = Symptom::doubtful;
  }
  find_null_vectors(system, doubtful);

  for (const Index k : list) {
    if (symptoms[k] != Symptom::none) continue;
    const Rank<T>& rank = *system.evidence(k).rank;
    if (!rank.fixed_are_null)
      symptoms[k] = rank.lacks_null_pivot ? Symptom::missed_null_pivot : Symptom::false_null_pivots;
    else if (rank.coupled)
      symptoms[k] = Symptom::coupled;
    else if (!rank.complete || !rank.agrees)
      symptoms[k] = Symptom::unstable;
  }
  return symptoms;
}

ARBORLU_INSTANTIATE(probe_rank);
ARBORLU_INSTANTIATE(examine_rank);

}  // namespace arborlu::detail
