#include "CplusplusFactor/search_levels.h"

#include <numeric>

namespace arborlu::detail {
namespace {

// A front that passes a delayed pivot on grows in area but not in factor entries, so the area may grow more.
constexpr double area_allowance = 2;

// A front is upper if its subtree has more work than this, and stands for the upper ones if it has a quarter
// of it. Their candidates have had many updates, so that a zero on the diagonal of A has long been filled.
constexpr double upper_work = 2e8, sampled_work = upper_work / 4;

// The upper fronts are skipped only if that saves this share of the work, and if those searched last promise
// no more than this many exchanges in them. An exchange that is left out leaves a multiplier above 10, and
// seldom far above.
constexpr double least_saving = 1.0 / 3, most_exchanges = 10;

double squared(Index size) { return static_cast<double>(size) * size; }
double own_work(const Tree& tree, Index f) { return front_work(tree.pivots(f), tree.updates(f)); }

}  // namespace

SearchLevels::SearchLevels(const Tree& tree, const Assembly& assembly, const Tuning& tuning,
                           const SearchRequest& request, bool roots_finish)
    : tree_(tree),
      assembly_(assembly),
      most_whole_(tuning.search_whole),
      may_skip_(request.may_skip && roots_finish) {
  outcome.fronts.resize(tree.fronts());
  outcome.labels.reserve(tree.eliminated() + tree.eliminated() / 2);
  weigh_subtrees(tuning, roots_finish);
  entry_limit_ = request.growth * (entries_ + growth_slack);
  area_limit_ = request.growth * area_allowance * (area_ + growth_slack);
  may_skip_ = may_skip_ && upper_work_ >= least_saving * whole_work_;
  sort_into_levels();
}

bool SearchLevels::is_upper(Index f) const { return work_[f] > upper_work; }

void SearchLevels::weigh_subtrees(const Tuning& tuning, bool roots_finish) {
  work_.assign(tree_.fronts(), 0);
  for (Index f = 0; f < tree_.fronts(); ++f) {
    const double own = own_work(tree_, f);
    whole_work_ += own;
    work_[f] += own;
    if (tree_.parent[f] != none) work_[tree_.parent[f]] += work_[f];
    entries_ += front_entries(tree_.pivots(f), tree_.updates(f));
    area_ += squared(tree_.size(f));
    if (!is_upper(f)) continue;
    upper_work_ += own;
    upper_pivots_ += tree_.pivots(f);
  }
  is_light_.assign(tree_.fronts(), tuning.subtree_size > 0);
  if (tuning.subtree_size == 0) return;
  const double limit =
      std::min(std::max(tuning.subtree_share * whole_work_, tuning.subtree_floor), upper_work);
  for (Index f = 0; f < tree_.fronts(); ++f) {
    const Index parent = tree_.parent[f];
    if (work_[f] > limit || tree_.size(f) > tuning.subtree_size || (parent == none && !roots_finish))
      is_light_[f] = false;
    if (!is_light_[f] && parent != none) is_light_[parent] = false;
  }
  double held = INFINITY;
  for (Index f = 0; f < tree_.fronts(); ++f) {
    if (!is_light_[f]) {
      held = INFINITY;
      continue;
    }
    if (held > limit / 4) {
      subtrees_.push_back({f, f});
      held = 0;
    }
    ++subtrees_.back().end;
    if (!is_light(tree_.parent[f])) held += work_[f];
  }
}

void SearchLevels::sort_into_levels() {
  depth_.resize(tree_.fronts());
  std::vector<Sizes> sizes;
  for (Index f = tree_.fronts() - 1; f >= 0; --f) {
    const Index depth = depth_[f] = tree_.parent[f] == none ? 0 : depth_[tree_.parent[f]] + 1;
    if (is_light_[f]) continue;
    if (depth == length(sizes)) {
      sizes.emplace_back();
      depth_start_.push_back(0);
    }
    ++depth_start_[depth];
    if (!may_skip_ || !is_upper(f)) sizes[depth].add(tree_.pivots(f), tree_.size(f));
  }
  for (Index d = 0; d < length(sizes); ++d) {
    Sizes& most = peak_[(length(sizes) - 1 - d) % 2];
    most = {std::max(most.fronts, sizes[d].fronts), std::max(most.labels, sizes[d].labels),
            std::max(most.scalars, sizes[d].scalars)};
  }
  depth_start_.push_back(0);
  std::partial_sum(depth_start_.begin(), depth_start_.end(), depth_start_.begin());
  by_depth_.resize(depth_start_.back());
  for (Index f = tree_.fronts() - 1; f >= 0; --f)
    if (!is_light_[f]) by_depth_[--depth_start_[depth_[f]]] = f;
}

Index SearchLevels::candidates_of(Index f) const {
  Index candidates = tree_.pivots(f);
  for (const Index child : assembly_.children_of(f)) candidates += outcome.fronts[child].delayed();
  return candidates;
}

SearchLevels::Piece SearchLevels::measure(std::span<const Index> ids) {
  Piece sums;
  for (const Index f : ids) {
    const Index updates = tree_.updates(f), candidates = outcome.fronts[f].candidates = candidates_of(f);
    sums.sizes[class_of(candidates + updates)].add(candidates, candidates + updates);
    sums.entries -= front_entries(tree_.pivots(f), updates);
    sums.pending += front_entries(candidates, updates);
    sums.area += squared(candidates + updates) - squared(tree_.size(f));
  }
  return sums;
}

bool SearchLevels::ascend() {
  for (ids_ = {}; ids_.empty();) {
    if (depth_start_.size() == 1) {
      for (const Index f : skipped_) keep_order(f);
      pending_ = 0;
      return false;
    }
    const std::span<Index> level{by_depth_.data() + depth_start_.rbegin()[1],
                                 by_depth_.data() + depth_start_.back()};
    depth_start_.pop_back();
    const auto is_searched = [&](Index f) { return outcome.is_complete || !is_upper(f); };
    const auto end = std::partition(level.begin(), level.end(), is_searched);
    skipped_.insert(skipped_.end(), end, level.end());
    ids_ = {level.begin(), end};
  }
  pieces_.resize(divide_up<Count>(length(ids_), piece));
  parallel_ranges(length(ids_), piece, [&](Count begin, Count last) {
    pieces_[begin / piece] = measure(ids_.subspan(begin, last - begin));
  });
  sizes_ = {};
  for (int c = 0; c < classes; ++c) {
    for (Piece& p : pieces_) {
      const Sizes own = std::exchange(p.sizes[c], sizes_);
      sizes_ = {sizes_.fronts + own.fronts, sizes_.labels + own.labels, sizes_.scalars + own.scalars};
    }
    class_start_[c + 1] = static_cast<Index>(sizes_.fronts);
  }
  pending_ = 0;
  for (const Piece& p : pieces_) {
    entries_ += p.entries;
    pending_ += p.pending;
    area_ += p.area;
  }
  first_label_ = static_cast<Count>(outcome.labels.size());
  outcome.labels.resize(first_label_ + sizes_.labels);
  return true;
}

void SearchLevels::record(const Index* eliminated) {
  std::vector<Tally> tallies(pieces_.size());
  parallel_ranges(length(ids_), piece, [&](Count begin, Count end) {
    Tally tally;
    for (const Index f : ids_.subspan(begin, end - begin)) {
      outcome.fronts[f].eliminated = eliminated[outcome.fronts[f].eliminated];
      count(f, tally);
    }
    tallies[begin / piece] = tally;
  });
  take(tallies);
}

void SearchLevels::record_subtrees() {
  std::vector<Tally> tallies(subtrees_.size());
  parallel_for(length(subtrees_), 1, [&](Index k) {
    Tally tally;
    for (Index f = subtrees_[k].begin; f < subtrees_[k].end; ++f) {
      tally.entries -= front_entries(tree_.pivots(f), tree_.updates(f));
      tally.area += squared(outcome.fronts[f].candidates + tree_.updates(f)) - squared(tree_.size(f));
      count(f, tally);
    }
    tallies[k] = tally;
  });
  take(tallies);
}

void SearchLevels::count(Index f, Tally& tally) const {
  const SearchOutcome::Record& record = outcome.fronts[f];
  const double own = own_work(tree_, f);
  tally.entries += front_entries(record.eliminated, tree_.updates(f) + record.delayed());
  tally.work += own;
  if (!may_skip_ || work_[f] <= sampled_work) return;
  tally.upper_work += is_upper(f) ? own : 0;
  tally.upper_pivots += is_upper(f) ? tree_.pivots(f) : 0;
  tally.sampled += record.candidates;
  for (Index k = 0; k < record.candidates; ++k) {
    const Label& label = outcome.labels[record.labels + k];
    const bool stayed =
        label.row == label.column && (k >= tree_.pivots(f) || label.row == tree_.first[f] + k);
    tally.exchanges += stayed && k < record.eliminated && label.kind == PivotKind::single ? 0 : 1;
  }
}

void SearchLevels::take(std::span<const Tally> tallies) {
  double sampled = 0, exchanges = 1;  // A sample that has none may have been lucky.
  for (const Tally& tally : tallies) {
    entries_ += tally.entries;
    area_ += tally.area;
    work_done_ += tally.work;
    upper_work_ -= tally.upper_work;
    upper_pivots_ -= tally.upper_pivots;
    sampled += static_cast<double>(tally.sampled);
    exchanges += static_cast<double>(tally.exchanges);
  }
  if (may_skip_ && upper_work_ >= least_saving * whole_work_ &&
      exchanges * static_cast<double>(upper_pivots_) < most_exchanges * sampled)
    outcome.is_complete = false;
}

void SearchLevels::keep_order(Index f) {
  const Index candidates = candidates_of(f);
  entries_ += front_entries(candidates, tree_.updates(f)) - front_entries(tree_.pivots(f), tree_.updates(f));
  area_ += squared(candidates + tree_.updates(f)) - squared(tree_.size(f));
  Array<Label>& labels = outcome.labels;
  outcome.fronts[f] = {std::ssize(labels), candidates, candidates};
  for (Index p = tree_.first[f]; p < tree_.first[f + 1]; ++p) labels.push_back({p, p, PivotKind::single});
  for (const Index child : assembly_.children_of(f)) {
    const SearchOutcome::Record& record = outcome.fronts[child];
    for (Index k = record.eliminated; k < record.candidates; ++k)
      labels.push_back({labels[record.labels + k].row, labels[record.labels + k].column, PivotKind::single});
  }
}

}  // namespace arborlu::detail
