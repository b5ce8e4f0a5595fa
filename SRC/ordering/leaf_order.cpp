// A leaf is small enough to keep each vertex's neighbours as a row of bits. An elimination then adds one row
// to a few others, and degrees are exact. Larger leaves go to the quotient graph of minimum_fill.cpp.
#include "ordering/leaf_order.h"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>

#include "base/vectorised.h"
#include "ordering/minimum_fill.h"

namespace arborlu::detail {
namespace {

using Word = std::uint64_t;
constexpr Index word_bits = 64;
constexpr int vertex_bits = 11;
constexpr Index most_vertices = 1 << vertex_bits;
constexpr Count most_words = 1 << 17;  // About a core's cache.

Index words_for(Index bits) { return divide_up(bits, word_bits); }
Word bit(Index column) { return Word{1} << (column & (word_bits - 1)); }

// A leaf's vertices followed by their neighbours, and the rows of the former in those numbers.
struct Numbered {
  Array<Index> vertices, entries;
};

Numbered number(const Graph& graph, std::span<const Index> vertices, std::span<Index> local) {
  const Index entries = sum_of_degrees(graph, vertices);
  Numbered leaf{Array<Index>(vertices.size() + entries + 1), Array<Index>(entries)};
  Index known = 0, end = 0;
  for (const Index v : vertices) leaf.vertices[local[v] = known++] = v;
  for (const Index v : vertices)
    for (const Index u : graph.row(v)) {
      if (local[u] == none) leaf.vertices[local[u] = known++] = u;
      leaf.entries[end++] = local[u];
    }
  leaf.vertices.resize(known);
  for (const Index v : leaf.vertices) local[v] = none;
  return leaf;
}

// The leaf's own columns come first, and its neighbours' start a new word. Each kind is sorted by weight, so
// that all the bits of a word can count with their mean weight.
class BitGraph {
 public:
  BitGraph(const Graph& graph, const Numbered& leaf, Index count)
      : own_words_(words_for(count)),
        words_(own_words_ + words_for(length(leaf.vertices) - count)),
        rows_(static_cast<std::size_t>(count) * words_, 0),
        alive_(words_, ~Word{0}),
        leaders_(own_words_, 0),
        word_weight_(words_, 0),
        nodes_(count),
        keys_(own_words_ * static_cast<std::size_t>(word_bits), never),
        clique_(words_),
        members_(count) {
    const Array<Index> column = assign_columns(graph, leaf, count);
    const Index* entry = leaf.entries.data();
    for (Index k = 0; k < count; ++k) {
      const Index v = column[k];
      Word* const own = row(v);
      own[v / word_bits] = bit(v);
      leaders_[v / word_bits] |= bit(v);
      Index degree = word_weight_[v / word_bits];
      nodes_[v] = {.place = k, .weight = degree, .degree = 0, .next = none, .last = v, .same_degree = none};
      for (const Index* end = entry + graph.degree(leaf.vertices[k]); entry < end; ++entry) {
        const auto word = static_cast<std::size_t>(column[*entry]) / word_bits;
        own[word] |= bit(column[*entry]);
        degree += word_weight_[word];
      }
      nodes_[v].degree = degree;
      rate(v, nodes_[v].weight, 0);
    }
  }

  ARBORLU_VECTORISED void order(Index* result) {
    for (Index done = 0, step = 1; done < length(nodes_); ++step) {
      Index least = never;
      for (const Index key : keys_) least = std::min(least, key);
      const Index pivot = least & (most_vertices - 1);
      const Index count = join_neighbours(pivot);
      for (Index v = pivot; v != none; v = nodes_[v].next) {
        alive_[v / word_bits] &= ~bit(v);
        result[done++] = nodes_[v].place;
      }
      const Node& gone = nodes_[pivot];
      for (const Index v : std::span(members_).first(count)) {
        nodes_[v].degree -= gone.weight;
        rate(v, gone.degree - gone.weight, step);
      }
    }
  }

 private:
  static constexpr Index never = std::numeric_limits<Index>::max();

  struct Node {
    Index place;        // In the leaf as it was given.
    Index weight;       // With the twins that it leads.
    Index degree;       // The weight of its row, which includes itself.
    Index next, last;   // Of the vertices that are eliminated with it.
    Index same_degree;  // The next member of the clique that may be its twin.
  };
  struct CliqueWord {
    Word bits;
    Index word, weight;
  };

  Word* row(Index v) { return rows_.data() + static_cast<std::size_t>(v) * words_; }

  Array<Index> assign_columns(const Graph& graph, const Numbered& leaf, Index count) {
    constexpr Count usual =
        16;  // What a vertex of the mean weight counts, so that little is lost to rounding.
    const Index total = length(leaf.vertices);
    Array<Count> keyed(total);
    Count sum = 0;
    for (Index k = 0; k < total; ++k) {
      keyed[k] = Count{graph.weight[leaf.vertices[k]]} << 32 | k;
      sum += keyed[k] >> 32;
    }
    Array<Index> column(total);
    for (const Range kind : {Range{0, count}, Range{count, total}}) {
      const auto own = std::span(keyed).subspan(kind.begin, kind.size());
      if (!std::ranges::is_sorted(own)) std::ranges::sort(own);
      for (Index first = 0; first < kind.size(); first += word_bits) {
        const Index word = (kind.begin == 0 ? 0 : own_words_) + first / word_bits;
        const Index bits = std::min(word_bits, kind.size() - first);
        Count weight = 0;
        for (Index k = 0; k < bits; ++k) {
          column[static_cast<Index>(own[first + k])] = word * word_bits + k;
          weight += own[first + k] >> 32;
        }
        word_weight_[word] = static_cast<Index>(divide_up(usual * weight / bits * total, sum));
      }
    }
    return column;
  }

  // The score is Rothberg and Eisenstat's approximate mean local fill, to a few per cent, where `joined` is
  // the weight of the last clique that the vertex was in. Among equals, the latest to be rated is first.
  void rate(Index v, Index joined, Index step) {
    constexpr int dropped_bits = 19, steps = 512;
    const Node& node = nodes_[v];
    const auto d = static_cast<float>(node.degree - node.weight),
               c = static_cast<float>(joined - node.weight);
    const float score = (d - c) * (d + c) / static_cast<float>(node.weight) + 1;
    const Index bucket =
        std::min((std::bit_cast<Index>(score) - std::bit_cast<Index>(1.0F)) >> dropped_bits, steps - 2);
    keys_[v] = (bucket << vertex_bits | std::max(most_vertices - 1 - step, 0)) << vertex_bits | v;
  }

  void retire(Index v) {
    keys_[v] = never;
    leaders_[v / word_bits] &= ~bit(v);
  }

  void absorb(Index leader, Index v) {
    nodes_[nodes_[leader].last].next = v;
    nodes_[leader].last = nodes_[v].last;
    nodes_[leader].weight += nodes_[v].weight;
    retire(v);
  }

  // Among the members so far, one with the same row as v. If there is none, v is noted for later members.
  Index find_twin(Index v, std::span<Index> by_degree) {
    Index& head = by_degree[(nodes_[v].degree * 0x9e3779b9U >> 16) % by_degree.size()];
    for (Index u = head; u != none; u = nodes_[u].same_degree) {
      if (nodes_[u].degree != nodes_[v].degree) continue;
      Word differences = 0;
      for (Index w = 0; w < words_; ++w) differences |= (row(u)[w] ^ row(v)[w]) & alive_[w];
      if (differences == 0) return u;
    }
    nodes_[v].same_degree = std::exchange(head, v);
    return none;
  }

  // Makes a clique of the pivot's neighbours, and merges its twins. Returns how many of its members remain.
  Index join_neighbours(Index pivot) {
    retire(pivot);
    Index used = 0, count = 0;
    for (Index w = 0; w < words_; ++w) {
      clique_[used] = {row(pivot)[w] & alive_[w], w, word_weight_[w]};
      used += clique_[used].bits != 0 ? 1 : 0;
    }
    const std::span<const CliqueWord> clique(clique_.data(), used);
    std::array<Index, 64> by_degree;
    by_degree.fill(none);
    for (Index k = 0; k < used && clique[k].word < own_words_; ++k)
      for (Word left = clique[k].bits & leaders_[clique[k].word]; left != 0; left &= left - 1) {
        const Index v = clique[k].word * word_bits + std::countr_zero(left);
        Word* const own = row(v);
        Index degree = nodes_[v].degree;
        for (const auto [bits, word, weight] : clique) {
          degree += std::popcount(bits & ~own[word]) * weight;
          own[word] |= bits;
        }
        nodes_[v].degree = degree;
        const Index twin = degree == nodes_[pivot].degree ? pivot : find_twin(v, by_degree);
        if (twin != none)
          absorb(twin, v);
        else
          members_[count++] = v;
      }
    return count;
  }

  Index own_words_, words_;
  Array<Word> rows_;     // Of the leaf's own vertices. Eliminated ones are not cleared from them.
  Array<Word> alive_;    // The columns that are not eliminated.
  Array<Word> leaders_;  // Those of them that are the leaf's own, and not merged with a twin.
  Array<Index> word_weight_;
  Array<Node> nodes_;
  Array<Index> keys_;  // The least belongs to the next pivot.
  Array<CliqueWord> clique_;
  Array<Index> members_;
};

}  // namespace

Array<Index> leaf_order(const Graph& graph, std::span<const Index> vertices, std::span<Index> local) {
  const Index count = length(vertices);
  if (count > 0 && count <= most_vertices) {
    const Numbered leaf = number(graph, vertices, local);
    if (Count{count} * words_for(length(leaf.vertices)) <= most_words) {
      Array<Index> order(count);
      BitGraph(graph, leaf, count).order(order.data());
      return order;
    }
  }
  return minimum_fill_order(with_halo(graph, vertices, local), count);
}

}  // namespace arborlu::detail
