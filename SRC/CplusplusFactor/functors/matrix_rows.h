// The rows of a sparse matrix on a device, and products with them.
#pragma once

#include "CplusplusFactor/functors/engine.h"

namespace arborlu::detail {

// Sums over one row, whose entries were first multiplied by the row's scale so that nothing overflows.
template <class T>
struct RowSum {
  Wide<T> product;   // A x
  double magnitude;  // |A| |x|
  double norm;       // The sum of the |entries|.
  double largest;    // The largest of them.
  // Their sum once the columns are scaled too. Few rows need it, so short ones may leave it 0.
  double scaled_norm;

  ARBORLU_HD void add(Wide<T> entry, T x) {
    const Wide<T> term = entry * Wide<T>(x);
    const double size = detail::magnitude(entry);
    product += term;
    magnitude += detail::magnitude(term);
    norm += size;
    largest = size > largest ? size : largest;
  }

  ARBORLU_HD void operator+=(const RowSum& other) {
    product += other.product;
    magnitude += other.magnitude;
    norm += other.norm;
    largest = other.largest > largest ? other.largest : largest;
    scaled_norm += other.scaled_norm;
  }
};

// Some consecutive entries of one row.
struct RowPiece {
  Index row;
  Count begin, end;
};

// The rows of A, of its transpose or of its conjugate transpose. Long rows are cut into pieces that are
// summed beforehand, so that no thread has much more to do than another.
template <class T>
struct MatrixRows {
  static constexpr Count long_row = 128;
  const Count* start;
  const Index* index;
  const EntryIndex* source;  // source[e] is the place of entry e among the values; null if that is e.
  const T* values;
  bool conjugated;
  const double *row_scale, *column_scale;
  const RowPiece* pieces;
  Index piece_count;

  // Whether entry e is values[e], as it stands.
  bool is_plain() const { return source == nullptr && !(is_complex<T> && conjugated); }
  ARBORLU_HD T value(Count place) const { return conjugate_if(conjugated, values[place]); }
  ARBORLU_HD Wide<T> entry(Count e) const { return Wide<T>(value(source ? source[e] : e)); }
  ARBORLU_HD RowPiece row(Index i) const { return {i, start[i], start[i + 1]}; }
  ARBORLU_HD bool is_long(Index i) const { return start[i + 1] - start[i] > long_row; }

  // The first entry of a row that is not before a column.
  ARBORLU_HD Count lower_bound(Index row, Index column) const {
    Count low = start[row];
    for (Count high = start[row + 1]; low < high;) {
      const Count middle = low + (high - low) / 2;
      if (index[middle] < column)
        low = middle + 1;
      else
        high = middle;
    }
    return low;
  }

  ARBORLU_HD RowSum<T> sum(RowPiece piece, const T* x) const {
    const double scale = row_scale[piece.row];
    RowSum<T> total{0, 0, 0, 0, 0};
    for (Count e = piece.begin; e < piece.end; ++e) total.add(entry(e) * scale, x[index[e]]);
    return total;
  }

  ARBORLU_HD double scaled_norm(RowPiece piece) const {
    double total = 0;
    for (Count e = piece.begin; e < piece.end; ++e)
      total += magnitude(entry(e) * row_scale[piece.row]) * column_scale[index[e]];
    return total;
  }

  ARBORLU_HD Range pieces_of(Index i) const {
    Index first = 0;
    for (Index last = piece_count; first < last;) {
      const Index middle = first + (last - first) / 2;
      if (pieces[middle].row < i)
        first = middle + 1;
      else
        last = middle;
    }
    const Count count = divide_up(start[i + 1] - start[i], pieces[first].end - start[i]);
    return {first, first + static_cast<Index>(count)};
  }

  // `partial` holds the sums of the pieces.
  ARBORLU_HD RowSum<T> sum_row(Index i, const T* x, const RowSum<T>* partial) const {
    if (!is_long(i)) return sum(row(i), x);
    RowSum<T> total{0, 0, 0, 0, 0};
    for (auto [p, end] = pieces_of(i); p < end; ++p) total += partial[p];
    return total;
  }
};

template <class T>
struct SumPieces {
  static constexpr int maxima = 0;
  MatrixRows<T> a;
  Columns<const T> x;
  Columns<RowSum<T>> partial;

  ARBORLU_HD void operator()(Index p, Index c, Maxima& /*out*/) const {
    partial(p, c) = a.sum(a.pieces[p], &x(0, c));
    partial(p, c).scaled_norm = a.scaled_norm(a.pieces[p]);
  }
};

// r := b - A x. A null b is zero.
template <class T>
struct SubtractProduct {
  static constexpr int maxima = 0;
  MatrixRows<T> a;
  Columns<const T> b, x;
  Columns<const RowSum<T>> partial;
  Columns<T> r;

  ARBORLU_HD RowSum<T> sum(Index i, Index c) const {
    return a.sum_row(i, &x(0, c), partial.values + c * partial.ld);
  }

  ARBORLU_HD void operator()(Index i, Index c, Maxima& out) const { finish(i, c, sum(i, c), out); }

  ARBORLU_HD void finish(Index i, Index c, const RowSum<T>& total, Maxima& /*out*/) const {
    r(i, c) = T(Wide<T>(b.values ? b(i, c) : T(0)) - total.product * (1 / a.row_scale[i]));
  }
};

// Solves for singleton pivots, in an x that is zero wherever it is not yet known. Row t of the range takes
// `serial` of them in turn, from `first` in steps of `direction`.
template <class T>
struct Substitute {
  static constexpr int maxima = 0;
  MatrixRows<T> a;
  const Index *rows, *columns;
  const EntryIndex* entries;
  Index first, direction, serial;
  Columns<const T> b;
  Columns<T> x;

  ARBORLU_HD void operator()(Index t, Index c, Maxima& /*out*/) const {
    for (Index step = t * serial; step < (t + 1) * serial; ++step) {
      const Index k = first + direction * step, i = rows[k];
      const Wide<T> known = a.sum(a.row(i), &x(0, c)).product * (1 / a.row_scale[i]);
      x(columns[k], c) = T((Wide<T>(b(i, c)) - known) / Wide<T>(a.value(entries[k])));
    }
  }
};

}  // namespace arborlu::detail
