#include "system/divided_member.h"

#include "CplusplusFactor/grid/tree_transfer.h"
#include "base/parallel.h"
#include "base/stopwatch.h"
#include "matrix/own_rows.h"
#include "sparse/touched.h"
#include "system/collective.h"

namespace arborlu::detail {
namespace {

constexpr Count least_chunk =
    100000;  // Fewer entries are substituted in less time than a turn's messages take.

class HaloPeers final : public RowPeers {
 public:
  explicit HaloPeers(const Halo& halo) : halo_(halo) {}

  Index order() const override { return halo_.order(); }
  Index columns() const override { return halo_.columns(); }
  Count sum(Count own) const override { return halo_.ranks().sum(own); }
  void extend(Array<int>& by_column) const override { by_column = halo_.extended(std::move(by_column)); }
  void collect_maxima(Array<int>& by_column) const override {
    halo_.collect(by_column, [](int& own, int other) { own = std::max(own, other); });
  }

 private:
  const Halo& halo_;
};

// Rank 0 receives on one thread, and taking fresh pages would be most of that work. So the cores of its node
// first take them side by side.
Pattern storage_for_whole(const Grid& grid, const Member& member) {
  constexpr Count least_entries = 1 << 20;  // The pages of fewer take less time than the ranks' sleep.
  Pattern storage;
  if (const Count entries = grid.ranks.sum(member.matrix->pattern.entries()); entries >= least_entries)
    on_first_rank(grid, [&](OrderingTeam* /*team*/) {
      storage.start = touched<Count>(Count{member.halo->order()} + 1);
      storage.index = touched<Index>(narrow_entries(entries, "the number of entries"));
    });
  return storage;
}

struct WholeMatrix {
  WholeMatrix(const Grid& grid, const Member& member, const Exponents& own, bool with_exponents) {
    const Halo& halo = *member.halo;
    WholeRows rows = gather_rows(member.matrix->pattern, halo, storage_for_whole(grid, member));
    if (with_exponents && halo.ranks().any(!own.empty())) exponents = rows.gather(own, halo);
    pattern = std::move(rows.pattern);
  }

  Pattern pattern;
  Exponents exponents;
};

// Calls move(scales) for the rows and the columns. The result has no transversal.
template <class Move>
Scaling moved_scaling(const Scaling& from, Move move) {
  return {.rows = move(from.rows),
          .columns = move(from.columns),
          .method = from.method,
          .weak_diagonal = from.weak_diagonal,
          .transversal = {},
          .unmatched_row = from.unmatched_row,
          .unmatched_column = from.unmatched_column};
}

// `columns` are those of the whole scaling's transversal.
Scaling scatter_scaling(const Scaling& whole, const Array<Index>& columns, const Member& member) {
  const Halo& halo = *member.halo;
  const Communicator& ranks = halo.ranks();
  Scaling own =
      moved_scaling(whole, [&](const Array<double>& scales) { return halo.scatter(scales, halo.rows()); });
  ranks.broadcast(own.method);
  ranks.broadcast(own.weak_diagonal);
  ranks.broadcast(own.unmatched_row);
  ranks.broadcast(own.unmatched_column);
  if (!ranks.any(!columns.empty())) return own;
  for (Index i = 0; const Index j : halo.scatter(columns, halo.rows()))
    own.transversal.push_back(static_cast<EntryIndex>(member.matrix->pattern.find(i++, halo.own_column(j))));
  return own;
}

Array<Index> columns_of(const Array<EntryIndex>& entries, const Pattern& a) {
  Array<Index> columns(entries.size());
  parallel_for(length(entries), light_grain, [&](Index i) { columns[i] = a.index[entries[i]]; });
  return columns;
}

// Where each rank's chunk begins. Chunks have about as many entries as a rank has on average.
std::vector<Index> cut_chunks(const Singletons::List& list, const Pattern& a, int ranks, Index tile) {
  const Count most = std::max(divide_up<Count>(a.entries(), ranks), tile > 0 ? 1 : least_chunk);
  std::vector<Index> start;
  Count entries = 0;
  for (Index k = 0; k < length(list.rows); entries += length(a.row(list.rows[k++])))
    while (entries >= most * length(start)) start.push_back(k);
  start.resize(ranks + 1, length(list.rows));
  return start;
}

Singletons::List scatter_singletons(const Singletons::List& list, const std::vector<Index>& start,
                                    const Communicator& ranks) {
  const Packet packet = hand_out(ranks, [&](int rank) {
    const Index begin = start[rank], end = start[rank + 1];
    Array<Index> waves(1, 0);
    for (auto next = std::ranges::upper_bound(list.wave_start, begin); waves.back() < end - begin; ++next)
      waves.push_back(std::min(*next, end) - begin);
    Packer packer;
    packer(Array<Index>(list.rows.begin() + begin, list.rows.begin() + end),
           Array<Index>(list.columns.begin() + begin, list.columns.begin() + end), waves);
    return std::move(packer.packet);
  });
  Singletons::List own;
  Unpacker{packet}(own.rows, own.columns, own.wave_start);
  return own;
}

Singletons::List gather_singletons(const Singletons::List& own, const Communicator& ranks) {
  Singletons::List whole{send_to_first(ranks, own.rows).items, send_to_first(ranks, own.columns).items, {}};
  Array<Index> widths(own.wave_start.size() - 1);
  for (Index w = 0; w < length(widths); ++w) widths[w] = own.wave_start[w + 1] - own.wave_start[w];
  for (const Index width : send_to_first(ranks, std::move(widths)).items)
    whole.wave_start.push_back(whole.wave_start.back() + width);
  return whole;
}

// All but the tree and the arrays of the scaling.
Analysis scatter_summary(const Analysis& whole, const Pattern& a, const MappingRequest& mapping,
                         const Communicator& ranks) {
  auto summary = std::tuple(whole.ordering, whole.matched, whole.scaling.weak_diagonal, whole.scaling_seconds,
                            whole.ordering_seconds);
  std::apply([&](auto&... fields) { (ranks.broadcast(fields), ...); }, summary);
  Analysis own{};
  std::tie(own.ordering, own.matched, own.scaling.weak_diagonal, own.scaling_seconds, own.ordering_seconds) =
      summary;
  for (const auto side : {&Singletons::leading, &Singletons::trailing})
    own.singletons.*side = scatter_singletons(
        whole.singletons.*side, cut_chunks(whole.singletons.*side, a, ranks.size(), mapping.tile), ranks);
  return own;
}

}  // namespace

// Unless a matching is needed, the ranks scale their own rows, and the order depends on the pattern alone.
Analysis analyse_divided(const Grid& grid, const Member& member, const Exponents& exponents,
                         AnalysisRequest request, const MappingRequest& mapping) {
  const Stopwatch watch;
  std::optional<Scaling> scaling =
      scale_own_rows(member.matrix->pattern, exponents, request.symmetric,
                     request.matching == ARBORLU_ALWAYS ? ScalingMethod::matching : ScalingMethod::automatic,
                     HaloPeers(*member.halo));
  const double scaling_seconds = watch.seconds();
  Analysis whole{}, own;
  {
    const WholeMatrix a(grid, member, exponents, !scaling);
    request.is_scaled = scaling.has_value();
    request.ordering.row_lists = false;
    on_first_rank(grid, [&](OrderingTeam* team) {
      request.ordering.team = team;
      whole = analyse(a.pattern, a.exponents, request);
    });
    own = scatter_summary(whole, a.pattern, mapping, grid.ranks);
    own.scaling =
        scaling ? std::move(*scaling)
                : scatter_scaling(whole.scaling, columns_of(whole.scaling.transversal, a.pattern), member);
  }
  whole.scaling = {};
  own.scaling_seconds += scaling_seconds;
  own.tree = scatter_tree(whole.tree, mapping, member.halo, member.matrix->pattern);
  return own;
}

Scaling scale_divided(const Grid& grid, const Member& member, const Exponents& exponents, bool symmetric,
                      ScalingMethod method) {
  if (auto own =
          scale_own_rows(member.matrix->pattern, exponents, symmetric, method, HaloPeers(*member.halo)))
    return std::move(*own);
  const WholeMatrix a(grid, member, exponents, true);
  Scaling whole{};
  on_first_rank(
      grid, [&](OrderingTeam* /*team*/) { whole = find_scaling(a.pattern, a.exponents, symmetric, method); });
  return scatter_scaling(whole, columns_of(whole.transversal, a.pattern), member);
}

Member gather_member(const Member& member, bool in_full) {
  const Halo& halo = *member.halo;
  const Analysis& own = *member.analysis;
  const bool is_searched = member.tree != member.analysed_tree();
  Analysis analysis{.scaling = own.scaling,
                    .singletons = {gather_singletons(own.singletons.leading, halo.ranks()),
                                   gather_singletons(own.singletons.trailing, halo.ranks())},
                    .tree = in_full || !is_searched ? gather_tree(own.tree, in_full) : Tree(),
                    .ordering = own.ordering,
                    .matched = own.matched,
                    .scaling_seconds = own.scaling_seconds,
                    .ordering_seconds = own.ordering_seconds};
  const auto gather = [&](const Array<double>& scales) { return halo.gather(scales); };
  Member whole{.scaling = moved_scaling(member.scaling, gather),
               .ever_scaled = member.ever_scaled,
               .history = member.history};
  whole.adopt(std::make_shared<const Analysis>(std::move(analysis)));
  if (is_searched) whole.tree = std::make_shared<const Tree>(gather_tree(*member.tree, in_full));
  return whole;
}

void scatter_member(const Member& whole, const MappingRequest& mapping, Member& member) {
  const Communicator& ranks = member.halo->ranks();
  const Analysis nothing{};
  const Analysis& analysis = ranks.rank() == 0 ? *whole.analysis : nothing;
  const Pattern& a = whole.matrix->pattern;
  Analysis own = scatter_summary(analysis, a, mapping, ranks);
  own.tree = scatter_tree(analysis.tree, mapping, member.halo, member.matrix->pattern);
  member.adopt(std::make_shared<const Analysis>(std::move(own)));
  if (ranks.any(ranks.rank() == 0 && whole.tree != whole.analysed_tree()))
    member.tree = std::make_shared<const Tree>(
        scatter_tree(whole.tree ? *whole.tree : nothing.tree, mapping, member.halo, member.matrix->pattern));
  member.scaling = scatter_scaling(whole.scaling, transversal_columns(whole), member);
  member.ever_scaled = whole.ever_scaled;
  member.history = whole.history;
  ranks.broadcast(member.ever_scaled);
  ranks.broadcast(member.history);
}

Array<Index> transversal_columns(const Member& member) {
  Array<Index> columns = columns_of(member.scaling.transversal, member.matrix->pattern);
  if (member.halo)
    for (Index& j : columns) j = member.halo->whole_column(j);
  return columns;
}

}  // namespace arborlu::detail
