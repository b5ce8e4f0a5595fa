// The vector functors of the factorization and its solves.
#include "CplusplusFactor/cpu/row_loop.h"
#include "CplusplusFactor/cpu/rows.h"

namespace arborlu::detail::cpu {

// With the width and the direction as constants, the compiler leaves their tests out of the loop.
template <class T>
struct RowLoop<Exchange<T>> {
  template <bool Inward>
  __attribute__((flatten)) static void run_one_column(Exchange<T> exchange, Range rows, Maxima& found) {
    exchange.width = 1;
    exchange.inward = Inward;
#pragma GCC unroll 4
    for (Index i = rows.begin; i < rows.end; ++i) exchange(i, 0, found);
  }

  // The rows of the work array are far apart, so each is fetched some turns ahead.
  template <bool Inward>
  __attribute__((flatten)) static void run_whole_group(Exchange<T> exchange, Range rows, Index group,
                                                       Maxima& found) {
    constexpr Index ahead = 16;
    exchange.work += group * column_group;
    exchange.outside = exchange.outside.from(Count{group} * column_group);
    exchange.columns = column_group;
    exchange.inward = Inward;
    for (Index i = rows.begin; i < rows.end; ++i) {
      const Count later = std::max(exchange.position[i + std::min(ahead, rows.end - 1 - i)], 0);
      __builtin_prefetch(exchange.work + later * exchange.width, Inward ? 1 : 0);
      exchange(i, 0, found);
    }
  }

  static void run(const Exchange<T>& exchange, Range rows, Range groups, Maxima* found) {
    if (exchange.width == 1)
      return (exchange.inward ? run_one_column<true> : run_one_column<false>)(exchange, rows, *found);
    for (Index group = groups.begin; group < groups.end; ++group)
      if ((group + 1) * column_group <= exchange.columns)
        (exchange.inward ? run_whole_group<true> : run_whole_group<false>)(exchange, rows, group, *found);
      else
        call_for_rows(exchange, rows, group, *found);
  }
};

namespace {

// Calls work(place), where place(i) is the address of row i in column j. That keeps the tests for lists and
// strides out of the loop over rows.
template <class Entry, class Work>
void with_places(const Mapped<Entry>& side, Index j, Work work) {
  Entry* column = side.values + (side.columns ? side.columns[j] : j * side.column_step);
  const Count step = side.row_step;
  if (const Index* list = side.rows) return work([=](Index i) { return column + list[i] * step; });
  step == 1 ? work([=](Index i) { return column + i; }) : work([=](Index i) { return column + i * step; });
}

template <class T>
void move_column(const MoveEntries<T>& move, Index j, Range rows) {
  if (move.first_rows) rows.begin = std::max(rows.begin, move.first_rows[j]);
  with_places(move.from, j, [&, add = move.add](auto from) {
    with_places(move.to, j, [&](auto to) {
      for (Index i = rows.begin; i < rows.end; ++i) *to(i) = add ? *to(i) + *from(i) : *from(i);
    });
  });
}

// Threads share the columns. Where rows are strided, they go in bands whose cache lines serve many columns.
template <class T>
void run(Count count, Index columns, const MoveEntries<T>& move) {
  const auto rows = static_cast<Index>(count);
  constexpr Count grain = 1 << 16;
  constexpr Index strided_band = 64;
  const Index band = move.from.row_step == 1 && move.to.row_step == 1 ? rows : strided_band;
  parallel_ranges(columns, std::max<Count>(grain / std::max(rows, 1), column_group),
                  [&](Count begin, Count end) {
                    for (Index top = 0; top < rows; top += band)
                      for (auto j = static_cast<Index>(begin); j < end; ++j)
                        move_column(move, j, {top, std::min(top + band, rows)});
                  });
}

template <class Functor>
void run(Count rows, Index columns, const Functor& functor) {
  run_functor(rows, columns, functor, nullptr);
}

}  // namespace

template <class T>
void run_vector_functor(Count rows, Index columns, const VectorFunctor<T>& functor) {
  std::visit([&](const auto& f) { run(rows, columns, f); }, functor);
}

ARBORLU_INSTANTIATE(run_vector_functor);

}  // namespace arborlu::detail::cpu
