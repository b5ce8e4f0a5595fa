#include "CplusplusFactor/results/panels.h"

namespace arborlu::detail {

template <class T>
Array<Panels<T>> panels_of(const StoredFactors<T>& stored) {
  stored.backend.complete_arena(stored.view);
  const Plan& plan = stored.plan;
  Array<Panels<T>> panels(plan.fronts.size());
  for (Index l = 0; l < length(plan.schedule.levels); ++l) {
    const auto address = [&](Count offset) {
      return plan.spills.empty() ? stored.view.arena + offset
                                 : stored.spilled + (offset - plan.spills[l].arena + plan.spills[l].host);
    };
    for (auto [k, end] = plan.schedule.levels[l].fronts; k < end; ++k) {
      const Front& f = plan.fronts[k];
      panels[f.id] = {.lower = {address(f.lower), f.ld},
                      .upper = {is_symmetric(plan.symmetry) ? nullptr : address(f.upper), f.update_ld},
                      .list = f.list,
                      .size = f.size,
                      .pivots = f.pivots,
                      .first = f.first};
    }
  }
  return panels;
}

template <class T>
ResidentFactors<T>::ResidentFactors(const StoredFactors<T>& stored)
    : backend(stored.backend),
      tree(*stored.plan.tree),
      view(stored.view),
      solve(stored.solve),
      fronts(panels_of(stored)),
      front_of(expand(Array<Count>(tree.first.begin(), tree.first.end()))),
      row_position(invert(tree.row_order, tree.positions())),
      column_position(invert(tree.column_order, tree.positions())),
      depth(tree.fronts()),
      mirror(backend.device()),
      device_fronts(mirror(fronts)) {
  for (Index f = tree.fronts() - 1; f >= 0; --f)
    depth[f] = tree.parent[f] == none ? 0 : depth[tree.parent[f]] + 1;
}

ARBORLU_INSTANTIATE(panels_of);
#define INSTANTIATE(T) template struct ResidentFactors<T>;
ARBORLU_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace arborlu::detail
