// The matrix is held on the stack, with columns of whole cache lines, so that no loop has a remainder.
// Multipliers are copied with zeros above their pivot, so that no loop has a ragged start either.
#include "CplusplusFactor/cpu/small_front.h"

#include <algorithm>
#include <utility>

#include "base/vectorised.h"

namespace arborlu::detail::cpu {
namespace {

constexpr Index panel_width = 4;  // The pivots that are applied in one pass over the later columns.

template <class T>
class SmallMatrix {
 public:
  static constexpr Index lanes = 64 / sizeof(T);

  SmallMatrix(const Pivoting<T>& pivoting, Index position, Index size)
      : pivoting_(pivoting),
        symmetric_(is_symmetric(pivoting.symmetry)),
        position_(position),
        size_(size),
        ld_(round_up(size, lanes)) {
    std::fill_n(a_, ld_ * size, T(0));
  }

  T* column(Index j) { return a_ + j * ld_; }

  void eliminate(Index pivots) {
    for (Index first = 0, width = 0; first < pivots; first += width) {
      width = std::min(panel_width, pivots - first);
      if (pivoting_.kind(position_ + first + width - 1) == PivotKind::pair_first) --width;
      factor_panel(first, width);
      width == 4   ? apply<4>(first, 0, {first + width, size_})
      : width == 3 ? apply<3>(first, 0, {first + width, size_})
      : width == 2 ? apply<2>(first, 0, {first + width, size_})
                   : apply<1>(first, 0, {first + width, size_});
    }
    int excessive = 0;
    for (Index l = 0; l < lanes; ++l) excessive |= excessive_[l];
    if (excessive != 0) pivoting_.flag(breakdown);
  }

 private:
  // Calls visit(row, lane) for the rows of the cache lines from the one that holds row `first`.
  template <class Visit>
  void for_rows(Index first, Visit visit) {
    for (Index top = first & -lanes; top < ld_; top += lanes)
#pragma omp simd
      for (Index l = 0; l < lanes; ++l) visit(top + l, l);
  }

  void factor_panel(Index first, Index width) {
    for (Index q = 0, step = 1; q < width; q += step) {
      const Index k = first + q, position = position_ + k;
      const PivotKind kind = pivoting_.kind(position);
      step = kind == PivotKind::pair_first ? 2 : 1;
      T* const x = column(k);
      for (Index s = 0; s < step && symmetric_; ++s)
        for_rows(k, [&, from = column(k + s), hermitian = is_hermitian(pivoting_.symmetry)](Index i, Index) {
          undivided_[q + s][i] = conjugate_if(hermitian, from[i]);
        });
      if (step == 1) {
        const T pivot = pivoting_.diagonal[position] = pivoting_.admit(x[k], kind), inverse = T(1) / pivot;
        keep_multipliers(first, q, k + 1, [&](Index i) { return x[i] * inverse; });
        store_multipliers(first, q, k + 1);
        x[k] = pivot;
      } else {
        T* const y = column(k + 1);
        pivoting_.record_pair(position, x[k], x[k + 1], y[k + 1]);
        const PairInverse<T> inverse(x[k], x[k + 1], y[k + 1], is_hermitian(pivoting_.symmetry));
        keep_multipliers(first, q, k + 2, [&](Index i) { return inverse.first(x[i], y[i]); });
        keep_multipliers(first, q + 1, k + 2, [&](Index i) { return inverse.second(x[i], y[i]); });
        for (Index s = 0; s < 2; ++s) store_multipliers(first, q + s, k + 2);
        x[k + 1] = 0;
      }
      for (Index s = 0; s < step; ++s) apply<1>(first, q + s, {k + step, first + width});
    }
  }

  // Makes column q of the panel's multipliers, which start at row `below`.
  template <class Multiplier>
  void keep_multipliers(Index first, Index q, Index below, Multiplier multiplier) {
    for_rows(first, [&](Index i, Index lane) {
      const T any = multiplier(i), value = i >= below ? any : T(0);
      multipliers_[q][i] = value;
      excessive_[lane] |= pivoting_.is_excessive(value);
    });
  }
  void store_multipliers(Index first, Index q, Index below) {
    for_rows(below, [&, x = column(first + q)](Index i, Index) {
      const T old = x[i], value = multipliers_[q][i];
      x[i] = i >= below ? value : old;
    });
  }

  // Applies `Pivots` of the panel's pivots, from its column q on, to some later columns.
  template <Index Pivots>
  void apply(Index first, Index q, Range columns) {
    const Index k = first + q;
    for (Index j = columns.begin; j < columns.end; ++j) {
      T* const x = column(j);
      T u[Pivots];
      for (Index s = 0; s < Pivots; ++s) {
        u[s] = symmetric_ ? undivided_[q + s][j] : x[k + s];
        for (Index t = 0; t < s && !symmetric_; ++t)
          u[s] = minus_product(u[s], multipliers_[q + t][k + s], u[t]);
      }
      for_rows(symmetric_ ? j : k + 1, [&](Index i, Index) {
        T sum = x[i];
        for (Index s = 0; s < Pivots; ++s) sum = minus_product(sum, multipliers_[q + s][i], u[s]);
        x[i] = sum;
      });
    }
  }

  const Pivoting<T> pivoting_;
  const bool symmetric_;
  const Index position_, size_, ld_;
  int excessive_[lanes] = {};
  alignas(64) T multipliers_[panel_width][small_front];
  alignas(64) T undivided_[panel_width][small_front];  // L D, conjugated if Hermitian.
  alignas(64) T a_[small_front * small_front];
};

template <class T>
ARBORLU_VECTORISED void eliminate(SmallMatrix<T>& a, Index pivots) {
  a.eliminate(pivots);
}

}  // namespace

template <class T>
void factor_small_front(const FrontView<T>& view, const Entries<T>& entries, const Front& front) {
  const Index m = front.size, s = front.pivots;
  const bool symmetric = is_symmetric(view.pivoting.symmetry);
  SmallMatrix<T> a(view.pivoting, front.first, m);
  entries.for_slots(front.slots, [&](Count slot, T entry) {
    a.column(view.places[slot].column)[view.places[slot].row] = entry;
  });
  for (Index c = front.children.begin; c < front.children.end; ++c) {
    const Child& child = view.children[c];
    const Index *rows = view.row_map + child.list, *columns = view.column_map + child.list;
    for (Index j = 0; j < child.size; ++j) {
      T* const to = a.column(columns[j]);
      const T* const from = view.arena + child.update + j * child.ld;
      for (Index i = symmetric ? j : 0; i < child.size; ++i) to[rows[i]] += from[i];
    }
  }
  eliminate(a, s);
  for (Index j = 0; j < s; ++j) std::copy_n(a.column(j), m, address_in(view.arena, front, 0, j));
  for (Index j = s; j < m; ++j) std::copy_n(a.column(j) + s, m - s, address_in(view.arena, front, s, j));
  for (Index i = 0; i < s && !symmetric; ++i) {
    T* const row = view.arena + front.upper + i * front.update_ld;
    for (Index j = s; j < m; ++j) row[j - s] = a.column(j)[i];
  }
}

template <class T>
void factor_small_block(const Pivoting<T>& pivoting, const LuOp<T>& op) {
  const auto top = [&](Index j) { return is_symmetric(pivoting.symmetry) ? j : 0; };
  SmallMatrix<T> a(pivoting, op.position, op.n);
  for (Index j = 0; j < op.n; ++j)
    std::copy_n(op.a + top(j) + Count{j} * op.ld, op.n - top(j), a.column(j) + top(j));
  eliminate(a, op.n);
  for (Index j = 0; j < op.n; ++j)
    std::copy_n(a.column(j) + top(j), op.n - top(j), op.a + top(j) + Count{j} * op.ld);
}

ARBORLU_INSTANTIATE(factor_small_front);
ARBORLU_INSTANTIATE(factor_small_block);

}  // namespace arborlu::detail::cpu
