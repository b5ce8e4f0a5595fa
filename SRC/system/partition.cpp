#include "system/partition.h"

#include <algorithm>
#include <cmath>

#include "CplusplusFactor/grid/tree_transfer.h"
#include "base/error.h"
#include "sparse/grouping.h"

namespace arborlu::detail {
namespace {

// Calls visit(entry, its row) for the entries of A12 and A21.
template <class Visit>
void for_border_entries(const Partition& parts, Visit visit) {
  const Pattern& a = parts.whole->pattern;
  for (Index i = 0; i < a.order(); ++i)
    for (Count e = a.start[i]; e < a.start[i + 1]; ++e)
      if ((parts.number[i] < 0) != (parts.number[a.index[e]] < 0)) visit(e, i);
}

// For each front, the kept unknowns that its pivots or its descendants' are coupled to, ascending.
std::vector<std::vector<Index>> border_lists(const Tree& tree, const auto& entries) {
  Array<Index> front_of_row(tree.positions()), front_of_column(tree.positions());
  for (Index f = 0; f < tree.fronts(); ++f)
    for (Index p = tree.first[f]; p < tree.first[f + 1]; ++p)
      front_of_row[tree.row_order[p]] = front_of_column[tree.column_order[p]] = f;
  std::vector<std::vector<Index>> lists(tree.fronts());
  for (const auto& [row, column] : entries)
    row < 0 ? lists[front_of_column[column]].push_back(~row) : lists[front_of_row[row]].push_back(~column);
  for (Index f = 0; f < tree.fronts(); ++f) {
    std::vector<Index>& list = lists[f];
    std::sort(list.begin(), list.end());
    list.erase(std::unique(list.begin(), list.end()), list.end());
    if (const Index p = tree.parent[f]; p != none) lists[p].insert(lists[p].end(), list.begin(), list.end());
  }
  return lists;
}

}  // namespace

Partition::Partition(std::shared_ptr<const Canonical> matrix, std::shared_ptr<const Halo> own_halo,
                     Array<Index> kept_unknowns, int base)
    : whole(std::move(matrix)),
      halo(own_halo ? std::move(own_halo) : std::make_shared<const Halo>(whole->pattern.order())),
      kept(std::move(kept_unknowns)),
      number(halo->columns()) {
  for (Index k = 0; k < length(kept); ++k) {
    if (kept[k] >= halo->order())
      fail(ARBORLU_INVALID_INPUT, "the Schur unknown {} is outside a matrix of order {}",
           Count{kept[k]} + base, halo->order());
    sorted_.emplace_back(kept[k], k);
  }
  std::ranges::sort(sorted_);
  parallel_for(length(number), row_grain, [&](Index j) { number[j] = number_of(halo->whole_column(j)); });
  interior = indices_where(halo->rows(), [&](Index i) { return number[i] >= 0; });
}

Index Partition::number_of(Index unknown) const {
  const auto next = std::ranges::lower_bound(sorted_, std::pair(unknown, 0));
  return next != sorted_.end() && next->first == unknown
             ? ~next->second
             : unknown - static_cast<Index>(next - sorted_.begin());
}

// The k-th kept unknown has sorted_[k].first - k interior ones before it.
Index Partition::interior_unknown(Index place) const {
  const auto is_before = [&](const auto& own) { return own.first - (&own - sorted_.data()) <= place; };
  return place + static_cast<Index>(std::ranges::partition_point(sorted_, is_before) - sorted_.begin());
}

// The interior's columns keep their order within the rank's own and within the ghosts, so its rows stay
// sorted.
OwnRows Partition::interior_matrix() const {
  const Pattern& a = whole->pattern;
  const EntryMap& from = whole->map;
  Canonical result;
  EntryMap& map = result.map;
  map.given = from.given;
  map.mirrored = from.mirrored;
  if (!from.start.empty()) map.start.push_back(0);
  for (const Index i : interior) {
    for (auto e = static_cast<EntryIndex>(a.start[i]); e < a.start[i + 1]; ++e) {
      if (number[a.index[e]] < 0) continue;
      result.pattern.index.push_back(number[a.index[e]]);
      if (from.start.empty()) {
        map.source.push_back(from.source.empty() ? e : from.source[e]);
      } else {
        map.source.insert(map.source.end(), from.source.begin() + from.start[e],
                          from.source.begin() + from.start[e + 1]);
        map.start.push_back(entry_count(map.source));
      }
    }
    result.pattern.start.push_back(std::ssize(result.pattern.index));
  }
  std::shared_ptr<const Halo> own_halo;
  if (halo->is_divided()) {
    const Index first = interior.empty() ? 0 : number[interior.front()];
    own_halo = std::make_shared<const Halo>(RowBlocks(halo->ranks(), {first, first + length(interior)}),
                                            result.pattern.index);
  }
  return {std::make_shared<const Canonical>(std::move(result)), std::move(own_halo), nullptr};
}

Array<Index> Partition::interior_order(std::span<const Index> order) const {
  Array<Index> result;
  for (const Index i : order)
    if (const Index place = number_of(i); place >= 0) result.push_back(place);
  return result;
}

Tree Partition::bordered(const Tree& tree, const MappingRequest& mapping) const {
  Array<BorderEntry> entries;
  for_border_entries(*this, [&](Count e, Index i) {
    entries.push_back({number[i], number[whole->pattern.index[e]]});
  });
  if (!halo->is_divided()) return bordered(tree, entries);
  entries = send_to_first(halo->ranks(), std::move(entries)).items;
  Tree all = gather_tree(tree);
  if (halo->ranks().rank() == 0) all = bordered(all, entries);
  return scatter_tree(all, mapping, halo, whole->pattern);
}

Tree Partition::bordered(const Tree& tree, const Array<BorderEntry>& entries) const {
  std::vector<std::vector<Index>> lists = border_lists(tree, entries);
  Tree result;
  result.parent = tree.parent;
  result.first = tree.first;
  const bool one_root = std::count(tree.parent.begin(), tree.parent.end(), none) == 1;
  if (!one_root) {
    std::replace(result.parent.begin(), result.parent.end(), none, tree.fronts());
    result.parent.push_back(none);
    result.first.push_back(tree.eliminated());
    lists.emplace_back();
  }
  lists.back().resize(kept.size());
  std::iota(lists.back().begin(), lists.back().end(), 0);

  result.start = offsets_of(
      result.fronts(), [&](Index f) { return (f < tree.fronts() ? tree.updates(f) : 0) + length(lists[f]); });
  const auto extended = [&](const Array<Index>& old) {
    Array<Index> list(result.start.back());
    parallel_for(result.fronts(), row_grain, [&](Index f) {
      auto next = list.begin() + result.start[f];
      if (f < tree.fronts()) next = std::copy_n(old.begin() + tree.start[f], tree.updates(f), next);
      for (const Index k : lists[f]) *next++ = tree.eliminated() + k;
    });
    return list;
  };
  result.row_list = extended(tree.row_list);
  if (!tree.column_list.empty()) result.column_list = extended(tree.column_list);

  const auto renumbered = [&](Array<Index> order) {
    for (Index& i : order) i = interior_unknown(i);
    order.insert(order.end(), kept.begin(), kept.end());
    return order;
  };
  result.row_order = renumbered(tree.row_order);
  result.column_order = renumbered(tree.column_order);
  result.kinds = tree.kinds;
  if (!tree.kinds.empty()) result.kinds.resize(result.positions(), PivotKind::single);
  return result;
}

Scaling Partition::bordered(const Scaling& scaling, Magnitudes magnitudes) const {
  const auto spread = [&](const Array<double>& own) {
    Array<double> factors(halo->rows(), 1.0);
    for (Index k = 0; k < length(interior); ++k) factors[interior[k]] = own[k];
    return factors;
  };
  Scaling result{};
  result.rows = spread(scaling.rows);
  result.columns = halo->extended(spread(scaling.columns));
  Array<double> row_maxima(kept.size(), 0.0), column_maxima(kept.size(), 0.0);
  for_border_entries(*this, [&](Count e, Index i) {
    const Index j = whole->pattern.index[e];
    double& largest = number[i] < 0 ? row_maxima[~number[i]] : column_maxima[~number[j]];
    largest = std::max(largest, magnitudes[e] * (number[i] < 0 ? result.columns[j] : result.rows[i]));
  });
  const auto finish = [&](Array<double>& factors, Array<double>& maxima) {
    halo->ranks().find_maxima(maxima);
    factors.resize(halo->rows());
    for (Index i = 0; i < halo->rows(); ++i)
      if (number[i] < 0 && maxima[~number[i]] > 0)
        factors[i] =
            std::ldexp(0.5, -std::clamp(std::ilogb(maxima[~number[i]]), -widest_shift, widest_shift));
  };
  finish(result.rows, row_maxima);
  finish(result.columns, column_maxima);
  return result;
}

}  // namespace arborlu::detail
