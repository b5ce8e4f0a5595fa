#include "CplusplusFactor/grid/kernels.h"

#include "base/progress.h"

namespace arborlu::detail {
namespace {

template <class T>
T* locate(Address address) {
  return static_cast<T*>(address.base) + address.offset;
}

template <class Item>
const Item* locate(const Item* lists, Count start) {
  return start == none ? nullptr : lists + start;
}

template <class T>
Mapped<T> locate(const Selection& s, DeviceLists lists) {
  return {locate<T>(s.at), s.row_step, s.column_step, locate(lists.indices, s.rows),
          locate(lists.offsets, s.columns)};
}

}  // namespace

template <class T>
void DeviceKernels<T>::zero(Address to, Count count) {
  if (count > 0) failure_.guard([&] { backend_.device().zero(locate<T>(to), count * Count{sizeof(T)}); });
}

template <class T>
void DeviceKernels<T>::place(const EntryList& list, Address front) {
  if (list.count == 0) return;
  const PlaceEntries<T> functor{.values = a_.values,
                                .rows = a_.rows,
                                .columns = a_.columns,
                                .row_scale = a_.row_scale,
                                .column_scale = a_.column_scale,
                                .entries = lists_.indices + list.entries,
                                .offsets = lists_.offsets + list.offsets,
                                .front = locate<T>(front)};
  failure_.guard([&] { backend_.for_each(list.count, 1, functor); });
}

template <class T>
void DeviceKernels<T>::move(Index rows, Index columns, const Selection& from, const Selection& to, bool add,
                            Count first_rows) {
  if (rows == 0 || columns == 0) return;
  const MoveEntries<T> functor{locate<const T>(from, lists_), locate<T>(to, lists_), add,
                               locate(lists_.indices, first_rows)};
  failure_.guard([&] { backend_.for_each(rows, columns, functor); });
}

template <class T>
void DeviceKernels<T>::save(Count to, Address from, Count count) {
  failure_.guard([&] { backend_.device().copy(spilled_ + to, locate<T>(from), count); });
}

template <class T>
void DeviceKernels<T>::restore(Address to, Count from, Count count) {
  failure_.guard([&] { backend_.device().copy(locate<T>(to), spilled_ + from, count); });
}

template <class T>
void DeviceKernels<T>::factor(Matrix a, Index n, Index position) {
  failure_.guard([&] { backend_.factor_diagonal(view_, {locate<T>(a.at), n, a.ld, position}); });
}

template <class T>
void DeviceKernels<T>::solve(Triangle triangle, Matrix block, Index n, Index position, Matrix x, Index rows,
                             Address w) {
  if (rows == 0) return;
  const TrsmOp<T> op{.x = locate<T>(x.at),
                     .block = locate<T>(block.at),
                     .w = triangle == Triangle::lower_ld ? locate<T>(w) : nullptr,
                     .rows = rows,
                     .n = n,
                     .x_ld = x.ld,
                     .block_ld = block.ld,
                     .position = position,
                     .triangle = triangle,
                     .x_transposed = triangle == Triangle::lower};
  failure_.guard([&] { backend_.solve_panel(view_, op); });
}

template <class T>
void DeviceKernels<T>::subtract(Index m, Index n, Index k, Matrix a, Matrix b, bool b_transposed, Matrix c) {
  if (m == 0 || n == 0 || k == 0) return;
  const GemmOp<T> op{.c = locate<T>(c.at),
                     .a = locate<T>(a.at),
                     .b = locate<T>(b.at),
                     .m = m,
                     .n = n,
                     .k = k,
                     .c_ld = c.ld,
                     .a_ld = a.ld,
                     .b_ld = b.ld,
                     .b_transposed = b_transposed,
                     .lower = false,
                     .gather = {}};
  failure_.guard([&] {
    backend_.update(view_, op);
    if (is_factoring_) advance_by(2.0 * m * n * k);
  });
}

// A GPU takes the tile in one launch. A CPU halves it around products, down to triangles of a few rows.
template <class T>
void DeviceKernels<T>::substitute(Matrix tile, Index n, bool upper, bool forward, Matrix x) {
  constexpr Index narrow_triangle = 16;
  const bool transposed = upper == forward;
  if (n > narrow_triangle && !backend_.device().is_gpu()) {
    const Range top{0, round_up(n / 2, narrow_triangle / 2)}, bottom{top.end, n};
    const Range early = forward ? top : bottom, late = forward ? bottom : top;
    const Matrix known = x.from(0, early.begin), unknown = x.from(0, late.begin);
    substitute(tile.from(early.begin, early.begin), early.size(), upper, forward, known);
    subtract(x.ld, late.size(), early.size(), known, upper ? tile.from(0, top.end) : tile.from(top.end, 0),
             transposed, unknown);
    return substitute(tile.from(late.begin, late.begin), late.size(), upper, forward, unknown);
  }
  const Strided<T> stored{locate<T>(tile.at), 1, tile.ld};
  const SubstituteInTile<T> functor{
      transposed ? stored.transposed() : stored, locate<T>(x.at), n, x.ld, !upper, forward};
  failure_.guard([&] { backend_.for_teams(x.ld, n, functor); });
}

template <class T>
void DeviceKernels<T>::divide_by_pivots(Index position, Index n, Matrix x) {
  Pivoting<T> pivoting = view_.pivoting;
  pivoting.diagonal += position;
  pivoting.subdiagonal += position;
  if (pivoting.kinds != nullptr) pivoting.kinds += position;
  failure_.guard([&] {
    backend_.for_each(n, divide_up(x.ld, column_group), DivideByPivots<T>{pivoting, locate<T>(x.at), x.ld});
  });
}

#define INSTANTIATE(T) template class DeviceKernels<T>;
ARBORLU_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace arborlu::detail
