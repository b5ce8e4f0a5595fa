#include "system/members.h"

#include <algorithm>

#include "base/parallel.h"

namespace arborlu::detail {
namespace {

constexpr Count member_grain = 8;

template <class From, class To, class Shift>
void copy_shifted(From begin, From end, To to, Shift shift) {
  std::transform(begin, end, to, [shift](auto x) { return x + shift; });
}

// Where one tree lies in a forest.
struct Offsets {
  Index front = 0, position = 0;
  Count list = 0;
};

// Takes a run of whole trees from one place to another. The target's arrays have their sizes, and an offset
// array's first entry is not written.
void move_trees(const Tree& from, Offsets source, Index fronts, Tree& to, Offsets target, Index row_shift) {
  const Index positions = from.first[source.front + fronts] - source.position;
  const Count lists = from.start[source.front + fronts] - source.list;
  const auto move = [](const auto& in, Count first, Count count, auto& out, Count place, auto shift) {
    copy_shifted(in.begin() + first, in.begin() + first + count, out.begin() + place, shift);
  };
  const Index position_shift = target.position - source.position;
  move(from.row_order, source.position, positions, to.row_order, target.position, row_shift);
  move(from.column_order, source.position, positions, to.column_order, target.position, row_shift);
  move(from.first, source.front + 1, fronts, to.first, target.front + 1, position_shift);
  move(from.start, source.front + 1, fronts, to.start, target.front + 1, target.list - source.list);
  move(from.row_list, source.list, lists, to.row_list, target.list, position_shift);
  if (!to.column_list.empty())
    move(from.column_list.empty() ? from.row_list : from.column_list, source.list, lists, to.column_list,
         target.list, position_shift);
  if (!from.stages.empty() && !to.stages.empty())
    std::copy_n(from.stages.begin() + source.front, fronts, to.stages.begin() + target.front);
  if (!from.kinds.empty())
    std::copy_n(from.kinds.begin() + source.position, positions, to.kinds.begin() + target.position);
  for (Index f = 0; f < fronts; ++f) {
    const Index parent = from.parent[source.front + f];
    to.parent[target.front + f] = parent == none ? none : parent - source.front + target.front;
  }
}

Tree sized_tree(Offsets size, bool two_lists, bool marked) {
  Tree tree;
  tree.row_order.resize(size.position);
  tree.column_order.resize(size.position);
  tree.kinds.assign(marked ? size.position : 0, PivotKind::single);
  tree.parent.resize(size.front);
  tree.first.resize(size.front + 1);
  tree.start.resize(size.front + 1);
  tree.row_list.resize(size.list);
  tree.column_list.resize(two_lists ? size.list : 0);
  return tree;
}

EntryIndex sources_of(const Member& member) {
  const EntryMap& map = member.matrix->map;
  return map.source.empty() ? member.entries().size() : entry_count(map.source);
}

EntryMap join_maps(const Members& members, EntryIndex entries) {
  EntryMap whole;
  whole.mirrored = true;
  Array<Count> first_source(members.size() + 1, 0);
  bool permuted = false, has_images = false, summed = false;
  for (Index k = 0; k < length(members); ++k) {
    const EntryMap& map = members[k].matrix->map;
    whole.given += map.given;
    first_source[k + 1] = first_source[k] + sources_of(members[k]);
    whole.mirrored = whole.mirrored && map.mirrored;
    has_images = has_images || map.mirrored;
    permuted = permuted || !map.source.empty();
    summed = summed || !map.start.empty();
  }
  if (!permuted) return whole;
  if (has_images)
    narrow(whole.given, "the number of entries of all members, of which some are one triangle,");
  whole.source.resize(
      narrow_entries(first_source.back(), "the number of entries in both triangles of all members"));
  if (summed) whole.start.assign(entries + 1, entry_count(whole.source));
  parallel_for(length(members), member_grain, [&](Index k) {
    const Member& member = members[k];
    const EntryMap& map = member.matrix->map;
    for (EntryIndex p = 0; p < sources_of(member); ++p) {
      const EntryIndex source = map.source.empty() ? p : map.source[p];
      whole.source[first_source[k] + p] =
          source < map.given ? source + member.first_given : source - member.first_given;
    }
    for (EntryIndex e = 0; summed && e < member.entries().size(); ++e)
      whole.start[member.first_entry + e] =
          static_cast<EntryIndex>(first_source[k]) + (map.start.empty() ? e : map.start[e]);
  });
  return whole;
}

Index total_rows(const Members& members) {
  return members.empty() ? 0 : members.back().first_row + members.back().rows();
}

// Each wave of the whole is that wave of every member.
Singletons::List join_waves(const Members& members, Singletons::List Singletons::*side) {
  const auto own = [&](Index k) -> const Singletons::List& { return members[k].analysis->singletons.*side; };
  Singletons::List whole;
  MemberList left = members_where(length(members), [&](Index k) { return !own(k).rows.empty(); });
  for (Index wave = 0; !left.empty(); ++wave) {
    for (const Index k : left)
      for (Index s = own(k).wave_start[wave]; s < own(k).wave_start[wave + 1]; ++s) {
        whole.rows.push_back(members[k].first_row + own(k).rows[s]);
        whole.columns.push_back(members[k].first_row + own(k).columns[s]);
        whole.entries.push_back(members[k].first_entry + own(k).entries[s]);
      }
    whole.wave_start.push_back(length(whole.rows));
    std::erase_if(left, [&](Index k) { return wave + 2 >= length(own(k).wave_start); });
  }
  return whole;
}

}  // namespace

void for_members(Index count, const std::function<void(Index)>& work) {
  const bool many = count >= omp_get_max_threads();
  std::vector<std::exception_ptr> failures(count);
  parallel_for(count, many ? 1 : count, [&](Index k) {
    const ThreadScope threads(many ? 1 : 0);
    try {
      work(k);
    } catch (...) {
      failures[k] = std::current_exception();
    }
  });
  for (const std::exception_ptr& failure : failures)
    if (failure) std::rethrow_exception(failure);
}

Array<Index> line_up(Members& members) {
  EntryIndex entries = 0, given = 0;
  Array<Index> start(1, 0);
  for (Member& member : members) {
    member.first_row = start.back();
    member.first_entry = std::exchange(entries, narrow_entries(entries + member.matrix->pattern.entries(),
                                                               "the number of entries of all members"));
    member.first_given = std::exchange(given, given + member.matrix->map.given);
    start.push_back(start.back() + member.rows());
  }
  return start;
}

std::shared_ptr<const Canonical> join_matrices(const Members& members) {
  if (members.size() == 1) return members.front().matrix;
  const EntryIndex entries = members.empty() ? 0 : members.back().entries().end;
  Canonical whole{{}, join_maps(members, entries)};
  whole.pattern.start.resize(total_rows(members) + 1);
  whole.pattern.index.resize(entries);
  parallel_for(length(members), member_grain, [&](Index k) {
    const Member& member = members[k];
    const Pattern& own = member.matrix->pattern;
    copy_shifted(own.start.begin() + 1, own.start.end(), whole.pattern.start.begin() + member.first_row + 1,
                 member.first_entry);
    copy_shifted(own.index.begin(), own.index.end(), whole.pattern.index.begin() + member.first_entry,
                 member.first_row);
  });
  return std::make_shared<const Canonical>(std::move(whole));
}

std::shared_ptr<const Singletons> join_singletons(const Members& members) {
  if (members.size() == 1) return {members.front().analysis, &members.front().analysis->singletons};
  return std::make_shared<const Singletons>(
      Singletons{join_waves(members, &Singletons::leading), join_waves(members, &Singletons::trailing)});
}

// A member that has no scaling yet gets ones.
std::shared_ptr<const Scaling> join_scalings(const Members& members) {
  if (members.size() == 1 && !members.front().scaling.rows.empty())
    return {std::shared_ptr<void>(), &members.front().scaling};
  auto whole = std::make_shared<Scaling>();
  whole->rows = whole->columns = Array<double>(total_rows(members), 1.0);
  whole->transversal.assign(total_rows(members), no_entry);
  parallel_for(length(members), member_grain, [&](Index k) {
    const Member& member = members[k];
    const Scaling& own = member.scaling;
    std::copy(own.rows.begin(), own.rows.end(), whole->rows.begin() + member.first_row);
    std::copy(own.columns.begin(), own.columns.end(), whole->columns.begin() + member.first_row);
    copy_shifted(own.transversal.begin(), own.transversal.end(),
                 whole->transversal.begin() + member.first_row, member.first_entry);
  });
  return whole;
}

std::shared_ptr<const Tree> join_trees(const Members& members, const MemberList& list, const Trees& trees) {
  if (members.size() == 1) return trees.front();
  std::vector<Offsets> offsets(1);
  bool two_lists = false, marked = false, staged = false;
  for (const auto& tree : trees) {
    const Offsets last = offsets.back();
    offsets.push_back({narrow(Count{last.front} + tree->fronts(), "the number of fronts of all members"),
                       last.position + tree->positions(), last.list + tree->start.back()});
    two_lists = two_lists || !tree->column_list.empty();
    marked = marked || !tree->kinds.empty();
    staged = staged || !tree->stages.empty();
  }
  Tree forest = sized_tree(offsets.back(), two_lists, marked);
  forest.stages.assign(staged ? forest.fronts() : 0, 0);
  parallel_for(length(list), member_grain, [&](Index k) {
    move_trees(*trees[k], {}, trees[k]->fronts(), forest, offsets[k], members[list[k]].first_row);
  });
  return std::make_shared<const Tree>(std::move(forest));
}

std::shared_ptr<const Tree> join_trees(const Members& members) {
  Trees trees;
  for (const Member& member : members) trees.push_back(member.tree);
  return join_trees(members, members_where(length(members), [](Index) { return true; }), trees);
}

void split_trees(Tree forest, const MemberList& list, Members& members) {
  if (members.size() == 1) {
    members.front().tree = std::make_shared<const Tree>(std::move(forest));
    return;
  }
  Array<Index> first_front(list.size() + 1, 0);
  for (Index k = 0; k < length(list); ++k)
    first_front[k + 1] = first_front[k] + members[list[k]].analysis->tree.fronts();
  parallel_for(length(list), member_grain, [&](Index k) {
    Member& member = members[list[k]];
    const Index begin = first_front[k], end = first_front[k + 1];
    Tree tree =
        sized_tree({end - begin, member.analysis->tree.positions(), forest.start[end] - forest.start[begin]},
                   !forest.column_list.empty(), !forest.kinds.empty());
    move_trees(forest, {begin, forest.first[begin], forest.start[begin]}, end - begin, tree, {},
               -member.first_row);
    tree.stages = member.analysis->tree.stages;
    member.tree = std::make_shared<const Tree>(std::move(tree));
  });
}

}  // namespace arborlu::detail
