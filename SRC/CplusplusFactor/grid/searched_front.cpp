#include "CplusplusFactor/grid/searched_front.h"

namespace arborlu::detail {
namespace {

// A shared front gets more sweeps than a local one, since a column also fails when its partner for a 2 x 2
// pivot is not in the same panel.
constexpr Index most_sweeps = 12;

// Where a child has left its delayed lines and its update.
Spread spread_of_rest(const TreeShare& share, const TopFront& child, const Delays& delays,
                      const SearchedFront* part) {
  const Group group = child.head.group;
  const Index candidates = delays.eliminated + length(delays.labels), size = candidates + child.head.updates;
  Spread spread{{group.first, 1, group.size()}, {}, {}};
  for (Index i = delays.eliminated; i < size; ++i) {
    const Index position = i < candidates ? delays.labels[i - delays.eliminated].column
                                          : share.positions[child.rows()[i - candidates]];
    spread.rows.push_back({0, i});
    spread.columns.push_back(
        {position % group.size(), Count{part != nullptr ? part->slots[i].place : i} * size});
  }
  return spread;
}

}  // namespace

SearchedFront::SearchedFront(const TreeShare& share, Index t, const PlacedEntries& placed, int rank,
                             const std::vector<Delays>& delays,
                             const std::function<const SearchedFront&(Index)>& below, Index tile)
    : group{share.top[t].head.group.first, 1, share.top[t].head.group.size()},
      children(rank, ExtendAdd::slice_size(tile)),
      must_finish_(share.top[t].head.parent == none) {
  const TopFront& front = share.top[t];
  const Index own = front.head.pivots;
  const auto add = [&](Index row, Index column) {
    Slot& slot = slots.emplace_back(Slot{{row, column, PivotKind::single}, none, false});
    if (owner(slot) == rank) slot.place = held++;
  };
  for (const Index p : std::span(share.positions).subspan(front.head.first, own)) add(p, p);
  for (const Index child : front.children)
    for (const Label& label : delays[child].labels) add(label.row, label.column);
  candidates = length(slots);
  for (const Index p : front.rows()) add(share.positions[p], share.positions[p]);
  size = length(slots);
  const auto shifted = [&](Index line) { return line < own ? line : line + candidates - own; };

  placed.for_entries_of(front, [&](EntryIndex entry, Index i, Index j) {
    lists.indices.push_back(static_cast<Index>(entry));
    lists.offsets.push_back(shifted(i) + Count{slots[shifted(j)].place} * size);
    ++entries.count;
  });

  Index next_delayed = own;
  for (const Index c : front.children) {
    const TopFront& child = share.top[c];
    Spread to{group, {}, {}};
    const auto send_to = [&](Index i) {
      to.rows.push_back({0, i});
      to.columns.push_back({owner(slots[i]) - group.first, Count{slots[i].place} * size});
    };
    for (Index left = length(delays[c].labels); left > 0; --left) send_to(next_delayed++);
    for (const Index p : child.rows()) send_to(shifted(front.line_of(front.rows(), p)));
    children.add_child(c,
                       spread_of_rest(share, child, delays[c], child.is_shared_here() ? &below(c) : nullptr),
                       to, false, lists);
  }
  children.finish();
}

// As PanelSearch::next_sweep. Returns false if the front is done.
bool SearchedFront::next_sweep() {
  const bool progress = eliminated > std::exchange(sweep_start_, eliminated);
  if (!must_finish_ && (!progress || ++sweeps_ == most_sweeps)) return false;
  if (!progress) rigour = static_cast<Rigour>(static_cast<int>(rigour) + 1);
  for (Index i = eliminated; i < candidates; ++i) {
    slots[i].tried = false;
    if (rigour == Rigour::none_left) slots[i].label.kind = PivotKind::null;
  }
  if (rigour == Rigour::none_left) eliminated = candidates;
  return eliminated < candidates;
}

void SearchedFront::next_trial(std::vector<Index>& trial) {
  trial.clear();
  do {
    for (Index i = eliminated; i < candidates && length(trial) < search_panel; ++i)
      if (!slots[i].tried) trial.push_back(i - eliminated);
  } while (trial.empty() && next_sweep());
}

}  // namespace arborlu::detail
