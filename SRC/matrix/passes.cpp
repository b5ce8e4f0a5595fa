#include "matrix/passes.h"

#include "base/progress.h"

namespace arborlu::detail {

// A pass of several groups of columns gains little, so it may take only modest memory: half as much as the
// factors, or else a gigabyte. A GPU gains more, and gets four.
Index pass_width(const Device& device, const Communicator& ranks, Count columns, const PassCost& cost) {
  const Count modest = std::max(Count{device.is_gpu() ? 4 : 1} << 30, cost.factor_bytes / 2);
  const auto fits = [&](Index width) {
    if (width > column_group && cost.bytes_per_column * width > modest) return false;
    const Count more = cost.more_bytes(width);
    return more == 0 || more <= device.available();
  };
  auto width = static_cast<Index>(std::clamp<Count>(columns, 1, most_columns));
  while (width > 1 && !fits(width)) width = width > column_group ? round_up(width / 2, column_group) : 1;
  return columns > 1 ? static_cast<Index>(ranks.minimum(width)) : width;
}

template <class T>
Passes<T>::Passes(const DeviceScope& scope, std::vector<CallerColumns> inputs,
                  std::optional<CallerColumns> output, Buffer<T>& staging)
    : scope_(scope), arrays_(std::move(inputs)), inputs_(length(arrays_)), staging_(staging) {
  for (const CallerColumns& input : arrays_) overlap_ = overlap_ || (output && output->overlaps(input));
  if (output) arrays_.push_back(*output);
  for (Index k = 0; k < length(arrays_); ++k) {
    arrays_[k].require_columns_of(arrays_.front());
    staged_[k] = (k == inputs_ && overlap_) || (arrays_[k].columns() > 0 && !arrays_[k].is_reached_by(scope));
  }
}

template <class T>
Pass<T> Passes<T>::fetch(Count first, Index width) const {
  Pass<T> pass{first, static_cast<Index>(std::min<Count>(width, arrays_.front().columns() - first)), {}, {}};
  T* free = staging_.data();
  for (Index k = 0; k < length(arrays_); ++k) {
    const CallerColumns& array = arrays_[k];
    const Columns<T> columns =
        staged_[k] ? Columns<T>{std::exchange(free, free + Count{array.rows()} * width), array.rows()}
                   : Columns<T>{reinterpret_cast<T*>(array.column(first)), array.leading_dimension()};
    if (k == inputs_) {
      pass.output = columns;
    } else {
      pass.inputs[k] = columns;
      if (staged_[k]) array.read(scope_, first, pass.columns, columns.values, columns.ld);
    }
  }
  return pass;
}

template <class T>
void Passes<T>::run(const Communicator& ranks, Index widest, const PassCost& cost, const Work& check,
                    const Work& work) {
  const Count columns = arrays_.front().columns();
  Count staged_rows = 0;
  for (Index k = 0; k < length(arrays_); ++k) staged_rows += staged_[k] ? arrays_[k].rows() : 0;
  if (columns == 0) return;
  const auto more_bytes = [&](Index width) {
    return cost.more_bytes(width) + staging_.bytes_to_reserve(staged_rows * width);
  };
  const Index width = pass_width(scope_.device(), ranks, std::min<Count>(columns, widest),
                                 {std::cref(more_bytes), cost.bytes_per_column, cost.factor_bytes});
  staging_.reserve(scope_.device(), staged_rows * width);
  const bool checks_first = columns > width && ranks.any(overlap_);
  for (Count first = 0; checks_first && first < columns; first += width) check(fetch(first, width));
  const ProgressScope progress(ARBORLU_PHASE_SOLVE, static_cast<double>(columns));
  for (Count first = 0; first < columns; first += width) {
    if (first > 0) advance_by(width);
    const Pass<T> pass = fetch(first, width);
    work(pass);
    if (staged_[inputs_])
      arrays_.back().write(scope_, first, pass.columns, pass.output.values, pass.output.ld);
  }
  scope_.device().synchronize();
  ProgressScope::finish();
}

template <class T>
std::vector<std::string> find_not_finite(Segments<T>& segments, CellMap map, Columns<const T> x, Range rows,
                                         Count first, int base, const char* name) {
  constexpr Index end = std::numeric_limits<Index>::max();
  const Cells<Maxima> found = segments.reduce(rows.size(), map, FindFault<T>{x, nullptr, end - rows.begin});
  std::vector<std::string> messages(found.size() / map.columns);
  for (Count cell = std::ssize(found) - 1; cell >= 0; --cell) {
    const auto k = static_cast<Index>(cell / map.columns),
               from_end = static_cast<Index>(found[cell].value[0]);
    if (from_end > 0)
      messages[k] =
          fmt::format("the entry of {} in row {}, column {} is NaN or infinite", name,
                      end - from_end - segments.rows(k).begin + base, first + cell % map.columns + base);
  }
  return messages;
}

ARBORLU_INSTANTIATE_CLASS(Passes);
ARBORLU_INSTANTIATE(find_not_finite);

}  // namespace arborlu::detail
