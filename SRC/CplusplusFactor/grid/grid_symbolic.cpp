// Each rank lists the rows of its subtrees. Rank 0 merges those of their roots into the few shared fronts.
#include "CplusplusFactor/grid/grid_symbolic.h"

#include <map>

#include "CplusplusFactor/grid/entry_placement.h"
#include "analysis/front_rows.h"

namespace arborlu::detail {
namespace {

// A row of the root of a subtree, in the numbers of the whole tree.
struct RootRow {
  Index root, position;
};

void list_subtrees(TreePart& part, const Array<Claim>& claims) {
  auto& [tree, share] = part;
  const Array<Index> front_of = expand({tree.first.begin(), tree.first.end()});
  Array<std::pair<Index, Index>> reached;  // A front, and a position.
  reached.reserve(claims.size());
  OwnPositions own_position(share);
  for (const auto& [row, column, entry] : claims) {
    const Index pivot = own_position(std::min(row, column));
    if (pivot == none || pivot >= tree.eliminated()) continue;
    if (const Index f = front_of[pivot], other = own_position(std::max(row, column));
        other >= tree.first[f + 1])
      reached.emplace_back(f, other);
  }
  // The first half of a root updates all of the second, whatever entries it has.
  for (const TopFront& front : share.top) {
    if (front.head.root == none || front.head.parent == none) continue;
    const TopFront::Head& parent = share.top[front.head.parent].head;
    if (parent.updates == 0 && parent.pivots == front.head.updates)
      for (Index k = 0; k < parent.pivots; ++k) reached.emplace_back(front.head.root, parent.first + k);
  }
  tree.row_list = list_rows({tree.parent, std::span(tree.first).subspan(1), tree.start, tree.positions()},
                            group_keys<Index>(tree.fronts(), std::ssize(reached), [&](Count k, auto emit) {
                              emit(reached[k].first, reached[k].second);
                            }));
}

// The lists of the shared fronts and of their children.
std::map<Index, Array<Index>> list_top(const TreeCutter& cutter, const Array<Claim>& claims,
                                       const Array<RootRow>& root_rows) {
  const Tree& whole = cutter.whole();
  Array<Index> ids, parent, end;
  for (const Mapping::Shared& front : cutter.mapping().shared) ids.push_back(front.id);
  std::ranges::sort(ids);
  const auto number = [&](Index f) {
    return static_cast<Index>(std::ranges::lower_bound(ids, f) - ids.begin());
  };
  Array<Count> start(1, 0);
  for (const Index f : ids) {
    parent.push_back(whole.parent[f] == none ? none : number(whole.parent[f]));
    end.push_back(whole.first[f + 1]);
    start.push_back(start.back() + whole.updates(f));
  }
  const Count count = std::ssize(root_rows);
  const Array<Index> rows =
      list_rows({parent, end, start, whole.positions()},
                group_keys<Index>(length(ids), count + std::ssize(claims), [&](Count k, auto emit) {
                  if (k < count) return emit(number(whole.parent[root_rows[k].root]), root_rows[k].position);
                  const auto [pivot, other] = std::minmax(claims[k - count].row, claims[k - count].column);
                  const auto t = static_cast<Index>(std::ranges::upper_bound(end, pivot) - end.begin());
                  if (t < length(ids) && pivot >= whole.first[ids[t]]) emit(t, other);
                }));
  std::map<Index, Array<Index>> lists;
  for (const auto& [root, position] : root_rows) lists[root].push_back(position);
  for (Index t = 0; t < length(ids); ++t)
    lists[ids[t]].assign(rows.begin() + start[t], rows.begin() + start[t + 1]);
  return lists;
}

}  // namespace

void list_rows_on_grid(TreePart& part, const Pattern& a, bool symmetric, const TreeCutter* cutter) {
  TreeShare& share = part.share;
  const Communicator& ranks = share.halo->ranks();
  const Array<Claim> claims = claim_entries(share, a, symmetric, SharedClaims::to_first_rank).items;
  list_subtrees(part, claims);
  Array<RootRow> root_rows;
  for (const TopFront& front : share.top)
    if (front.head.root != none)
      for (const Index p : part.tree.rows(front.head.root))
        root_rows.push_back({front.head.id, share.positions[p]});
  root_rows = send_to_first(ranks, std::move(root_rows)).items;
  const auto lists =
      cutter != nullptr ? list_top(*cutter, claims, root_rows) : std::map<Index, Array<Index>>();
  const Packet packet = hand_out(ranks, [&](int rank) {
    Packer packer;
    for (const TopFront& front : cutter->top_of(rank))
      if (front.head.updates > 0) packer(lists.at(front.head.id));
    return std::move(packer.packet);
  });
  Unpacker unpacker(packet);
  for (TopFront& front : share.top) {
    if (front.head.updates > 0) unpacker(front.row_list);
    for (Index& p : front.row_list) p = share.own_position(p);
  }
}

}  // namespace arborlu::detail
