#include "CplusplusFactor/cpu/fronts.h"

#include <algorithm>

#include "CplusplusFactor/batch_factorize_marshall.h"
#include "CplusplusFactor/cpu/dense.h"
#include "CplusplusFactor/cpu/small_front.h"
#include "CplusplusFactor/cpu/underflow.h"

namespace arborlu::detail::cpu {
namespace {

// The child's rows that land in a range of its parent's.
Range landing_in(const Index* map, Index size, Index begin, Index end) {
  const Index* first = std::lower_bound(map, map + size, begin);
  return {static_cast<Index>(first - map),
          static_cast<Index>(std::lower_bound(first, map + size, end) - map)};
}

// Most rows map to long contiguous runs, which are added a cache line at a time. Meanwhile the column that is
// `next` scalars further on is prefetched, since part of a column is too short for the hardware prefetcher.
template <class T>
void add_column(T* __restrict target, const T* __restrict source, const Index* map, Range rows, Count next) {
  constexpr Index line = 64 / sizeof(T);
  Index i = rows.begin;
  for (; i + line <= rows.end; i += line) {
    __builtin_prefetch(source + i + next);
    if (const Index top = map[i]; map[i + line - 1] == top + line - 1)
      for (Index k = 0; k < line; ++k) target[top + k] += source[i + k];
    else
      for (Index k = i; k < i + line; ++k) target[map[k]] += source[k];
  }
  for (; i < rows.end; ++i) target[map[i]] += source[i];
}

// Adds the children's entries in some rows and columns of a front to a matrix whose first entry is `corner`.
template <class T>
void add_children(const FrontView<T>& view, const Front& front, Range rows, Range columns, Place corner,
                  T* to, Count ld, bool transposed) {
  const bool symmetric = is_symmetric(view.pivoting.symmetry);
  for (Index c = front.children.begin; c < front.children.end; ++c) {
    const Child& child = view.children[c];
    const Index *row_map = view.row_map + child.list, *column_map = view.column_map + child.list;
    const Range down = landing_in(row_map, child.size, rows.begin, rows.end);
    if (down.size() == 0) continue;
    const Range across = landing_in(column_map, child.size, columns.begin, columns.end);
    const T* from = view.arena + child.update;
    if (!transposed) {
      for (Index j = across.begin; j < across.end; ++j)
        add_column(to + (column_map[j] - corner.column) * ld - corner.row, from + Count{j} * child.ld,
                   row_map, {symmetric ? std::max(down.begin, j) : down.begin, down.end},
                   j + 1 < across.end ? child.ld : 0);
      continue;
    }
    constexpr Index band = 8;  // Columns that are read side by side, so that whole cache lines are written.
    for (Index first = across.begin; first < across.end; first += band)
      for (Index i = down.begin; i < down.end; ++i) {
        T* target = to + (row_map[i] - corner.row) * ld;
        if (const Index j = first + band + i % band; j < across.end)
          __builtin_prefetch(from + i + Count{j} * child.ld);
        for (Index j = first; j < std::min(first + band, across.end); ++j)
          target[column_map[j] - corner.column] += from[i + Count{j} * child.ld];
      }
  }
}

// Gathers in bands of the front's columns, so that each band stays in cache while it is cleared and summed.
template <class T>
void gather(const FrontView<T>& view, const GemmOp<T>& op, Range rows, Range columns) {
  constexpr Index band_entries = (128 << 10) / sizeof(T), least_band = 16;
  const Gather& g = op.gather;
  const Front& front = view.fronts[g.front];
  const Range across = g.transposed ? rows : columns;
  const Range down = g.transposed ? columns : rows;
  const Index width = std::max({band_entries / down.size(), least_band, front.children.size()});
  for (Index first = across.begin; first < across.end; first += width) {
    const Range band{first, std::min(first + width, across.end)};
    const Range height = g.transposed ? band : down, breadth = g.transposed ? down : band;
    for (Index j = breadth.begin; j < breadth.end; ++j)
      std::fill_n(op.c + height.begin + Count{j} * op.c_ld, height.size(), T(0));
    add_children(view, front, {g.row + down.begin, g.row + down.end},
                 {g.column + band.begin, g.column + band.end}, {g.row, g.column}, op.c, op.c_ld,
                 g.transposed);
  }
}

}  // namespace

template <class T>
void update_part(const FrontView<T>& view, const GemmOp<T>& op, Range rows, Range columns) {
  if (rows.size() <= 0 || columns.size() <= 0) return;
  const FlushedUnderflow flushed(view.pivoting);
  if (op.gather.front != none) gather(view, op, rows, columns);
  multiply(op, rows, columns);
}

template <class T>
void add_entries(const FrontView<T>& view, const Entries<T>& entries, const Front& front) {
  entries.for_slots(front.slots, [&](Count slot, T entry) {
    *address_in(view.arena, front, view.places[slot].row, view.places[slot].column) += entry;
  });
}

template <class T>
void factor_front(const FrontView<T>& view, const Entries<T>& entries, Index front, Index small_limit) {
  const Front& f = view.fronts[front];
  if (f.size <= small_limit) return factor_small_front(view, entries, f);
  const BlockSource<T> source{view.fronts, nullptr, view.arena, view.pivoting.symmetry};
  const Block all{front, 0, 0, f.pivots, f.pivots}, schur{front, 0, f.pivots, f.pivots, f.pivots};
  const auto update = [&](const GemmOp<T>& op) { update_part(view, op, {0, op.m}, {0, op.n}); };
  const auto solve = [&](const TrsmOp<T>& op) { solve_rows(view.pivoting, op, {0, op.rows}); };
  for (Index part = 0; part < assemblies_per_block; ++part)
    update(MarshallAssemblyFunc_flat<T>{source, nullptr}.describe(schur, part));
  add_entries(view, entries, f);
  factor_block(view.pivoting, MarshallLUFunc_flat<T>{source, nullptr}.describe(all));
  solve(MarshallTRSMLFunc_flat<T>{source, nullptr}.describe(all));
  solve(MarshallTRSMUFunc_flat<T>{source, nullptr}.describe(all, 1));
  update(MarshallSCUFunc_flat<T>{source, nullptr}.describe(schur, 0));
}

ARBORLU_INSTANTIATE(update_part);
ARBORLU_INSTANTIATE(add_entries);
ARBORLU_INSTANTIATE(factor_front);

}  // namespace arborlu::detail::cpu
