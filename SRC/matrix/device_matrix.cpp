#include "matrix/device_matrix.h"

#include <algorithm>

#include "CplusplusFactor/cuda/entries.h"
#include "sparse/grouping.h"

namespace arborlu::detail {

template <class T>
DeviceMatrix<T>::DeviceMatrix(Backend<T>& backend, std::shared_ptr<const Canonical> a, bool hermitian,
                              std::shared_ptr<const Halo> halo, Array<Index> segment_start)
    : halo_(halo ? std::move(halo) : std::make_shared<const Halo>(a->pattern.order())),
      segments_(backend, ranks(), std::move(segment_start)),
      a_(std::move(a)),
      hermitian_(hermitian),
      entry_rows_(device(), a_->pattern.entries()),
      mirror_(device()),
      values_(device(), a_->pattern.entries()),
      scales_(device(), Count{order()} + halo_->columns()),
      transversal_(device(), order()) {
  sources_ = {mirror_(a_->map.source), mirror_(a_->map.start), a_->map.given};
  describe(plain_, a_->pattern, nullptr, ARBORLU_NO_TRANSPOSE);
  if (halo_->is_divided()) {
    courier_.emplace(backend, ranks());
    plain_.ghosts.emplace(halo_->route(), mirror_);
  }
  const Array<Count>& start = a_->pattern.start;
  Index* const rows = entry_rows_.data();
  if (device().is_gpu())
    cuda::list_entry_rows(device(), plain_.rows.start, order(), entry_count(entry_rows_), rows);
  else
    parallel_for(order(), row_grain, [&](Index i) { std::fill(rows + start[i], rows + start[i + 1], i); });
}

// A long row has about as many pieces as each has entries.
template <class T>
void DeviceMatrix<T>::describe(Structure& structure, const Pattern& pattern, const EntryIndex* source,
                               arborlu_operation operation) {
  constexpr Count shortest = 32;
  structure.pieces.clear();
  const auto is_long = [&](Index i) { return length(pattern.row(i)) > MatrixRows<T>::long_row; };
  for (const Index i : indices_where(pattern.order(), is_long)) {
    const Count begin = pattern.start[i], end = pattern.start[i + 1];
    const Count step = std::max(shortest, static_cast<Count>(std::sqrt(end - begin)));
    for (Count e = begin; e < end; e += step) structure.pieces.push_back({i, e, std::min(e + step, end)});
  }
  structure.rows = {.start = mirror_(pattern.start),
                    .index = mirror_(pattern.index),
                    .source = source,
                    .values = values_.data(),
                    .conjugated = false,
                    .row_scale = row_scale(operation),
                    .column_scale = column_scale(operation),
                    .pieces = mirror_(structure.pieces),
                    .piece_count = length(structure.pieces)};
}

template <class T>
typename DeviceMatrix<T>::Loaded DeviceMatrix<T>::load(const T* given) {
  using Gather = GatherEntries<T>;
  is_inspected_ = false;
  const EntryIndex entries = entry_count(entry_rows_);
  const bool compare = std::exchange(has_values_, false) && (given != nullptr || entries == 0);
  const Gather gather{given, sources_, entries, hermitian_, compare, values_.data()},
      in_place{values_.data(), {}, entries, hermitian_, false, values_.data()};
  if (divided_transpose_) divided_transpose_->has_values = false;
  const Maxima found = segments_.reduce(entries, {nullptr, 1}, given != nullptr ? gather : in_place)[0];
  has_values_ = true;
  return {!compare || found.value[Gather::changed] > 0, found.value[Gather::fault] == 0};
}

template <class T>
void DeviceMatrix<T>::queue_load(const T* given) {
  is_inspected_ = false;
  const EntryIndex entries = entry_count(entry_rows_);
  segments_.queue(0, entries, {nullptr, 1},
                  GatherEntries<T>{given, sources_, entries, hermitian_, false, values_.data()});
}

template <class T>
Array<T> DeviceMatrix<T>::download_values() const {
  Array<T> values(values_.size());
  device().download(values.data(), values_.data(), values_.size());
  return values;
}

template <class T>
void DeviceMatrix<T>::adopt(const Scaling& scaling) {
  const Array<double> extended = halo_->is_divided() ? halo_->extended(scaling.columns) : Array<double>();
  if (divided_transpose_) divided_transpose_->has_scale = false;
  device().copy(scales_.data(), scaling.rows.data(), order());
  device().copy(scales_.data() + order(), (extended.empty() ? scaling.columns : extended).data(),
                halo_->columns());
  const Array<EntryIndex> lacking(scaling.transversal.empty() ? order() : 0, no_entry);
  device().copy(transversal_.data(), (lacking.empty() ? scaling.transversal : lacking).data(), order());
  is_inspected_ = false;
  device().synchronize();
}

template <class T>
std::vector<bool> DeviceMatrix<T>::transversals_hold() {
  std::vector<bool> hold(segments_.count(), true);
  const Cells<Maxima> found = segments_.reduce(
      order(), segments_.map(1), FindFault<T>{{values_.data(), 0}, transversal_.data(), order()});
  for (Index k = 0; k < std::min(length(found), length(hold)); ++k) hold[k] = found[k].value[0] == 0;
  return hold;
}

template <class T>
std::optional<std::pair<Index, Index>> DeviceMatrix<T>::find_asymmetry(EntryRange entries) {
  if (!may_be_asymmetric()) return std::nullopt;
  FindAsymmetry<T> find = asymmetry_finder(entries);
  // The pattern is symmetric, so the transpose has each entry's image in that entry's place.
  if (halo_->is_divided()) find.images = rows(ARBORLU_TRANSPOSE).values;
  segments_.queue(0, entries.size(), {nullptr, 1}, find);
  const auto from_end = static_cast<EntryIndex>(segments_.fetch(1, {nullptr, 1})[0].value[0]);
  const Count order = halo_->order(), e = entries.end - from_end;
  const Count first = ranks().minimum(from_end == 0 ? INT64_MAX
                                                    : halo_->whole_column(row_of(a_->pattern, e)) * order +
                                                          halo_->whole_column(a_->pattern.index[e]));
  if (first == INT64_MAX) return std::nullopt;
  const auto row = static_cast<Index>(first / order), column = static_cast<Index>(first % order);
  return std::pair(std::max(row, column), std::min(row, column));
}

template <class T>
ScaledMatrix<T> DeviceMatrix<T>::scaled() const {
  return {values_.data(),           entry_rows_.data(),    plain_.rows.index,
          entry_count(entry_rows_), plain_.rows.row_scale, plain_.rows.column_scale};
}

template <class T>
void DeviceMatrix<T>::refresh_divided_transpose() {
  if (!divided_transpose_) {
    DividedTranspose& made = divided_transpose_.emplace(transpose_rows(a_->pattern, *halo_), device());
    describe(transposed_, made.pattern, nullptr, ARBORLU_TRANSPOSE);
    transposed_.rows.values = made.values.data();
    transposed_.rows.column_scale = made.column_scale.data();
    transposed_.ghosts.emplace(made.halo.route(), mirror_);
  }
  DividedTranspose& t = *divided_transpose_;
  if (!std::exchange(t.has_values, true)) courier_->fetch(t.entries, values_.data(), t.values.data());
  if (std::exchange(t.has_scale, true)) return;
  Array<double> scale(order());
  device().download(scale.data(), row_scale(ARBORLU_NO_TRANSPOSE), order());
  scale = t.halo.extended(std::move(scale));
  device().download(t.column_scale.data(), scale.data(), length(scale));
}

template <class T>
T* DeviceMatrix<T>::borrow(Count scalars) const {
  const std::span<std::byte> idle = lender_ != nullptr ? lender_->idle_memory() : std::span<std::byte>();
  return std::ssize(idle) >= scalars * Count{sizeof(T)} ? reinterpret_cast<T*>(idle.data()) : nullptr;
}

template <class T>
Columns<const T> DeviceMatrix<T>::with_ghosts(const Structure& structure, Columns<const T> x, Index columns) {
  if (!structure.ghosts) return x;
  const Count rows = order() + structure.ghosts->legs.arriving, bytes = sizeof(T);
  if (rows == order()) {
    courier_->fetch(*structure.ghosts, x, {}, columns);
    return x;
  }
  T* const borrowed = borrow(rows * columns);
  const Columns<T> all{borrowed != nullptr ? borrowed : extended_.reserve(device(), rows * columns), rows};
  device().copy_rows(all.values, rows * bytes, x.values, x.ld * bytes, order() * bytes, columns);
  courier_->fetch(*structure.ghosts, x, {all.values + order(), rows}, columns);
  return all;
}

template <class T>
MatrixRows<T> DeviceMatrix<T>::rows(arborlu_operation operation) {
  if (operation == ARBORLU_NO_TRANSPOSE) return plain_.rows;
  if (halo_->is_divided()) {
    refresh_divided_transpose();
  } else if (transposed_.rows.start == nullptr) {
    if (!transpose_) transpose_ = transpose(a_->pattern);
    describe(transposed_, transpose_->pattern, mirror_(transpose_->source), operation);
  }
  transposed_.rows.conjugated = operation == ARBORLU_CONJUGATE_TRANSPOSE;
  return transposed_.rows;
}

// Sums the pieces of the long rows, and returns the functor that finishes the rows.
template <class T>
SubtractProduct<T> DeviceMatrix<T>::begin_product(arborlu_operation operation, Columns<const T> b,
                                                  Columns<const T> x, Columns<T> r, Index columns) {
  const MatrixRows<T> a = rows(operation);
  x = with_ghosts(operation == ARBORLU_NO_TRANSPOSE ? plain_ : transposed_, x, columns);
  const Columns<RowSum<T>> partial{partial_.reserve(device(), Count{a.piece_count} * columns), a.piece_count};
  backend().for_rows(a.piece_count, columns, SumPieces<T>{a, x, partial});
  return {a, b, x, partial, r};
}

template <class T>
void DeviceMatrix<T>::subtract_product(arborlu_operation operation, Columns<const T> b, Columns<const T> x,
                                       Columns<T> r, Index columns) {
  backend().for_rows(order(), columns, begin_product(operation, b, x, r, columns));
}

template <class T>
std::pair<const Maxima*, const Maxima*> DeviceMatrix<T>::queue_residual(
    arborlu_operation operation, Columns<const T> b, Columns<const T> x, Columns<T> r, Index columns,
    const RowLevels& levels, Columns<double> weights) {
  const CellMap map = segments_.map(columns);
  Maxima* const norms = segments_.queue(1, order(), map, Norms<T>{x, column_scale(operation)});
  agree_on_maxima<Norms<T>>(ranks(), device(), norms, columns);
  return {
      segments_.queue(0, order(), map,
                      Residual<T>{begin_product(operation, b, x, r, columns), levels, norms, map, weights}),
      norms};
}

template <class T>
Cells<Errors> DeviceMatrix<T>::residual(arborlu_operation operation, Columns<const T> b, Columns<const T> x,
                                        Columns<T> r, Index columns, const RowLevels& levels,
                                        Columns<double> weights) {
  queue_residual(operation, b, x, r, columns, levels, weights);
  Cells<Maxima> found = segments_.fetch(2, segments_.map(columns));
  const auto cells = static_cast<Count>(found.size() / 2);
  agree_on_maxima<Residual<T>>(ranks(), std::span(found).first(cells));
  Cells<Errors> errors(cells);
  for (Count k = 0; k < cells; ++k) errors[k] = errors_of<T>(found[k], found[cells + k]);
  return errors;
}

template <class T>
void DeviceMatrix<T>::queue_bilinear_terms(arborlu_operation operation, Columns<T> u, bool conjugated,
                                           Columns<const T> b, Columns<const T> x, Columns<T> terms,
                                           Index columns) {
  backend().for_rows(
      order(), columns,
      BilinearTerms<T>{begin_product(operation, b, x, terms, columns), u, conjugated, 0.5 / clear_share<T>});
}

template <class T>
Cells<double> DeviceMatrix<T>::cancellation(arborlu_operation operation, Columns<T> u, bool conjugated,
                                            Columns<const T> b, Columns<const T> x, Columns<T> scratch,
                                            Index columns) {
  queue_bilinear_terms(operation, u, conjugated, b, x, scratch, columns);
  const Cells<Wide<T>> sums = segments_.dot({}, scratch, columns), bounds = segments_.dot({}, u, columns);
  Cells<double> shares(sums.size());
  for (Count k = 0; k < std::ssize(sums); ++k) shares[k] = magnitude(sums[k]) / real_part(bounds[k]);
  return shares;
}

template <class T>
Count DeviceMatrix<T>::bytes_needed(Index columns) const {
  const Count extended = halo_->columns() == order() ? 0 : Count{halo_->columns()} * columns;
  const Count ghosts = (borrow(extended) != nullptr ? 0 : extended_.bytes_to_reserve(extended)) +
                       (courier_ ? courier_->bytes_needed(halo_->route().legs, columns) : 0);
  return partial_.bytes_to_reserve(Count{length(plain_.pieces)} * columns) + segments_.bytes_needed(columns) +
         ghosts;
}

ARBORLU_INSTANTIATE_CLASS(DeviceMatrix);

}  // namespace arborlu::detail
