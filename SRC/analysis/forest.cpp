#include "analysis/forest.h"

#include <algorithm>

namespace arborlu::detail {
namespace {

constexpr Index domains_wanted = 64;     // Several for each thread, while the serial top stays small.
constexpr Index smallest_domain = 4096;  // Less work does not pay for waking a thread.

template <class Lowest>
Domains domains_by(Index n, Lowest lowest) {
  const Index limit = std::max(smallest_domain, n / domains_wanted);
  Domains domains;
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
    const Index low = lowest(j);
    if (low >= j) {
      open.push_back(j);
    } else if (!open.empty() && low >= open.front() && j - low < limit) {
      while (open.back() > low) open.pop_back();
    } else {
      close(j);
      if (domains.top.empty() || domains.top.back().end != j) domains.top.push_back({j, j});
      ++domains.top.back().end;
    }
  }
  close(n);
  return domains;
}

}  // namespace

Array<Index> subtree_sizes(std::span<const Index> parent) {
  Array<Index> size(parent.size(), 1);
  for (Index j = 0; j < length(parent); ++j)
    if (parent[j] != none) size[parent[j]] += size[j];
  return size;
}

Array<Index> postorder_places(std::span<const Index> parent) {
  const Index n = length(parent);
  Array<Index> size(n, 1), largest(n, 0);
  for (Index j = 0; j < n; ++j) {
    if (parent[j] == none) continue;
    size[parent[j]] += size[j];
    largest[parent[j]] = std::max(largest[parent[j]], size[j]);
  }
  // Places are dealt out downwards. Once j has its own, size[j] becomes the place of its next lesser child.
  Array<Index> place(n);
  Index next_root = n - 1;
  for (Index j = n - 1; j >= 0; --j) {
    const Index p = parent[j];
    if (p != none && largest[p] == size[j]) {
      place[j] = place[p] - 1;
      largest[p] = 0;
    } else {
      Index& next = p == none ? next_root : size[p];
      place[j] = next;
      next -= size[j];
    }
    size[j] = place[j] - 1 - largest[j];
  }
  return place;
}

Domains find_domains(std::span<const Index> lowest) {
  return domains_by(length(lowest), [&](Index j) { return lowest[j]; });
}

Domains subtree_domains(std::span<const Index> size) {
  return domains_by(length(size), [&](Index j) { return j - size[j] + 1; });
}

}  // namespace arborlu::detail
