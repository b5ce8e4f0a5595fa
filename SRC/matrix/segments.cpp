#include "matrix/segments.h"

#include "sparse/pattern.h"

namespace arborlu::detail {
namespace {

constexpr Index dot_piece = 256;  // Rows that one thread sums.

}  // namespace

template <class T>
Segments<T>::Segments(Backend<T>& backend, const Communicator& ranks, Array<Index> start)
    : backend_(backend),
      ranks_(ranks),
      start_(std::move(start)),
      host_segment_of_(count() > 1 ? expand({start_.begin(), start_.end()}) : Array<Index>()),
      mirror_(backend.device()),
      segment_of_(mirror_(host_segment_of_)),
      maxima_(backend.device(), 2 * Count{std::max(count(), most_columns)}),
      numbers_(backend.device(), std::max(count(), most_columns)) {}

template <class T>
Cells<Maxima> Segments<T>::fetch(Index sets, CellMap map) const {
  Cells<Maxima> cells(sets * cell_count(map));
  backend_.device().download(cells.data(), maxima_.data(), static_cast<Count>(cells.size()));
  return cells;
}

template <class T>
void Segments<T>::combine(const Cells<Wide<T>>& alphas, Columns<const T> x, Wide<T> beta, Columns<T> y,
                          Index columns, bool conjugated) {
  Combine<T> functor{.alpha = alphas.front(), .x = x, .beta = beta, .y = y, .conjugated = conjugated};
  if (std::count(alphas.begin(), alphas.end(), alphas.front()) != std::ssize(alphas)) {
    functor.alphas = numbers_.reserve(backend_.device(), std::ssize(alphas));
    functor.map = map(columns);
    backend_.device().copy(numbers_.data(), alphas.data(), std::ssize(alphas));
  } else if (functor.alpha == Wide<T>(0)) {
    return;
  }
  backend_.for_rows(rows(), columns, functor);
}

template <class T>
Cells<Wide<T>> Segments<T>::dot(Columns<const T> x, Columns<const T> y, Index columns) {
  if (device_pieces_ == nullptr) {
    pieces_.clear();
    for (Index k = 0; k < count(); ++k)
      for (Count i = start_[k]; i < start_[k + 1]; i += dot_piece)
        pieces_.push_back(
            {static_cast<Index>(i), static_cast<Index>(std::min<Count>(i + dot_piece, start_[k + 1]))});
    device_pieces_ = mirror_(pieces_);
  }
  const Index pieces = length(pieces_);
  Array<Wide<T>> partial(Count{pieces} * columns);
  backend_.for_rows(
      pieces, columns,
      PartialDot<T>{
          x, y, device_pieces_, {numbers_.reserve(backend_.device(), std::ssize(partial)), pieces}});
  backend_.device().download(partial.data(), numbers_.data(), std::ssize(partial));
  Cells<Wide<T>> sums(Count{count()} * columns, Wide<T>(0));
  for (Index k = 0, p = 0; k < count(); ++k)
    for (; p < pieces && pieces_[p].begin < start_[k + 1]; ++p)
      for (Count c = 0; c < columns; ++c) sums[k * Count{columns} + c] += partial[p + c * pieces];
  ranks_.add_in_order(sums);
  return sums;
}

template <class T>
Count Segments<T>::bytes_needed(Index columns) const {
  const Count cells = cell_count(map(columns));
  return maxima_.bytes_to_reserve(2 * cells) + numbers_.bytes_to_reserve(cells);
}

ARBORLU_INSTANTIATE_CLASS(Segments);

}  // namespace arborlu::detail
