// Where one rank keeps its tiles of the shared fronts' factors.
#pragma once

#include "CplusplusFactor/grid/rank_plan.h"
#include "CplusplusFactor/stored.h"

namespace arborlu::detail {

template <class T>
std::vector<Piece<T>> shared_pieces(const RankPlan& plan, T* arena, T* spilled) {
  const bool symmetric = is_symmetric(plan.local.symmetry);
  std::vector<Piece<T>> pieces;
  for (const FrontPart& part : plan.shared) {
    const SharedFront& front = *part.front;
    const Axis &rows = part.rows, &columns = part.columns;
    const bool is_spilled = part.spilled != none;
    const auto lines = [&](Index tile) { return Range{front.cuts[tile], front.cuts[tile + 1]}; };
    for (Index k = 0; k < front.pivot_tiles; ++k) {
      const Index width = front.width(k), shared = part.position + front.cuts[k],
                  first = plan.local.tree->share->positions[plan.local.tree->eliminated() + shared];
      const Range positions{first, first + width};
      const auto add = [&](Part kind, Count offset, Count line_step, Count pivot_step, Index tile) {
        pieces.push_back(
            {kind, is_spilled ? spilled + part.spilled + (offset - part.factors.offset) : arena + offset,
             line_step, pivot_step, positions, lines(tile), is_spilled});
      };
      const FrontPart::Step& step = part.steps[k];
      if (rows.has(k) && columns.has(k)) {
        T* const pivots = arena + plan.pivots + shared;
        pieces.push_back({Part::diagonal, pivots, 0, 1, positions, {}, false});
        if (symmetric && front.kinds != nullptr)
          pieces.push_back({Part::subdiagonal, pivots + plan.shared_positions(), 0, 1, positions, {}, false});
        add(Part::lower, step.diagonal, 1, width, k);
        if (!symmetric) add(Part::diagonal, step.diagonal, 0, width + 1, k);
        if (!symmetric) add(Part::upper, step.diagonal, width, 1, k);
      }
      for (Index i = rows.next(k + 1); columns.has(k) && i < front.tiles(); i += rows.parts)
        add(Part::lower, step.left + rows.before[i] - rows.before[k + 1], 1,
            FrontPart::leading_dimension(rows.after(k)), i);
      for (Index j = columns.next(k + 1); rows.has(k) && !symmetric && j < front.tiles(); j += columns.parts)
        add(Part::upper, step.top + Count{columns.before[j] - columns.before[k + 1]} * width, width, 1, j);
    }
  }
  return pieces;
}

}  // namespace arborlu::detail
