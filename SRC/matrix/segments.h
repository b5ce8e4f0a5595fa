// The rows of a block diagonal matrix, cut into one segment for each block. A single system has one segment.
// On a grid each rank has its block of that segment, and whatever is measured over the rows is collective.
#pragma once

#include "CplusplusFactor/backend.h"
#include "CplusplusFactor/functors/row_functor.h"
#include "CplusplusFactor/grid/maxima.h"

namespace arborlu::detail {

// One value for each segment and column, segment by segment.
template <class Value>
using Cells = Array<Value>;

template <class T>
class Segments {
 public:
  // Segment k has the rows start[k] .. start[k + 1] - 1.
  Segments(Backend<T>& backend, const Communicator& ranks, Array<Index> start);

  Backend<T>& backend() const { return backend_; }
  Index count() const { return length(start_) - 1; }
  Index rows() const { return start_.back(); }
  Range rows(Index segment) const { return {start_[segment], start_[segment + 1]}; }
  CellMap map(Index columns) const { return {segment_of_, columns}; }

  // Queues a functor that has maxima, and returns where on the device they will be. There are two sets of
  // places, so that one functor can read the results of another. A map with no segments gives one cell for
  // each column. The maxima are of this rank's rows alone.
  template <class Functor>
  Maxima* queue(Index set, RowOf<Functor> count, CellMap map, const Functor& functor) {
    Maxima* cells = reserve_cells(map) + set * cell_count(map);
    if (map.segment_of == nullptr) {
      backend_.for_rows(count, map.columns, functor, cells);
    } else if constexpr (std::is_constructible_v<decltype(RowFunctor<T>::functor), BySegment<Functor>>) {
      backend_.device().zero(cells, cell_count(map) * Count{sizeof(Maxima)});
      const BySegment<Functor> by_segment{functor, map, count, cells};
      backend_.for_rows(by_segment.tasks(), map.columns, by_segment);
    }
    return cells;
  }
  Cells<Maxima> fetch(Index sets, CellMap map) const;

  template <class Functor>
  Cells<Maxima> reduce(RowOf<Functor> count, CellMap map, const Functor& functor) {
    queue(0, count, map, functor);
    Cells<Maxima> cells = fetch(1, map);
    agree_on_maxima<Functor>(ranks_, cells);
    return cells;
  }

  // y := alphas x + beta y, with an alpha for each cell. See Combine.
  void combine(const Cells<Wide<T>>& alphas, Columns<const T> x, Wide<T> beta, Columns<T> y, Index columns,
               bool conjugated = false);

  // x^H y in each cell, summed in a fixed order. A null x is all ones.
  Cells<Wide<T>> dot(Columns<const T> x, Columns<const T> y, Index columns);

  Count bytes_needed(Index columns) const;

 private:
  Count cell_count(CellMap map) const { return Count{map.segment_of != nullptr ? count() : 1} * map.columns; }
  Maxima* reserve_cells(CellMap map) { return maxima_.reserve(backend_.device(), 2 * cell_count(map)); }

  Backend<T>& backend_;
  Communicator ranks_;
  Array<Index> start_, host_segment_of_;
  Mirrors mirror_;
  const Index* segment_of_;
  Buffer<Maxima> maxima_;
  Buffer<Wide<T>> numbers_;  // Coefficients on their way to the device, or partial sums on their way back.
  Array<Range> pieces_;      // For dot products, made at the first.
  const Range* device_pieces_ = nullptr;
};

}  // namespace arborlu::detail
