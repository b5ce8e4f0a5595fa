#include "sparse/canonical.h"

#include <cstdint>
#include <functional>

#include "base/error.h"
#include "sparse/fields.h"
#include "sparse/grouping.h"
#include "sparse/symmetrise.h"

namespace arborlu::detail {
namespace {

void check_fields(const arborlu_matrix& a) {
  check_enumerations(a);
  check_field(a.memory, ARBORLU_DEVICE_MEMORY, "memory");
  narrow(a.n, "the order n");
  narrow_entries(a.entries, "the number of entries");
  if (a.n == 0 && a.entries > 0)
    fail(ARBORLU_INVALID_INPUT, "a matrix of order 0 cannot have {} entries", a.entries);
}

GivenIndices require_indices(const arborlu_matrix& a, const void* data, Count count, const char* line) {
  if (data == nullptr && count > 0) fail(ARBORLU_INVALID_INPUT, "the matrix's {}s array is null", line);
  return {a.index_type, data};
}

Array<Count> read_starts(const arborlu_matrix& a, const void* data, Range lines, const char* line) {
  const GivenIndices given = require_indices(a, data, 1, line);
  const Index n = lines.size();
  if (given[0] != a.base)
    fail(ARBORLU_INVALID_INPUT, "the first {} starts at {}, not at the base {}", line, given[0], a.base);
  const Index bad = first_where(n, light_grain, [&](Index i) { return given[i + 1] < given[i]; });
  if (bad != none)
    fail(ARBORLU_INVALID_INPUT, "{} {} starts at {}, but the next start is {}", line,
         lines.begin + bad + a.base, given[bad], given[bad + 1]);
  if (given[n] - a.base != a.entries)
    fail(ARBORLU_INVALID_INPUT, "the {} starts hold {} entries, but the number of entries is {}", line,
         given[n] - a.base, a.entries);
  Array<Count> start(n + 1);
  parallel_for(n + 1, light_grain, [&](Index i) { start[i] = given[i] - a.base; });
  return start;
}

Array<Index> read_indices(const arborlu_matrix& a, const void* data, Range lines, const char* line) {
  const GivenIndices given = require_indices(a, data, a.entries, line);
  Array<Index> index(a.entries);
  const Count base = a.base, low = lines.begin + base, high = lines.end - 1 + base;
  std::atomic<bool> faulty = false;
  const auto copy = [&]<class I>(const I* values) {
    using Unsigned = std::make_unsigned_t<I>;
    parallel_ranges(a.entries, 4 * light_grain, [&, values, low, lines](Count begin, Count end) {
      Unsigned largest = 0;
      Index* const out = index.data();
      for (Count k = begin; k < end; ++k) {
        const Unsigned value = static_cast<Unsigned>(values[k]) - static_cast<Unsigned>(low);
        largest = std::max(largest, value);
        out[k] = static_cast<Index>(value + lines.begin);
      }
      if (largest >= static_cast<Unsigned>(lines.size())) faulty = true;
    });
  };
  a.index_type == ARBORLU_INT64 ? copy(static_cast<const std::int64_t*>(data))
                                : copy(static_cast<const std::int32_t*>(data));
  if (!faulty) return index;
  const Count bad =
      first_where(std::ssize(index), light_grain, [&](Count k) { return given[k] < low || given[k] > high; });
  fail(ARBORLU_INVALID_INPUT, "entry {} has the {} index {}, outside {} to {}", bad + a.base, line,
       given[bad], low, high);
}

bool rows_ascend(const Pattern& a) {
  return none == first_where(a.order(), grain_of(a), [&](Index i) {
           const auto row = a.row(i);
           Index faults = 0;
           for (std::size_t k = 1; k < row.size(); ++k) faults += row[k - 1] >= row[k] ? 1 : 0;
           return faults > 0;
         });
}

// The answer holds only if the rows ascend.
bool has_both_triangles(const Pattern& a) {
  const auto any_row = [&](auto holds) {
    return none !=
           first_where(a.order(), light_grain, [&](Index i) { return !a.row(i).empty() && holds(i); });
  };
  return any_row([&](Index i) { return a.row(i).front() < i; }) &&
         any_row([&](Index i) { return a.row(i).back() > i; });
}

bool is_one_triangle(const Triplets& a) {
  return first_where(std::ssize(a.rows), light_grain, [&](Count k) { return a.rows[k] < a.columns[k]; }) ==
             none ||
         first_where(std::ssize(a.rows), light_grain, [&](Count k) { return a.rows[k] > a.columns[k]; }) ==
             none;
}

// An entry packed so that a row sorts by column and then by the caller's order.
using Key = std::uint64_t;
Key key_of(Index column, Count k, bool mirror) {
  return static_cast<Key>(column) << 33 | static_cast<Key>(k) << 1 | static_cast<Key>(mirror);
}
Index column_of(Key key) { return static_cast<Index>(key >> 33); }
EntryIndex source_of(Key key) {
  const auto k = static_cast<EntryIndex>(key >> 1);
  return (key & 1) != 0 ? ~k : k;
}

// Calls visit(place) for the first of each run of duplicates in row i.
template <class Visit>
void for_each_distinct(const Groups<Key>& rows, Index i, Visit&& visit) {
  for (Count p = rows.start[i]; p < rows.start[i + 1]; ++p)
    if (p == rows.start[i] || column_of(rows.keys[p]) != column_of(rows.keys[p - 1])) visit(p);
}

void check_pairs(const Pattern& a, int base) {
  if (has_symmetric_pattern(a)) return;
  const auto unpaired = [&](Index i) {
    for (const Index j : a.row(i))
      if (a.find(j, i) == none) return j;
    return none;
  };
  const Index i = first_where(a.order(), row_grain, [&](Index row) { return unpaired(row) != none; });
  throw Error(ARBORLU_INVALID_INPUT, describe_unpaired(i + base, unpaired(i) + base));
}

}  // namespace

Canonical sort_and_merge(Index n, Triplets given, bool mirror) {
  Canonical result;
  result.map.given = entry_count(given.rows);
  if (mirror) narrow(result.map.given, "the number of entries in the one triangle");
  result.map.mirrored = mirror;
  const auto rows = group_keys<Key>(n, Count{result.map.given}, [&](Count k, auto emit) {
    const Index i = given.rows[k], j = given.columns[k];
    emit(i, key_of(j, k, false));
    if (mirror && i != j) emit(j, key_of(i, k, true));
  });
  given = {};
  const EntryIndex total = narrow_entries(rows.start.back(), "the number of entries in both triangles");
  result.pattern = pattern_from_rows(n, [&](Index i, auto emit) {
    for_each_distinct(rows, i, [&](Count p) { emit(column_of(rows.keys[p])); });
  });

  const bool duplicates = result.pattern.entries() < total;
  if (duplicates) {
    result.map.start.resize(result.pattern.entries() + 1);
    result.map.start.back() = total;
    parallel_for(n, row_grain, [&](Index i) {
      Count e = result.pattern.start[i];
      for_each_distinct(rows, i, [&](Count p) { result.map.start[e++] = static_cast<EntryIndex>(p); });
    });
  }
  const auto moved = [&](Count p) { return source_of(rows.keys[p]) != p; };
  if (duplicates || first_where(Count{total}, light_grain, moved) != none) {
    result.map.source.resize(total);
    parallel_for(total, light_grain, [&](Count p) { result.map.source[p] = source_of(rows.keys[p]); });
  }
  return result;
}

std::string describe_unpaired(Index row, Index column) {
  return fmt::format(
      "the symmetric matrix has entries in both triangles, but entry ({0}, {1}) has no partner ({1}, {0})",
      row, column);
}

Triplets read_triplets(const arborlu_matrix& a, Range rows) {
  const auto read = [&](const void* data, arborlu_format compressed, Range lines, const char* line) {
    if (a.format != compressed) return read_indices(a, data, lines, line);
    Array<Index> index = expand(read_starts(a, data, lines, line));
    if (lines.begin > 0)
      for (Index& i : index) i += lines.begin;
    return index;
  };
  Array<Index> columns = read(a.columns, ARBORLU_CSC, {0, static_cast<Index>(a.n)}, "column");
  return {read(a.rows, ARBORLU_CSR, rows, "row"), std::move(columns)};
}

Canonical canonicalise(const arborlu_matrix& a) {
  check_fields(a);
  if (a.n == 0) return {};
  const bool symmetric = a.symmetry != ARBORLU_GENERAL;

  const Range all{0, static_cast<Index>(a.n)};
  Triplets given;
  if (a.format == ARBORLU_CSR) {
    Pattern rows;
    rows.start = read_starts(a, a.rows, all, "row");
    rows.index = read_indices(a, a.columns, all, "column");
    if ((!symmetric || has_both_triangles(rows)) && rows_ascend(rows)) {
      if (symmetric) check_pairs(rows, a.base);
      return {std::move(rows), {static_cast<EntryIndex>(a.entries), {}, {}}};
    }
    given.rows = expand(rows.start);
    given.columns = std::move(rows.index);
  } else {
    given = read_triplets(a, all);
  }
  const bool mirror = symmetric && is_one_triangle(given);
  Canonical result = sort_and_merge(static_cast<Index>(a.n), std::move(given), mirror);
  if (symmetric && !mirror) check_pairs(result.pattern, a.base);
  return result;
}

}  // namespace arborlu::detail
