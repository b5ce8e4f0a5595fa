#include "matrix/host_matrix.h"

#include <cstring>

#include "CplusplusFactor/functors/entries.h"
#include "comm/halo.h"
#include "device/device_scope.h"
#include "device/gpu.h"
#include "sparse/fields.h"
#include "sparse/grouping.h"
#include "sparse/touched.h"

namespace arborlu::detail {
namespace {

template <class T>
GatherEntries<T> gather_from(const EntryMap& map, const T* given, bool hermitian) {
  const auto or_null = [](const Array<EntryIndex>& array) { return array.empty() ? nullptr : array.data(); };
  return {given, {or_null(map.source), or_null(map.start), map.given}, 0, hermitian, false, nullptr};
}

// |value|, which for a complex one may have to be rounded down to stay finite.
template <class T>
double bounded_magnitude(T value) {
  return std::min(magnitude(Wide<T>(value)), std::numeric_limits<double>::max());
}

// Returns the first entry of the piece that is not finite, or no_entry.
template <class Entry>
EntryIndex take_exponents(EntryRange piece, Entry entry, Exponents& exponents) {
  int largest = 0;
  parallel_ranges(
      piece.size(), light_grain, [&largest, piece, entry, out = exponents.data()](Count begin, Count end) {
        std::int16_t own = 0;
        for (Count e = piece.begin + begin; e < piece.begin + end; ++e)
          own = std::max(own, out[e] = nearest_exponent(
                                  magnitude(Wide<decltype(entry(0))>(entry(static_cast<EntryIndex>(e))))));
        raise_to<int>(largest, own);
      });
  // Only values near overflow share their exponent with infinity and NaN.
  for (EntryIndex e = piece.begin; largest > exponent_bias && e < piece.end; ++e)
    if (!is_finite(entry(e))) return e;
  return no_entry;
}

template <class Entry>
Count count_positive_diagonal(const Pattern& a, EntryRange piece, Entry entry) {
  if (piece.size() == 0) return 0;
  const Index first = row_of(a, piece.begin);
  return sum_over(row_of(a, piece.end - 1) + 1 - first, [&](Index k) {
    const Count e = a.find(first + k, first + k);
    return e >= piece.begin && e < piece.end && real_part(entry(static_cast<EntryIndex>(e))) > 0;
  });
}

}  // namespace

HostMatrix::HostMatrix(const arborlu_matrix& a, Count scalar_bytes, void* stream) : matrix_(a) {
  narrow(a.n, "the order n");
  const Count entries = narrow_entries(a.entries, "the number of entries");
  const auto fetch = [&](const void*& pointer, Bytes& copy, Count bytes, Count alignment, const char* name) {
    if (pointer == nullptr || bytes == 0) return;
    check_array(pointer, a.memory, name);
    if (a.memory == ARBORLU_HOST_MEMORY && reinterpret_cast<std::uintptr_t>(pointer) % alignment == 0) return;
    copy = touched<std::byte>(bytes);
    if (a.memory == ARBORLU_HOST_MEMORY)
      std::memcpy(copy.data(), pointer, bytes);
    else
      cuda::transfer(copy.data(), bytes, pointer, bytes, bytes, 1, stream);
    pointer = copy.data();
  };
  const auto [row_bytes, column_bytes] = index_bytes(a);
  fetch(matrix_.rows, rows_, row_bytes, bytes_of_index(a), "the rows");
  fetch(matrix_.columns, columns_, column_bytes, bytes_of_index(a), "the columns");
  fetch(matrix_.values, values_, entries * scalar_bytes, scalar_bytes, "the values");
  matrix_.memory = ARBORLU_HOST_MEMORY;
}

std::string describe_not_finite(const Canonical& a, EntryIndex e, int base, const Halo* halo) {
  Index row = row_of(a.pattern, e), column = a.pattern.index[e];
  if (halo != nullptr) std::tie(row, column) = std::pair(halo->whole_column(row), halo->whole_column(column));
  if (!a.map.source.empty() && a.map.source[a.map.start.empty() ? e : a.map.start[e]] >= a.map.given)
    std::swap(row, column);
  return fmt::format("the entry of A in row {}, column {} is NaN or infinite", row + base, column + base);
}

template <class T>
ValueSummary summarise_values(const Canonical& a, const arborlu_matrix& given, bool hermitian, void* stream,
                              const Halo* halo) {
  const EntryIndex entries = entry_count(a.pattern.index);
  ValueSummary summary{Exponents(entries)};
  Count positive = 0;
  const auto take = [&](EntryRange piece, auto entry) {
    if (const EntryIndex bad = take_exponents(piece, entry, summary.exponents); bad != no_entry)
      throw Error(ARBORLU_INVALID_INPUT, describe_not_finite(a, bad, given.base, halo));
    positive += count_positive_diagonal(a.pattern, piece, entry);
  };
  if (given.memory == ARBORLU_DEVICE_MEMORY && a.map.source.empty()) {
    constexpr EntryIndex piece_entries =
        (Count{16} << 20) / sizeof(T);  // Enough to repay the start of a copy.
    if (entries > 0) check_array(given.values, given.memory, "the values");
    Array<T> values = touched<T>(std::min(entries, piece_entries));
    for (EntryRange piece{0, 0}; piece.end < entries;) {
      piece = {piece.end, piece.end + std::min(entries - piece.end, piece_entries)};
      const Count bytes = piece.size() * Count{sizeof(T)};
      cuda::transfer(values.data(), bytes, static_cast<const T*>(given.values) + piece.begin, bytes, bytes, 1,
                     stream);
      take(piece, [data = values.data(), first = piece.begin](EntryIndex e) { return data[e - first]; });
    }
  } else {
    arborlu_matrix values_alone = given;
    values_alone.rows = values_alone.columns = nullptr;
    const HostMatrix host(values_alone, sizeof(T), stream);
    take({0, entries}, [gather = gather_from(a.map, static_cast<const T*>(host.get().values), hermitian)](
                           EntryIndex e) { return gather.entry(e); });
  }
  summary.positive_diagonal = positive == a.pattern.order();
  return summary;
}

template <class T>
Array<double> magnitudes_of(std::span<const T> values) {
  Array<double> magnitudes(values.size());
  parallel_for(std::ssize(values), light_grain,
               [&](Count e) { magnitudes[e] = bounded_magnitude(values[e]); });
  return magnitudes;
}

ARBORLU_INSTANTIATE(summarise_values);
ARBORLU_INSTANTIATE(magnitudes_of);

}  // namespace arborlu::detail
