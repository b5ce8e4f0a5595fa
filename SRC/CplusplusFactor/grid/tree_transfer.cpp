#include "CplusplusFactor/grid/tree_transfer.h"

#include <optional>

#include "CplusplusFactor/grid/entry_placement.h"
#include "CplusplusFactor/grid/grid_symbolic.h"
#include "analysis/front_rows.h"

namespace arborlu::detail {
namespace {

void describe_part(auto& archive, auto& part) {
  auto& [tree, share] = part;
  archive(tree.kinds, tree.parent, tree.first, tree.start, tree.row_list, tree.column_list);
  archive(share.totals, share.waves, share.fronts, share.rows, share.columns, share.runs, share.shared,
          share.kept);
  archive.resize(share.top);
  for (auto& front : share.top)
    archive(front.head, front.children, front.row_list, front.column_list, front.kinds);
}

Array<Index> lines_in_tree(const TreeShare& share, bool columns) {
  const Array<Location> locations = locate_lines(share, columns);
  return indices_where(length(locations), [&](Index i) { return locations[i].position != none; });
}

// The fronts for which one rank answers, in the numbers of the whole tree.
struct KeptFronts {
  struct Front {
    Index id, parent, pivots, updates;
  };
  Array<Front> fronts;
  Array<Index> rows, columns, row_list, column_list;
  Array<PivotKind> kinds;
};

void describe_kept(auto& archive, auto& kept) {
  archive(kept.fronts, kept.rows, kept.columns, kept.row_list, kept.column_list, kept.kinds);
}

Packet pack_kept_fronts(const Tree& tree, bool with_lists, bool two_lists) {
  const TreeShare& share = *tree.share;
  KeptFronts kept;
  const auto add = [&](KeptFronts::Front front, std::span<const Index> rows, std::span<const Index> columns) {
    kept.fronts.push_back(front);
    for (Index k = 0; k < front.updates && with_lists; ++k) {
      kept.row_list.push_back(share.positions[rows[k]]);
      if (two_lists) kept.column_list.push_back(share.positions[columns[k]]);
    }
  };
  for (Index f = 0; f < tree.fronts(); ++f)
    add({share.fronts[f], tree.parent[f] == none ? none : share.fronts[tree.parent[f]], tree.pivots(f),
         tree.updates(f)},
        tree.rows(f), tree.columns(f));
  for (const TopFront& front : share.top) {
    const TopFront::Head& head = front.head;
    const Index parent = head.parent == none ? none : share.top[head.parent].head.id;
    if (head.root != none) kept.fronts[head.root].parent = parent;
    if (front.is_shared_here() && head.group.first == share.halo->ranks().rank())
      add({head.id, parent, head.pivots, head.updates}, front.rows(), front.columns());
  }
  kept.rows.assign(share.rows.begin(), share.rows.begin() + share.kept);
  kept.columns.assign(share.columns.begin(), share.columns.begin() + share.kept);
  kept.kinds.assign(tree.kinds.begin(), tree.kinds.begin() + (tree.kinds.empty() ? 0 : share.kept));
  Packer packer;
  describe_kept(packer, kept);
  return std::move(packer.packet);
}

void place_kept_fronts(const KeptFronts& kept, Tree& whole) {
  Count position = 0, list = 0;
  const auto place = [](const auto& from, Count first, Count count, auto& to, Count target) {
    if (!from.empty()) std::copy_n(from.begin() + first, count, to.begin() + target);
  };
  for (const auto& [f, parent, pivots, updates] : kept.fronts) {
    place(kept.rows, position, pivots, whole.row_order, whole.first[f]);
    place(kept.columns, position, pivots, whole.column_order, whole.first[f]);
    place(kept.kinds, position, pivots, whole.kinds, whole.first[f]);
    place(kept.row_list, list, updates, whole.row_list, whole.start[f]);
    place(kept.column_list, list, updates, whole.column_list, whole.start[f]);
    position += pivots;
    list += updates;
  }
}

}  // namespace

Tree scatter_tree(const Tree& whole, const MappingRequest& request, std::shared_ptr<const Halo> halo,
                  const Pattern& a) {
  const Communicator& ranks = halo->ranks();
  std::optional<TreeCutter> cutter;
  if (ranks.rank() == 0) cutter.emplace(whole, request);
  TreePart part;
  {
    const Packet packet = hand_out(ranks, [&](int rank) {
      const TreePart own = cutter->cut(rank);
      Packer packer;
      describe_part(packer, own);
      return std::move(packer.packet);
    });
    Unpacker unpacker(packet);
    describe_part(unpacker, part);
  }
  part.number_positions(std::move(halo));
  if (ranks.any(cutter && !has_row_list(whole)))
    list_rows_on_grid(part, a, request.symmetric, cutter ? &*cutter : nullptr);
  if (part.share.totals.positions < part.share.halo->order()) {
    part.share.block_rows = lines_in_tree(part.share, false);
    part.share.block_columns = lines_in_tree(part.share, true);
  }
  return std::move(part).join();
}

Tree gather_tree(const Tree& own, bool with_lists) {
  const TreeShare& share = *own.share;
  const Communicator& ranks = share.halo->ranks();
  const auto has_columns = [](const TopFront& front) { return !front.column_list.empty(); };
  const bool two_lists = with_lists &&
                         ranks.any(!own.column_list.empty() || std::ranges::any_of(share.top, has_columns)),
             marked = ranks.any(!own.kinds.empty());
  std::vector<KeptFronts> parts;
  {
    const Mail<std::byte> mail = send_to_first(ranks, pack_kept_fronts(own, with_lists, two_lists));
    for (const Leg& leg : mail.legs) {
      Unpacker unpacker(mail.of(leg));
      describe_kept(unpacker, parts.emplace_back());
    }
  }
  Tree whole;
  if (ranks.rank() != 0) return whole;
  whole.parent.resize(share.totals.fronts);
  whole.first.resize(share.totals.fronts + 1);
  whole.start.resize(share.totals.fronts + 1);
  for (const KeptFronts& kept : parts)
    for (const auto& [f, parent, pivots, updates] : kept.fronts)
      std::tie(whole.parent[f], whole.first[f + 1], whole.start[f + 1]) = std::tuple(parent, pivots, updates);
  sum_prefixes(whole.first);
  sum_prefixes(whole.start);
  whole.row_order.resize(whole.eliminated());
  whole.column_order.resize(whole.eliminated());
  whole.kinds.resize(marked ? whole.eliminated() : 0);
  whole.row_list.resize(with_lists ? whole.start.back() : 0);
  whole.column_list.resize(two_lists ? whole.start.back() : 0);
  parallel_for(length(parts), 1, [&](Index k) { place_kept_fronts(parts[k], whole); });
  return whole;
}

}  // namespace arborlu::detail
