// SuperLU_DIST's triplets: "i j value" or "i j re im" lines, counted from 0 if any index is 0.
#include <algorithm>
#include <limits>

#include "io/formats.h"
#include "io/table.h"

namespace arborlu::detail::io {
namespace {

constexpr Index any_index = std::numeric_limits<Index>::max() - 1;

// The first entry says whether the file is real or complex.
int numbers_in_value(const Records& records) {
  if (records.size() == 0) return 1;
  std::string_view text = records[0].text;
  text = text.substr(0, text.find_first_of("%#"));
  for (int word = 0; word < 3; ++word) take_word(text);
  return take_word(text).empty() ? 1 : 2;
}

// Reads entries with indices from 0, and the least square shape that holds them. Sets the file's base.
Entries parse_body(const Records& records, int& base) {
  Entries e;
  e.rows = e.columns = any_index;
  parse_table(records, numbers_in_value(records), 0, e);
  Index least = any_index, most = 0;
  for (Index k = 0; k < length(e.row); ++k) {
    least = std::min({least, e.row[k], e.column[k]});
    most = std::max({most, e.row[k], e.column[k]});
  }
  base = least == 0 ? 0 : 1;
  for (Index& i : e.row) i -= base;
  for (Index& j : e.column) j -= base;
  e.rows = e.columns = most + 1 - base;
  return e;
}

// Read as an entry, a header would silently add to the last diagonal entry.
void check_no_header(const Records& records) {
  Line first = records[0];
  const auto rows = to_integer(take_word(first.text)), columns = to_integer(take_word(first.text));
  if (rows && rows == columns && *rows < records.size() &&
      to_integer(trimmed(first.text)) == records.size() - 1)
    refuse(first.number,
           "this could be a header or an entry; name the file .dat if it is a header, or give the value a "
           "decimal point");
}

}  // namespace

Entries parse_triplets(std::string_view text) {
  Cursor cursor(text);
  Entries header;
  const Count promised = parse_sizes(cursor, header);
  const Records records(cursor);
  check_count(records, promised);
  int base = 0;
  Entries e = parse_body(records, base);
  e.rows = header.rows;
  e.columns = header.columns;
  for (Index k = 0; k < length(e.row); ++k)
    if (e.row[k] >= e.rows || e.column[k] >= e.columns)
      refuse(e.line_of(k), "entry ({}, {}) is out of the range of a {} x {} matrix counted from {}",
             e.row[k] + base, e.column[k] + base, e.rows, e.columns, base);
  return e;
}

Entries parse_bare_triplets(std::string_view text) {
  const Records records{Cursor(text)};
  if (records.size() == 0) refuse(0, "there are no entries");
  check_no_header(records);
  int base = 0;
  return parse_body(records, base);
}

}  // namespace arborlu::detail::io
