// All sums and maxima are of integers, so no result depends on the order of the atomic operations.
#include "CplusplusFactor/cuda/survey_kernels.h"

#include "CplusplusFactor/cuda/launch.cuh"
#include "base/scalar.h"
#include "base/scramble.h"
#include "ordering/twin_hash.h"

namespace arborlu::detail::cuda {
namespace {

constexpr int threads = 256;
constexpr Count most_blocks =
    2048;  // Enough to fill a GPU, and few enough for each warp to add to one total.
constexpr int unset = std::numeric_limits<int>::min();
constexpr Count longest_bidder =
    1024;  // One thread reads a bidder's row, so longer ones are left to the host.

Shape shape_for(Count count) {
  return {blocks(std::min(divide_up<Count>(count, threads), most_blocks)), threads};
}

template <class Visit>
__device__ void for_each(Count count, Visit visit) {
  for (Count k = Count{blockIdx.x} * threads + threadIdx.x; k < count; k += Count{gridDim.x} * threads)
    visit(k);
}

// The lanes that are here with the same key. They may be fewer than all that have it.
__device__ unsigned peers_of(Index key) { return __match_any_sync(__activemask(), key); }
__device__ bool leads(unsigned peers) {
  return thread_index() % warp_size == __ffs(static_cast<int>(peers)) - 1;
}

// The entries of one row are neighbours, so a warp combines their terms first.
template <class Term>
__device__ void add_to(Term* totals, Index row, Term term) {
  const unsigned peers = peers_of(row);
  term = __reduce_add_sync(peers, term);
  if (leads(peers) && term != 0) atomicAdd(totals + row, term);
}

__device__ void raise_to(int* maxima, Index row, int term) {
  const unsigned peers = peers_of(row);
  term = __reduce_max_sync(peers, term);
  if (leads(peers)) atomicMax(maxima + row, term);
}

// The last of the ascending items that is at most `value`, or the first if none is.
template <class Item>
__device__ Index last_at_most(const Item* items, Index count, Item value) {
  Index place = 0;
  for (; count > 1; count -= count / 2) place += items[place + count / 2] <= value ? count / 2 : 0;
  return place;
}

template <class I>
__global__ void read_starts_kernel(SurveyArrays s, const I* given, int base) {
  for_each(Count{s.n} + 1, [&](Count i) {
    const Count start = s.start[i] = Count{given[i]} - base;
    if (i == 0 ? start != 0 : given[i] < given[i - 1] || (i == s.n && start != s.entries))
      s.found->faulty = 1;
    if (i == s.n) return;
    s.diagonal[i] = no_entry;
    s.hash[i] = twin_hash(i);
    s.leaders[i] = static_cast<Index>(i);
    s.row_shifts[i] = s.column_shifts[i] = 0;
    s.largest[i] = unset;
  });
}

template <class I>
__global__ void read_columns_kernel(SurveyArrays s, const I* given, int base) {
  unsigned low_sum = 0, high_sum = 0;
  for_each(s.entries, [&](Count e) {
    const Index i = s.rows[e] = last_at_most(s.start, s.n, e);
    const Count column = Count{given[e]} - base;
    if (column < 0 || column >= s.n || (e > 0 && e > s.start[i] && given[e - 1] >= given[e]))
      s.found->faulty = 1;
    const Index j = s.columns[e] = static_cast<Index>(column);
    if (i == j) s.diagonal[i] = static_cast<EntryIndex>(e);
    add_to(s.hash, i, i == j ? 0 : twin_hash(j));
    const std::uint64_t hash = scramble(static_cast<std::uint64_t>(min(i, j)) << 32 | max(i, j));
    const unsigned sign = i > j ? 1 : i < j ? ~0U : 0;
    low_sum += sign * static_cast<unsigned>(hash);
    high_sum += sign * static_cast<unsigned>(hash >> 32);
  });
  add_to(s.found->lopsided.data(), 0, low_sum);
  add_to(s.found->lopsided.data(), 1, high_sum);
}

template <class T>
__global__ void read_values_kernel(SurveyArrays s, const T* values) {
  Index positive = 0;
  for_each(s.entries, [&](Count e) {
    const T value = values[e];
    if (!is_finite(value)) s.found->faulty = 1;
    s.exponents[e] = nearest_exponent(magnitude(Wide<T>(value)));
    positive += s.rows[e] == s.columns[e] && real_part(value) > 0 ? 1 : 0;
  });
  add_to(&s.found->positive, 0, positive);
}

__device__ Count neighbours(const SurveyArrays& s, Index i) {
  return s.start[i + 1] - s.start[i] - (s.diagonal[i] == no_entry ? 0 : 1);
}

__global__ void propose_leaders_kernel(SurveyArrays s) {
  for_each(s.entries, [&](Count e) {
    const Index i = s.rows[e], j = s.columns[e];
    if (j < i && s.hash[j] == s.hash[i] && neighbours(s, j) == neighbours(s, i)) atomicMin(s.leaders + i, j);
  });
}

__global__ void check_leaders_kernel(SurveyArrays s) {
  for_each(s.entries, [&](Count e) {
    const Index i = s.rows[e], j = s.columns[e], leader = s.leaders[i];
    if (leader == i || j == leader || j == i) return;
    const Index* const row = s.columns + s.start[leader];
    const auto count = static_cast<Index>(s.start[leader + 1] - s.start[leader]);
    if (const Count k = e - s.start[i]; k < count && row[k] == j) return;
    if (row[last_at_most(row, count, j)] != j) s.found->false_twins = 1;
  });
}

// A sweep of a symmetric equilibration is needed only if the one before it moved a shift.
__device__ bool has_settled(const SurveyArrays& s, int sweep) {
  return sweep > 0 && s.found->moved[sweep - 1] == 0;
}

__global__ void row_maxima_kernel(SurveyArrays s, int sweep) {
  if (has_settled(s, sweep)) return;
  for_each(s.entries, [&](Count e) {
    const int exponent = s.exponents[e];
    raise_to(s.largest, s.rows[e], exponent == zero_entry ? unset : exponent + s.column_shifts[s.columns[e]]);
  });
}

__global__ void shift_alike_kernel(SurveyArrays s, int sweep) {
  if (has_settled(s, sweep)) return;
  for_each(s.n, [&](Count i) {
    const int largest = std::exchange(s.largest[i], int{unset}), before = s.row_shifts[i];
    const int shift = largest == unset ? 0 : before + (-(largest + before) >> 1);
    s.row_shifts[i] = s.column_shifts[i] = shift;
    if (shift != before) s.found->moved[sweep] = 1;
  });
}

__global__ void shift_lines_kernel(SurveyArrays s, int* shifts) {
  for_each(s.n, [&](Count i) {
    const int largest = std::exchange(s.largest[i], int{unset});
    shifts[i] = largest == unset ? 0 : -largest;
  });
}

__global__ void column_maxima_kernel(SurveyArrays s) {
  for_each(s.entries, [&](Count e) {
    const int shifted = s.exponents[e] + s.row_shifts[s.rows[e]];
    int* const largest = s.largest + s.columns[e];
    if (s.exponents[e] != zero_entry && shifted > __ldcg(largest)) atomicMax(largest, shifted);
  });
}

__global__ void inspect_diagonal_kernel(SurveyArrays s) {
  Index zero = 0, weak = 0;
  for_each(s.n, [&](Count i) {
    const EntryIndex e = s.diagonal[i];
    const bool is_zero = e == no_entry || s.exponents[e] == zero_entry;
    if (is_zero) s.diagonal[i] = no_entry;
    zero += is_zero ? 1 : 0;
    weak += is_zero || s.exponents[e] + s.row_shifts[i] + s.column_shifts[i] < weak_exponent ? 1 : 0;
  });
  add_to(&s.found->zero, 0, zero);
  add_to(&s.found->weak, 0, weak);
}

__global__ void costs_kernel(SurveyArrays s) {
  int largest = 0;
  for_each(s.entries, [&](Count e) {
    const int exponent = s.exponents[e],
              cost = -(exponent + s.row_shifts[s.rows[e]] + s.column_shifts[s.columns[e]]);
    s.exponents[e] = exponent == zero_entry ? no_edge : static_cast<std::int16_t>(cost);
    largest = max(largest, exponent == zero_entry ? 0 : cost);
  });
  raise_to(&s.found->largest_cost, 0, largest);
}

// The order of the bidders depends on timing, and nothing depends on that order.
__device__ void enlist(const SurveyArrays& s, int list, Index row) {
  if (s.start[row + 1] - s.start[row] <= longest_bidder)
    s.bidders[list][atomicAdd(&s.found->bidders[list], 1)] = row;
}

__global__ void cheap_diagonal_kernel(SurveyArrays s) {
  for_each(s.n, [&](Count k) {
    const auto i = static_cast<Index>(k);
    const bool is_cheap = s.diagonal[i] != no_entry && s.exponents[s.diagonal[i]] == 0;
    s.lots[i] = {0, is_cheap ? i : none};
    s.offers[i] = 0;
    if (!is_cheap) enlist(s, 0, i);
  });
}

template <int list>
__global__ void bid_kernel(SurveyArrays s) {
  const Bidding bidding{s.start, s.columns, s.exponents, s.lots, s.found->largest_cost};
  for_each(s.found->bidders[list], [&](Count k) {
    if (k == 0) s.found->bids += s.found->bidders[list];
    const Index row = s.bidders[list][k];
    const Bid bid = s.bids[k] = bidding.best_bid(row);
    if (bid.column != none) atomicMax(reinterpret_cast<long long*>(s.offers + bid.column), bid.offer(row));
  });
  if (blockIdx.x == 0 && threadIdx.x == 0) s.found->bidders[1 - list] = 0;
}

template <int list>
__global__ void award_kernel(SurveyArrays s) {
  for_each(s.found->bidders[list], [&](Count k) {
    const Bid bid = s.bids[k];
    if (bid.column == none) return;
    Index row = s.bidders[list][k];
    if (s.offers[bid.column] == bid.offer(row))
      row = std::exchange(s.lots[bid.column], {bid.price, row}).owner;
    if (row != none) enlist(s, 1 - list, row);
  });
}

template <class I>
void read_pattern(Queue queue, const SurveyArrays& s, const arborlu_matrix& a) {
  launch(queue, shape_for(Count{s.n} + 1), read_starts_kernel<I>, s, static_cast<const I*>(a.rows), a.base);
  launch(queue, shape_for(s.entries), read_columns_kernel<I>, s, static_cast<const I*>(a.columns), a.base);
}

}  // namespace

template <class T>
void read_matrix(Queue queue, const SurveyArrays& s, const arborlu_matrix& a) {
  (a.index_type == ARBORLU_INT64 ? read_pattern<std::int64_t> : read_pattern<std::int32_t>)(queue, s, a);
  launch(queue, shape_for(s.entries), read_values_kernel<T>, s, static_cast<const T*>(a.values));
}

void find_leaders(Queue queue, const SurveyArrays& s) {
  launch(queue, shape_for(s.entries), propose_leaders_kernel, s);
  launch(queue, shape_for(s.entries), check_leaders_kernel, s);
}

void equilibrate(Queue queue, const SurveyArrays& s, bool symmetric) {
  const Shape rows = shape_for(s.n), entries = shape_for(s.entries);
  if (symmetric) {
    for (int sweep = 0; sweep < most_equilibration_sweeps; ++sweep) {
      launch(queue, entries, row_maxima_kernel, s, sweep);
      launch(queue, rows, shift_alike_kernel, s, sweep);
    }
  } else {
    launch(queue, entries, row_maxima_kernel, s, 0);
    launch(queue, rows, shift_lines_kernel, s, s.row_shifts);
    launch(queue, entries, column_maxima_kernel, s);
    launch(queue, rows, shift_lines_kernel, s, s.column_shifts);
  }
  launch(queue, rows, inspect_diagonal_kernel, s);
}

void open_auction(Queue queue, const SurveyArrays& s) {
  launch(queue, shape_for(s.entries), costs_kernel, s);
  launch(queue, shape_for(s.n), cheap_diagonal_kernel, s);
}

void bid_twice(Queue queue, const SurveyArrays& s, Index most_bidders) {
  for (const auto kernel : {bid_kernel<0>, award_kernel<0>, bid_kernel<1>, award_kernel<1>})
    launch(queue, shape_for(most_bidders), kernel, s);
}

ARBORLU_INSTANTIATE(read_matrix);

}  // namespace arborlu::detail::cuda
