#include "sparse/forest.h"

#include <algorithm>

#include "sparse/selection.h"

namespace arborlu::detail {
namespace {

constexpr Index domains_wanted = 64;     // Several for each thread, while the part above them stays small.
constexpr Index smallest_domain = 1024;  // Less work does not pay for waking a thread.

Index largest_domain(Index n, Index weight) {
  return std::max(divide_up(smallest_domain, weight), n / domains_wanted);
}

// Sorts the nodes outside the independent ranges into waves. They are added in ascending order.
class WaveBuilder {
 public:
  // Node j depends on no node before `lowest`.
  void add(Index j, Index lowest) {
    const auto first = std::partition_point(open_.begin(), open_.end(),
                                            [&](const Open& piece) { return piece.end <= lowest; });
    if (open_.end() - first != 1) {
      Index wave = 0;
      for (auto below = first; below != open_.end(); ++below) wave = std::max(wave, below->wave + 1);
      open_.erase(first, open_.end());
      if (wave == length(waves_)) waves_.emplace_back();
      open_.push_back({j, wave, length(waves_[wave])});
      waves_[wave].emplace_back();
    }
    Open& last = open_.back();
    Domains::Piece& piece = waves_[last.wave][last.place];
    if (piece.empty() || piece.back().end != j) piece.push_back({j, j});
    last.end = ++piece.back().end;
  }

  std::vector<std::vector<Domains::Piece>> waves() && { return std::move(waves_); }

 private:
  struct Open {
    Index end, wave, place;
  };
  std::vector<Open> open_;  // The pieces on which no other depends yet, ascending.
  std::vector<std::vector<Domains::Piece>> waves_;
};

}  // namespace

Domains find_domains(std::span<const Index> lowest, Index weight) {
  const Index n = length(lowest), limit = largest_domain(n, weight);
  Domains domains;
  WaveBuilder top;
  std::vector<Index> open;  // The starts of the independent ranges that lead up to j and may still grow.
  const auto close = [&](Index end) {
    open.push_back(end);
    Index begin = open.front();
    for (std::size_t k = 1; k < open.size(); ++k) {
      if (k + 1 < open.size() && open[k + 1] - begin <= limit) continue;
      domains.independent.push_back({begin, open[k]});
      begin = open[k];
    }
    open.clear();
  };
  for (Index j = 0; j < n; ++j) {
    const Index low = lowest[j];
    if (low >= j) {
      open.push_back(j);
    } else if (!open.empty() && low >= open.front() && j - low < limit) {
      while (open.back() > low) open.pop_back();
    } else {
      close(j);
      top.add(j, low);
    }
  }
  close(n);
  domains.waves = std::move(top).waves();
  return domains;
}

Domains subtree_domains(std::span<const Index> size, Index weight) {
  const Index limit = largest_domain(length(size), weight);
  std::vector<Range> ranges;
  std::vector<Index> upper;
  for (Index end = length(size); end > 0;) {
    if (size[end - 1] > limit) {
      upper.push_back(--end);
      continue;
    }
    const Index begin = end - size[end - 1];
    if (!ranges.empty() && ranges.back().begin == end && ranges.back().end - begin <= limit)
      ranges.back().begin = begin;
    else
      ranges.push_back({begin, end});
    end = begin;
  }
  WaveBuilder top;
  for (auto j = upper.rbegin(); j != upper.rend(); ++j) top.add(*j, *j + 1 - size[*j]);
  return {{ranges.rbegin(), ranges.rend()}, std::move(top).waves()};
}

Array<Index> subtree_sizes(std::span<const Index> parent) {
  Array<Index> size(parent.size(), 1);
  for (Index j = 0; j < length(parent); ++j)
    if (parent[j] != none) size[parent[j]] += size[j];
  return size;
}

ForestPasses::ForestPasses(std::span<const Index> parent, const Domains& domains)
    : parent_(parent), ranges_(domains.independent) {
  std::vector<std::vector<Index>> roots(ranges_.size());
  parallel_for(length(ranges_), 1, [&](Index d) {
    for (Index j = ranges_[d].begin; j < ranges_[d].end; ++j)
      if (!parent_inside(j, ranges_[d])) roots[d].push_back(j);
  });
  Index next = 0;  // Whatever lies between the independent ranges is an upper node.
  for (Index d = 0; d < length(ranges_); next = ranges_[d++].end) {
    while (next < ranges_[d].begin) upper_.push_back(next++);
    upper_.insert(upper_.end(), roots[d].begin(), roots[d].end());
  }
  while (next < length(parent)) upper_.push_back(next++);
}

Postorder postorder(std::span<const Index> parent, const Domains& domains) {
  const Index n = length(parent);
  const ForestPasses passes(parent, domains);
  Array<Index> place(n), size = filled(n, 1), largest = filled(n, 0);
  passes.upward([&](Index j, Index p) {
    size[p] += size[j];
    largest[p] = std::max(largest[p], size[j]);
  });
  Array<Index> next_child(n);  // The place of the next one that is not the largest.
  Index next_root = n - 1;
  passes.downward([&](Index j, Index p) {
    if (p != none && largest[p] == size[j]) {
      place[j] = place[p] - 1;
      largest[p] = 0;
    } else {
      Index& next = p == none ? next_root : next_child[p];
      place[j] = next;
      next -= size[j];
    }
    next_child[j] = place[j] - 1 - largest[j];
  });
  return {std::move(place), std::move(size)};
}

}  // namespace arborlu::detail
