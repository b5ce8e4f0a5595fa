#include "CplusplusFactor/grid/tree_cutter.h"

#include <map>
#include <numeric>

#include "analysis/front_rows.h"

namespace arborlu::detail {

void TreePart::number_positions(std::shared_ptr<const Halo> halo) {
  tree.row_order.resize(share.rows.size());
  std::iota(tree.row_order.begin(), tree.row_order.end(), 0);
  tree.column_order = tree.row_order;
  share.positions.resize(share.rows.size());
  for (const auto& [whole, own, count] : share.runs)
    std::iota(share.positions.begin() + own, share.positions.begin() + own + count, whole);
  share.halo = std::move(halo);
}

Tree TreePart::join() && {
  tree.share = std::make_shared<const TreeShare>(std::move(share));
  return std::move(tree);
}

TreeCutter::TreeCutter(const Tree& whole, const MappingRequest& request)
    : whole_(whole),
      mapping_(map_tree(whole, request)),
      totals_(totals_of(whole)),
      subtrees_(static_cast<std::size_t>(request.shape.rows) * request.shape.columns * request.shape.layers) {
  for (Index f = 0; f < whole.fronts(); ++f) {
    if (mapping_.is_shared(f)) continue;
    std::vector<Range>& runs = subtrees_[mapping_.owner[f]];
    if (runs.empty() || runs.back().end < f) runs.push_back({f, f});
    ++runs.back().end;
  }
  std::vector<Index> free_from(subtrees_.size(), 0);
  for (const Mapping::Shared& front : mapping_.shared) {
    const std::span group = std::span(free_from).subspan(front.group.first, front.group.size());
    std::ranges::fill(group, wave_.emplace_back(std::ranges::max(group)) + 1);
    waves_ = std::max(waves_, wave_.back() + 1);
  }
}

std::vector<TopFront> TreeCutter::top_of(int rank) const {
  std::vector<TopFront> top;
  std::map<Index, Index> number;
  const auto add = [&](Index f) {
    const auto [place, is_new] = number.emplace(f, length(top));
    if (!is_new) return place->second;
    TopFront& front =
        top.emplace_back(TopFront{{f, mapping_.group_of(f), whole_.pivots(f), whole_.updates(f)}});
    if (!mapping_.is_shared(f)) return place->second;
    front.head.wave = wave_[~mapping_.owner[f]];
    if (!whole_.kinds.empty())
      front.kinds.assign(whole_.kinds.begin() + whole_.first[f], whole_.kinds.begin() + whole_.first[f + 1]);
    if (std::ranges::count(front.kinds, PivotKind::single) == length(front.kinds)) front.kinds.clear();
    return place->second;
  };
  for (const Mapping::Shared& front : mapping_.shared) {
    if (!front.group.has(rank)) continue;
    std::vector<Index> children(front.children.size());
    std::ranges::transform(front.children, children.begin(), add);
    const Index own = add(front.id);
    for (const Index child : children) top[child].head.parent = own;
    top[own].children = std::move(children);
  }
  if (whole_.eliminated() < whole_.positions() && rank == 0) add(whole_.fronts() - 1);
  return top;
}

void TreeCutter::take_positions(Range positions, TreePart& part) const {
  if (positions.size() == 0) return;
  part.share.runs.push_back({positions.begin, length(part.share.rows), positions.size()});
  const auto take = [&](const auto& from, auto& to) {
    if (!from.empty()) to.insert(to.end(), from.begin() + positions.begin, from.begin() + positions.end);
  };
  take(whole_.row_order, part.share.rows);
  take(whole_.column_order, part.share.columns);
  take(whole_.kinds, part.tree.kinds);
}

// A front's lists hold pivots of its ancestors only, and those keep their order.
void TreeCutter::take_lists(TreePart& part) const {
  const auto append = [&](const Array<Index>& lists, Index f, Array<Index>& to) {
    for (Count k = whole_.start[f]; k < whole_.start[f + 1] && !lists.empty(); ++k)
      to.push_back(part.share.own_position(lists[k]));
  };
  for (const Index f : part.share.fronts) {
    append(whole_.row_list, f, part.tree.row_list);
    append(whole_.column_list, f, part.tree.column_list);
  }
  for (TopFront& front : part.share.top) {
    append(whole_.row_list, front.head.id, front.row_list);
    append(whole_.column_list, front.head.id, front.column_list);
  }
}

TreePart TreeCutter::cut(int rank) const {
  TreePart part;
  auto& [tree, share] = part;
  share.totals = totals_;
  share.waves = waves_;
  for (const Range& run : subtrees_[rank]) {
    for (Index f = run.begin; f < run.end; ++f) {
      const Index parent = whole_.parent[f];
      // A subtree's fronts are consecutive in both trees.
      tree.parent.push_back(parent == none || mapping_.is_shared(parent) ? none : tree.fronts() + parent - f);
      tree.first.push_back(tree.first.back() + whole_.pivots(f));
      tree.start.push_back(tree.start.back() + whole_.updates(f));
      share.fronts.push_back(f);
    }
    take_positions({whole_.first[run.begin], whole_.first[run.end]}, part);
  }
  share.kept = tree.eliminated();
  share.top = top_of(rank);
  for (Index t = 0; t < length(share.top); ++t) {
    TopFront::Head& head = share.top[t].head;
    if (!head.group.has(rank)) continue;
    if (!mapping_.is_shared(head.id)) {
      head.root = static_cast<Index>(std::ranges::lower_bound(share.fronts, head.id) - share.fronts.begin());
      continue;
    }
    share.shared.push_back(t);
    head.first = length(share.rows);
    take_positions({whole_.first[head.id], whole_.first[head.id + 1]}, part);
    if (head.group.first == rank) share.kept = length(share.rows);
  }
  take_positions({whole_.eliminated(), whole_.positions()}, part);
  std::ranges::sort(share.runs, {}, &TreeShare::Run::whole);
  if (has_row_list(whole_)) take_lists(part);
  return part;
}

}  // namespace arborlu::detail
