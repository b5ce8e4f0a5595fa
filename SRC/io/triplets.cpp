// The triplets of SuperLU_DIST and of MATLAB's spconvert: "i j value" or "i j re im" lines, counted from 0 if
// any index is 0.
#include <algorithm>
#include <cmath>
#include <limits>

#include "io/formats.h"
#include "io/table.h"

namespace arborlu::detail::io {
namespace {

constexpr Index any_index = std::numeric_limits<Index>::max() - 1;

// The first entry says whether the file is real or complex.
int numbers_in_value(const Records& records) {
  return records.size() > 0 && words_of(records[0]).size() > 3 ? 2 : 1;
}

// Gives entries with indices from 0, in the least square shape that holds them, and the file's base. Those
// depend on every entry, so a file of several pieces is parsed twice.
void parse_body(const Contents& file, const Records& records,
                const std::function<void(Entries&, int)>& take) {
  Entries unbounded;
  unbounded.rows = unbounded.columns = any_index;
  const auto parse = [&](const Take& piece) {
    parse_table(file, records, numbers_in_value(records), 0, unbounded, piece);
  };
  Index least = any_index, most = 0;
  const auto measure = [&](const Entries& e) {
    for (Count k = 0; k < std::ssize(e.row); ++k) {
      least = std::min({least, e.row[k], e.column[k]});
      most = std::max({most, e.row[k], e.column[k]});
    }
  };
  if (records.size() > file.portion().entries) parse(measure);
  parse([&](Entries& e) {
    measure(e);
    const int base = least == 0 ? 0 : 1;
    for (Index& i : e.row) i -= base;
    for (Index& j : e.column) j -= base;
    e.rows = e.columns = most + 1 - base;
    take(e, base);
  });
}

// Whether the first line could be "rows columns entries". Sorted triplets start in row or column 1, and such
// a line is no header if the last entry lies beyond it. A line "rows columns 0" adds nothing as an entry.
bool could_start_with_sizes(const Records& records) {
  const std::vector<std::string_view> first = words_of(records[0]),
                                      last = words_of(records[records.size() - 1]);
  const double value = to_real(first[2]).value_or(0);
  if (value < 1 || value != std::floor(value)) return false;
  for (std::size_t k = 0; k < 2 && k < last.size(); ++k)
    if (to_whole_number(first[k]) == 1 && to_whole_number(last[k]) > 1) return false;
  return true;
}

Count parse_header(Cursor& cursor, Entries& header) {
  try {
    return parse_sizes(cursor, header);
  } catch (const BadText& error) {
    refuse(error.line(), "{}; if the file has no line of sizes, name it .datnh", error.what());
  }
}

// Read as an entry, a header would silently add to the last diagonal entry.
void check_no_header(const Records& records) {
  const std::vector<std::string_view> first = words_of(records[0]);
  if (first.size() != 3) return;
  const auto rows = to_integer(first[0]), columns = to_integer(first[1]);
  if (rows && rows == columns && *rows < records.size() && to_integer(first[2]) == records.size() - 1 &&
      could_start_with_sizes(records))
    refuse(records[0].number,
           "this could be a header or an entry; name the file .dat if it is a header, or give the value a "
           "decimal point");
}

}  // namespace

bool starts_with_triplet(const Contents& file) {
  const Records records(file, Cursor(file.view()));
  if (records.size() == 0) return false;
  const std::vector<std::string_view> first = words_of(records[0]);
  if (first.size() != 3 && first.size() != 4) return false;
  const bool could_be_dense = records.size() == length(first);  // A table of 3 x 3 or 4 x 4 values.
  return !could_be_dense && to_whole_number(first[0]) && to_whole_number(first[1]) && to_real(first[2]) &&
         !could_start_with_sizes(records);
}

void parse_triplets(const Contents& file, const Take& take) {
  Cursor cursor(file.view());
  Entries header;
  const Count promised = parse_header(cursor, header);
  const Records records(file, cursor);
  if (records.size() > promised)
    refuse(cursor.lines_passed(),
           "{} entries follow, but this line promises {}; if it is itself an entry, name the file .datnh",
           records.size(), promised);
  check_count(records, promised);
  parse_body(file, records, [&](Entries& e, int base) {
    e.rows = header.rows;
    e.columns = header.columns;
    for (Count k = 0; k < std::ssize(e.row); ++k)
      if (e.row[k] >= e.rows || e.column[k] >= e.columns)
        refuse(e.line_of(k), "entry ({}, {}) is out of the range of a {} x {} matrix counted from {}",
               e.row[k] + base, e.column[k] + base, e.rows, e.columns, base);
    take(e);
  });
}

void parse_bare_triplets(const Contents& file, const Take& take) {
  const Records records(file, Cursor(file.view()));
  if (records.size() == 0) refuse(0, "there are no entries");
  check_no_header(records);
  parse_body(file, records, [&](Entries& e, int /*base*/) { take(e); });
}

}  // namespace arborlu::detail::io
