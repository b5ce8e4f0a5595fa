// The index maps, against the positions that the tree gives each row and column.
#include <gtest/gtest.h>

#include "plan/inboxes.h"
#include "plan/samples.h"

namespace arborlu::detail {
namespace {

// The rows or the columns of a plan.
struct Side {
  const Array<Index>&list, &map;
  const Inboxes& inboxes;
};

std::vector<Side> sides_of(const Plan& plan) {
  std::vector<Side> sides{{plan.tree->row_list, plan.assembly->row_map, plan.row_inboxes}};
  if (!plan.tree->column_list.empty())
    sides.push_back({plan.tree->column_list, plan.assembly->column_map, plan.column_inboxes});
  return sides;
}

TEST(Maps, FrontsListAllTheirChildrenLargestUpdateFirst) {
  for_each_plan([](const Plan& plan, const Pattern& /*a*/) {
    const Tree& tree = *plan.tree;
    const Array<Index> place = invert(plan.schedule.order, tree.fronts());
    std::vector<std::vector<Index>> children(tree.fronts());
    for (Index f = 0; f < tree.fronts(); ++f)
      if (tree.parent[f] != none) children[tree.parent[f]].push_back(f);
    for (Index f = 0; f < tree.fronts(); ++f) {
      const Front& front = plan.fronts[place[f]];
      ASSERT_TRUE(front.id == f && front.first == tree.first[f] && front.pivots == tree.pivots(f) &&
                  front.size == tree.size(f) && front.list == tree.start[f]);
      std::stable_sort(children[f].begin(), children[f].end(),
                       [&](Index a, Index b) { return tree.updates(a) > tree.updates(b); });
      ASSERT_EQ(front.children.size(), length(children[f]));
      for (Index c = 0; c < front.children.size(); ++c) {
        const Child& child = plan.children[front.children.begin + c];
        const Front& source = plan.fronts[place[children[f][c]]];
        ASSERT_TRUE(child.update == source.update && child.list == source.list &&
                    child.size == source.updates() && child.ld == source.update_ld &&
                    child.packing == source.packing);
      }
    }
  });
}

TEST(Maps, EachLineOfAnUpdateGoesToTheSamePositionInTheParent) {
  for_each_plan([](const Plan& plan, const Pattern& /*a*/) {
    const Tree& tree = *plan.tree;
    for (const Side& side : sides_of(plan))
      for (Index f = 0; f < tree.fronts(); ++f)
        for (Count q = tree.start[f]; q < tree.start[f + 1]; ++q) {
          const Index p = tree.parent[f], line = side.map[q];
          ASSERT_TRUE(line >= 0 && (p == none || line < tree.size(p)));
          ASSERT_EQ(side.list[q],
                    p == none ? tree.eliminated() + line
                              : position_in(tree, p, std::span(side.list).subspan(tree.start[p]), line));
        }
  });
}

TEST(Slots, EachEntryHasASlotOfItsOwnAtItsPlaceInItsFront) {
  for_each_plan([](const Plan& plan, const Pattern& a) {
    const Tree& tree = *plan.tree;
    const Assembly& assembly = *plan.assembly;
    std::vector<Index> front_of(assembly.places.size(), none);
    for (const Front& front : plan.fronts)
      std::fill_n(front_of.begin() + front.slots.begin, front.slots.size(), front.id);
    const Array<Index> rows = invert(tree.row_order, a.order()),
                       columns = invert(tree.column_order, a.order());
    Index taken = 0;
    for (Index i = 0; i < a.order(); ++i)
      for (Count e = a.start[i]; e < a.start[i + 1]; ++e) {
        const Index row = rows[i], column = columns[a.index[e]];
        const EntryIndex slot = assembly.slots[e];
        const bool wanted = row != none && column != none && std::min(row, column) < tree.eliminated() &&
                            (row >= column || !is_symmetric(plan.symmetry));
        ASSERT_EQ(slot != no_entry, wanted);
        if (!wanted) continue;
        const Index f = std::exchange(front_of.at(slot), none);
        ASSERT_NE(f, none) << "two entries have slot " << slot;
        const Place place = assembly.places[slot];
        ASSERT_TRUE(std::min(place.row, place.column) >= 0 &&
                    std::min(place.row, place.column) < tree.pivots(f) &&
                    std::max(place.row, place.column) < tree.size(f));
        ASSERT_EQ(position_in(tree, f, tree.rows(f), place.row), row);
        ASSERT_EQ(position_in(tree, f, tree.columns(f), place.column), column);
        ++taken;
      }
    ASSERT_EQ(taken, length(assembly.places));
  });
}

// Returns how many slots have had an earlier owner.
Count check_reused_slots(const Plan& plan) {
  const Tree& tree = *plan.tree;
  const std::vector<Moment> moments = moments_of(plan.schedule);
  const auto front_of = [&](Index f) -> const Front& { return plan.fronts[moments[f].index]; };
  std::vector<Index> owner(plan.inbox_slots, none);
  Count reused = 0;
  for (const Front& front : plan.fronts) {
    const auto children = plan.assembly->children_of(front.id);
    Count end = front.inbox;
    for (const Index child : children) {
      EXPECT_EQ(front_of(child).outbox, front.inbox);
      end += tree.updates(child);
    }
    if (tree.parent[front.id] == none) {
      EXPECT_EQ(front.outbox, end);
      end += front.updates();
    }
    for (Count slot = front.inbox; slot < end; ++slot) {
      const Index before = std::exchange(owner.at(slot), front.id);
      if (before == none) continue;
      const auto is_well_after = [&](Index f) {
        return moments[before].precedes(moments[f]) &&
               front_of(f).lower - front_of(before).lower >= sweep_window;
      };
      if (tree.parent[before] == none || !std::ranges::all_of(children, is_well_after)) {
        ADD_FAILURE() << "fronts " << before << " and " << front.id << " need slot " << slot << " together";
        return reused;
      }
      ++reused;
    }
  }
  return reused;
}

TEST(Slots, AreReusedOnlyAWindowAfterTheirLastUse) {
  Count reused = 0;
  const auto check = [&](Plan plan, const Pattern& /*a*/) {
    reuse_inboxes(plan);
    reused += check_reused_slots(plan);
  };
  for_each_plan(check);
  EXPECT_GT(reused, 0);
}

// Each front writes its own number and the line's position to the slots that it sends to, as a sweep would.
TEST(Slots, EachRowOfAnInboxReceivesItsOwnContributionsInTheChildrensOrder) {
  for_each_plan([](const Plan& plan, const Pattern& /*a*/) {
    const Tree& tree = *plan.tree;
    struct Sent {
      Index front = none, position = none;
    };
    for (const Side& side : sides_of(plan)) {
      std::vector<Sent> inbox(plan.inbox_slots);
      for (const Front& front : plan.fronts)
        for (Index j = 0; j < front.updates(); ++j) {
          const Index slot = side.inboxes.slots[front.list + j];
          ASSERT_TRUE(tree.parent[front.id] != none || slot == j);
          ASSERT_EQ(std::exchange(inbox.at(front.outbox + slot), {front.id, side.list[front.list + j]}).front,
                    none);
        }
      Count received = 0;
      for (const Front& front : plan.fronts) {
        const Index* starts = &side.inboxes.starts[front.inbox_starts()];
        const auto children = plan.assembly->children_of(front.id);
        for (Index i = 0; i < front.size; ++i) {
          auto next = children.begin();
          for (Index slot = starts[i]; slot < starts[i + 1]; ++slot, ++received, ++next) {
            const Sent& sent = inbox.at(front.inbox + slot);
            ASSERT_EQ(sent.position,
                      position_in(tree, front.id, std::span(side.list).subspan(front.list), i));
            next = std::find(next, children.end(), sent.front);
            ASSERT_TRUE(next != children.end());
          }
        }
        if (tree.parent[front.id] == none) received += front.updates();
      }
      ASSERT_EQ(received, length(side.list));
    }
  });
}

}  // namespace
}  // namespace arborlu::detail
