#include "CplusplusFactor/grid/entry_placement.h"

#include "base/scramble.h"
#include "sparse/grouping.h"

namespace arborlu::detail {
namespace {

struct Placed {
  Index row, column;
  Route<EntryIndex>::Source source;
};

// list(take) calls take(entry) for each, in the positions of the rank's tree. It is called twice.
template <class List>
PlacedEntries sort_by_row(Index positions, List list) {
  PlacedEntries placed;
  Array<Count>& start = placed.pattern.start;
  start.assign(positions + 2, 0);
  list([&](const Placed& entry) { ++start[entry.row + 2]; });
  sum_prefixes(start);
  placed.pattern.index.resize(
      narrow_entries(start.back(), "the number of entries that one rank's fronts take"));
  placed.sources.resize(start.back());
  list([&](const Placed& entry) {
    const Count e = start[entry.row + 1]++;
    placed.pattern.index[e] = entry.column;
    placed.sources[e] = entry.source;
  });
  start.pop_back();
  return placed;
}

}  // namespace

Array<Location> locate_lines(const TreeShare& share, bool columns) {
  struct Notice {
    Index line;
    Location location;
  };
  const Halo& halo = *share.halo;
  const int rank = halo.ranks().rank();
  const Array<Index>& lines = columns ? share.columns : share.rows;
  const Mail<Notice> notices = send_mail<Notice>(halo.ranks(), [&](auto post) {
    const auto tell = [&](Range positions, int count) {
      for (Index p = positions.begin; p < positions.end; ++p)
        post(halo.owner(lines[p]), {lines[p], {share.positions[p], rank, count}});
    };
    const Index uneliminated = share.totals.positions - share.totals.eliminated,
                end = length(lines) - uneliminated;
    tell({0, share.shared.empty() ? end : share.top[share.shared.front()].head.first}, 1);
    for (const Index t : share.shared)
      if (const TopFront::Head& head = share.top[t].head; head.group.first == rank)
        tell({head.first, head.first + head.pivots}, head.group.size());
    if (rank == 0) tell({end, end + uneliminated}, 0);
  });
  Array<Location> locations(halo.rows(), Location{});
  for (const Notice& notice : notices.items) locations[notice.line - halo.own().begin] = notice.location;
  return locations;
}

Mail<Claim> claim_entries(const TreeShare& share, const Pattern& a, bool symmetric, SharedClaims shared) {
  const Halo& halo = *share.halo;
  const Array<Location> rows = locate_lines(share, false);
  const Array<Location> columns =
      halo.extended(halo.ranks().any(share.rows != share.columns) ? locate_lines(share, true) : rows);
  return send_mail<Claim>(halo.ranks(), [&](auto post) {
    for (Index i = 0; i < a.order(); ++i)
      for (Count e = a.start[i]; e < a.start[i + 1]; ++e) {
        const Location &row = rows[i], &column = columns[a.index[e]];
        const bool is_upper = row.position < column.position;
        const Location& pivot = is_upper ? row : column;
        if (pivot.count == 0 ||
            (symmetric && is_upper && (pivot.count == 1 || shared != SharedClaims::both_triangles)))
          continue;
        const int rank = pivot.count == 1 ? pivot.first
                         : shared == SharedClaims::to_first_rank
                             ? 0
                             : pivot.first + static_cast<int>(scramble(e + 1) % pivot.count);
        post(rank, {row.position, column.position, static_cast<EntryIndex>(e)});
      }
  });
}

// Only the ranks of a shared front know its lists, and so where an entry lies in it. The one that gets the
// claim passes it on.
PlacedEntries place_entries(const Tree& tree, const Pattern& a, bool symmetric, SharedClaims shared,
                            const EntryOwner& owner) {
  const TreeShare& share = *tree.share;
  Mail<Claim> claims = claim_entries(share, a, symmetric, shared);
  parallel_ranges(std::ssize(claims.items), light_grain, [&](Count begin, Count end) {
    OwnPositions own_position(share);
    for (Claim& claim : std::span(claims.items).subspan(begin, end - begin))
      claim = {own_position(claim.row), own_position(claim.column), claim.entry};
  });
  const auto for_claims = [&](bool of_shared, auto visit) {
    for (const Leg& leg : claims.legs)
      for (const auto& [row, column, entry] : claims.of(leg))
        if ((std::min(row, column) >= tree.eliminated()) == of_shared)
          visit(Placed{row, column, {leg.rank, entry}});
  };
  const Mail<Placed> passed = send_mail<Placed>(share.halo->ranks(), [&](auto post) {
    for_claims(true, [&](const Placed& entry) {
      const auto& [row, column, source] = entry;
      post(owner(share.shared_front_at(std::min(row, column)), row, column),
           {share.positions[row], share.positions[column], source});
    });
  });
  return sort_by_row(tree.positions(), [&](auto take) {
    for_claims(false, take);
    for (const auto& [row, column, source] : passed.items)
      take({share.own_position(row), share.own_position(column), source});
  });
}

// Of a shared front's pivots, only those in the rank's rows or columns of tiles can give it an entry.
PlacedEntries pick_entries(const TiledTree& tiled, int rank, const WholePattern& a, bool symmetric) {
  const Tree& tree = *tiled.tree;
  const TreeShare& share = *tree.share;
  Array<Placed> picked;
  const auto pick = [&](Range pivots, bool in_rows, bool in_columns, Index front) {
    const auto offer = [&](Index row, Index column) {
      if (front == none || tiled.owner(front, row, column) == rank)
        picked.push_back({row, column, {share.rows[row], 0}});
    };
    for (Index p = pivots.begin; p < pivots.end && in_rows; ++p)
      for (const Index j : a.by_rows.row(share.rows[p]))
        if (const Index column = share.own_position(a.column_position[j]);
            symmetric ? column == p : column >= p)
          offer(p, column);
    for (Index p = pivots.begin; p < pivots.end && in_columns; ++p)
      for (const Index i : a.by_columns.row(share.columns[p]))
        if (const Index row = share.own_position(a.row_position[i]); row > p) offer(row, p);
  };
  pick({0, tree.eliminated()}, true, true, none);
  for (const Index t : share.shared) {
    const SharedFront& front = tiled.top[t];
    const Group& group = front.group;
    for (Index k = 0, first = share.top[t].head.first; k < front.pivot_tiles; ++k)
      pick({first + front.cuts[k], first + front.cuts[k + 1]}, k % group.rows == group.row_of(rank),
           k % group.columns == group.column_of(rank), t);
  }
  return sort_by_row(tree.positions(), [&](auto take) { std::ranges::for_each(picked, take); });
}

}  // namespace arborlu::detail
