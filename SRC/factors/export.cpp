// One factor as a compressed matrix. results/half_solve.cpp says how the scaling is folded in.
#include <numeric>

#include "CplusplusFactor/results/records.h"
#include "comm/grid.h"
#include "factors/parts.h"
#include "factors/readings.h"
#include "sparse/fields.h"

namespace arborlu::detail {
namespace {

// Turns records into entries. Those of each row, and those of each column, come in ascending order.
template <class T>
class PartEntries {
 public:
  PartEntries(System<T>& system, arborlu_factor_part part)
      : tree_(whole_tree(system)),
        symmetry_(system.factored_symmetry()),
        shape_(symmetry_),
        part_(part),
        records_(*system.store().factors().stored().full, tree_, system.grid().ranks) {
    const std::shared_ptr<const Scaling> scaling = join_scalings(system.members());
    const Array<double> rows = system.halo().gather(scaling->rows),
                        columns = system.halo().gather(scaling->columns);
    for (const Index i : tree_.row_order) row_scale_.push_back(rows[i]);
    for (const Index j : tree_.column_order) column_scale_.push_back(columns[j]);
  }

  // Collective. Calls visit(row, column, value) where it is wanted.
  template <class Visit>
  void for_each(bool wanted, Visit visit) {
    const auto emit = [&](Index i, Index j, Wide<T> value) {
      if (i == j || T(value) != T(0)) visit(i, j, T(value));
    };
    Array<T> first_of_pair;  // Its partner may be in the next run.
    for (const RecordRun& run : cut_records(tree_, symmetry_)) {
      const T* record = records_.read(run).data();
      for (Index f = run.front, p = run.positions.begin; wanted && p < run.positions.end; ++p) {
        while (tree_.first[f + 1] <= p) ++f;
        const T* end = record + shape_.size(rest(f, p), 1);
        const PivotKind kind = tree_.kinds.empty() ? PivotKind::single : tree_.kinds[p];
        if (kind == PivotKind::pair_first)
          first_of_pair.assign(record, end);
        else if (kind == PivotKind::pair_second)
          take_pair(f, p - 1, first_of_pair.data(), record, emit);
        else
          take_single(f, p, record, emit);
        record = end;
      }
    }
  }

 private:
  using W = Wide<T>;

  Index rest(Index f, Index p) const { return tree_.first[f + 1] - p - 1 + tree_.updates(f); }

  // Calls visit(k, position) for the lines after p.
  template <class Visit>
  void for_lines(Index f, Index p, std::span<const Index> list, Visit visit) const {
    Index k = 0;
    for (Index q = p + 1; q < tree_.first[f + 1]; ++q) visit(k++, q);
    for (const Index q : list) visit(k++, q);
  }

  template <class Emit>
  void take_single(Index f, Index p, const T* record, Emit& emit) const {
    const T* l = record + shape_.head;
    const double own = row_scale_[p];
    if (part_ == ARBORLU_FACTOR_D)
      return emit(p, p, is_symmetric(symmetry_) ? W(record[0]) * (1 / own) * (1 / own) : 1);
    if (part_ == ARBORLU_FACTOR_U && !is_symmetric(symmetry_)) {
      emit(p, p, W(record[0]) * (1 / own) * (1 / column_scale_[p]));
      const T* u = l + rest(f, p);
      return for_lines(f, p, tree_.columns(f),
                       [&](Index k, Index j) { emit(p, j, W(u[k]) * (1 / own) * (1 / column_scale_[j])); });
    }
    const double weight = part_ == ARBORLU_FACTOR_CHOLESKY ? std::sqrt(real_part(W(record[0]))) : own;
    emit(p, p, weight / own);
    for_lines(f, p, tree_.rows(f), [&](Index k, Index i) {
      const W value = W(l[k]) * (weight / row_scale_[i]);
      part_ == ARBORLU_FACTOR_U ? emit(p, i, conjugate_if(is_hermitian(symmetry_), value))
                                : emit(i, p, value);
    });
  }

  template <class Emit>
  void take_pair(Index f, Index p, const T* first, const T* second, Emit& emit) const {
    const double top = 1 / row_scale_[p], bottom = 1 / row_scale_[p + 1];
    if (part_ == ARBORLU_FACTOR_D) {
      emit(p, p, W(first[0]) * top * top);
      emit(p + 1, p, W(first[1]) * top * bottom);
      emit(p, p + 1, conjugate_if(is_hermitian(symmetry_), W(first[1])) * top * bottom);
      return emit(p + 1, p + 1, W(second[0]) * bottom * bottom);
    }
    if (part_ != ARBORLU_FACTOR_CHOLESKY) {
      take_single(f, p, first, emit);
      return take_single(f, p + 1, second, emit);
    }
    const double root = std::sqrt(real_part(W(first[0])));
    const W below = W(first[1]) * (1 / root);
    emit(p, p, root * top);
    for_lines(f, p, tree_.rows(f), [&](Index k, Index i) {
      const W next = k == 0 ? W(1) : W(second[shape_.head + k - 1]);
      emit(i, p, (W(first[shape_.head + k]) * root + next * below) * (1 / row_scale_[i]));
    });
    Array<T> reduced(second, second + shape_.size(rest(f, p + 1), 1));
    reduced[0] = T(W(second[0]) - below * conjugate(below));
    take_single(f, p + 1, reduced.data(), emit);
  }

  const Tree& tree_;
  Symmetry symmetry_;
  RecordShape shape_;
  arborlu_factor_part part_;
  Records<T> records_;
  Array<double> row_scale_, column_scale_;  // By position.
};

// One of the caller's arrays, written in place if it is in host memory.
class Output {
 public:
  Output(void* own, Count count, Count item_bytes, arborlu_memory memory, const char* name)
      : own_(own), item_bytes_(item_bytes), memory_(memory) {
    if (count > 0) check_array(own, memory, name);
    if (memory == ARBORLU_DEVICE_MEMORY) staged_.resize(count * item_bytes);
  }
  template <class Item>
  void set(Count k, Item item) {
    std::memcpy((staged_.empty() ? static_cast<std::byte*>(own_) : staged_.data()) + k * sizeof item, &item,
                sizeof item);
  }
  void set_index(Count k, Count index) {
    item_bytes_ == 8 ? set(k, index) : set(k, static_cast<Index>(index));
  }
  void deliver(const DeviceScope& scope) const {
    scope.copy(own_, staged_.data(), std::ssize(staged_), memory_);
  }

 private:
  void* own_;
  Count item_bytes_;
  arborlu_memory memory_;
  Bytes staged_;
};

}  // namespace

template <class T>
void export_part(System<T>& system, const DeviceScope& scope, arborlu_factor_part part,
                 arborlu_compressed& out) {
  const Communicator& ranks = system.grid().ranks;
  const bool wanted = ranks.rank() == 0;
  if (wanted) {
    check_field(out.format, ARBORLU_CSC, "format");
    check_field(out.index_type, ARBORLU_INT64, "index_type");
    check_field(out.base, 1, "base");
  }
  show_factors(system, part);
  const Index n = whole_tree(system).positions();
  PartEntries<T> entries(system, part);
  const bool by_rows = wanted && out.format == ARBORLU_CSR;
  Array<Count> next(n + 1, 0);
  entries.for_each(wanted, [&](Index i, Index j, T /*value*/) { ++next[(by_rows ? i : j) + 1]; });
  std::partial_sum(next.begin(), next.end(), next.begin());
  Count count = next.back();
  ranks.broadcast(count);
  const Count room = std::exchange(out.entries, count);
  if (!ranks.any(wanted && out.starts != nullptr)) return;
  if (!wanted) return entries.for_each(false, [](Index, Index, T) {});

  if (room < count)
    fail(ARBORLU_INVALID_INPUT, "the factor has {} entries, but there is room for {}", count, room);
  const Count index_bytes = out.index_type == ARBORLU_INT64 ? 8 : 4;
  if (index_bytes == 4) narrow(count + out.base, "with 32-bit indices, the number of the factor's entries");
  Output starts(out.starts, n + 1, index_bytes, out.memory, "the starts"),
      indices(out.indices, count, index_bytes, out.memory, "the indices"),
      values(out.values, count, sizeof(T), out.memory, "the values");
  for (Index k = 0; k <= n; ++k) starts.set_index(k, next[k] + out.base);
  entries.for_each(true, [&](Index i, Index j, T value) {
    const Count place = next[by_rows ? i : j]++;
    indices.set_index(place, (by_rows ? j : i) + out.base);
    values.set(place, value);
  });
  for (const Output* output : {&starts, &indices, &values}) output->deliver(scope);
  system.device().synchronize();
}

ARBORLU_INSTANTIATE(export_part);

}  // namespace arborlu::detail
