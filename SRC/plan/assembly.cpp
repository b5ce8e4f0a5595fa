#include "plan/assembly.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <numeric>

#include "plan/entry_mapper.h"
#include "sparse/grouping.h"

namespace arborlu::detail {
namespace {

constexpr Count front_grain = 512;

// Numbers entries within their fronts, and counts those of front f in counts[f + 1].
class SlotNumbers {
 public:
  SlotNumbers(Array<EntryIndex>& counts, Array<EntryIndex>& slots)
      : counts_(counts.data()), slots_(slots.data()) {}

  // Until they are numbered, the slots of a front's entries link them in a list.
  void add(EntryIndex e, Index f) {
    slots_[e] = no_entry;
    if (f == none) return;
    Pending& pending = pending_[static_cast<std::size_t>(f) % pending_.size()];
    if (pending.front != f) number(std::exchange(pending, {f, 0, no_entry}));
    slots_[e] = std::exchange(pending.last, e);
    ++pending.count;
  }

  void finish() {
    for (const Pending& pending : pending_) number(pending);
  }

 private:
  struct Pending {
    Index front = none;
    EntryIndex count = 0, last = no_entry;
  };

  void number(Pending pending) {
    if (pending.count == 0) return;
    EntryIndex next =
        std::atomic_ref(counts_[pending.front + 1]).fetch_add(pending.count, std::memory_order_relaxed) +
        pending.count;
    for (EntryIndex e = pending.last; e != no_entry;) e = std::exchange(slots_[e], --next);
  }

  EntryIndex *counts_, *slots_;
  std::array<Pending, 256> pending_{};
};

// The order of a front's slots depends on the threads' timing. No result depends on that order, because each
// slot goes to a different place in the front.
void place_entries(const Tree& tree, const Pattern& a, bool symmetric, Assembly& assembly) {
  const Array<Whereabouts> rows = find_whereabouts(tree, tree.row_order, a.order());
  const Array<Whereabouts> columns = find_whereabouts(tree, tree.column_order, a.order());
  const EntryMapper mapper{
      .rows = rows.data(),
      .columns = columns.data(),
      .first = tree.first.data(),
      .stages = tree.stages.empty() ? nullptr : tree.stages.data(),
      .row_list = tree.row_list.data(),
      .column_list = (tree.column_list.empty() ? tree.row_list : tree.column_list).data(),
      .start = tree.start.data(),
      .symmetric = symmetric};
  Array<EntryIndex>& slots = assembly.slots = Array<EntryIndex>(a.entries());
  Array<EntryIndex>& start = assembly.slot_start = filled<EntryIndex>(tree.fronts() + 1, 0);
  // An atomic operation waits for its cache line. So each thread first counts the entries of the fronts that
  // it has met lately by itself, and then takes their numbers together.
  parallel_ranges(a.order(), grain_of(a), [&](Count begin, Count end) {
    SlotNumbers numbers(start, slots);
    for (auto i = static_cast<Index>(begin); i < end; ++i)
      for (Count e = a.start[i]; e < a.start[i + 1]; ++e)
        numbers.add(static_cast<EntryIndex>(e), mapper.front_of(rows[i], columns[a.index[e]]));
    numbers.finish();
  });
  sum_prefixes(start);
  assembly.places.resize(start.back());
  parallel_for(a.order(), grain_of(a), [&](Index i) {
    // The unknowns of one node are consecutive in a row and in a front, so only the first needs a search.
    Index f = none, last = none;
    Place place{};
    for (Count e = a.start[i]; e < a.start[i + 1]; ++e) {
      if (slots[e] == no_entry) continue;
      const Whereabouts column = columns[a.index[e]];
      const Index before = std::exchange(f, mapper.front_of(rows[i], column));
      const bool same_front = f == before;
      if (!same_front) place.row = mapper.line_of(f, mapper.row_list, rows[i].position);
      const bool is_next = same_front && column.position == last + 1;
      place.column = is_next ? place.column + 1 : mapper.line_of(f, mapper.column_list, column.position);
      assembly.places[slots[e] += start[f]] = place;
      last = column.position;
    }
  });
}

}  // namespace

Assembly link_children(const Tree& tree) {
  Assembly assembly;
  auto& start = assembly.child_start;
  start.assign(tree.fronts() + 1, 0);
  for (const Index p : tree.parent)
    if (p != none) ++start[p];
  std::partial_sum(start.begin(), start.end(), start.begin());
  assembly.children.resize(start.back());
  for (Index f = tree.fronts() - 1; f >= 0; --f)
    if (tree.parent[f] != none) assembly.children[--start[tree.parent[f]]] = f;
  parallel_for(tree.fronts(), front_grain, [&](Index f) {
    std::sort(
        assembly.children.begin() + start[f], assembly.children.begin() + start[f + 1],
        [&](Index a, Index b) { return std::pair(tree.updates(b), a) < std::pair(tree.updates(a), b); });
  });
  return assembly;
}

void map_places(const Tree& tree, const Pattern& a, bool symmetric, Assembly& assembly) {
  assembly.row_map = map_to_parents(tree, tree.row_list);
  assembly.column_map = map_to_parents(tree, tree.column_list);
  place_entries(tree, a, symmetric, assembly);
}

Assembly map_assembly(const Tree& tree, const Pattern& a, bool symmetric) {
  Assembly assembly = link_children(tree);
  map_places(tree, a, symmetric, assembly);
  return assembly;
}

Inboxes map_inboxes(const Tree& tree, const Assembly& assembly, const Array<Index>& map) {
  Inboxes inboxes{Array<Index>(inbox_offset(tree, tree.fronts())), Array<Index>(map.size())};
  parallel_for(tree.fronts(), front_grain, [&](Index f) {
    Index* start = inboxes.starts.data() + inbox_offset(tree, f);
    const auto children = assembly.children_of(f);
    std::fill_n(start, tree.size(f) + 1, 0);
    for (const Index child : children)
      for (Count q = tree.start[child]; q < tree.start[child + 1]; ++q) ++start[map[q]];
    std::partial_sum(start, start + tree.size(f) + 1, start);
    for (auto child = children.rbegin(); child != children.rend(); ++child)
      for (Count q = tree.start[*child]; q < tree.start[*child + 1]; ++q) inboxes.slots[q] = --start[map[q]];
    if (tree.parent[f] == none)
      std::iota(inboxes.slots.begin() + tree.start[f], inboxes.slots.begin() + tree.start[f + 1], 0);
  });
  return inboxes;
}

}  // namespace arborlu::detail
