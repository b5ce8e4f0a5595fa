// Harwell-Boeing and Rutherford-Boeing: a title, line counts, type and sizes, Fortran formats, perhaps a line
// on right-hand sides; then column starts, rows and values in fixed-width fields.
#include <algorithm>
#include <cmath>

#include "io/compressed.h"
#include "io/formats.h"
#include "io/text.h"

namespace arborlu::detail::io {
namespace {

constexpr auto absent = std::string_view::npos;

// A Fortran format of one repeated field, such as (16I5) or (1P,5D16.9).
struct FieldFormat {
  Count per_line = 1, width = 0;
  Count decimals = 0;  // Implied where a field has no point.
  Count scale = 0;     // The power of ten that divides a field with no exponent.
};

// A run of lines that holds `count` numbers.
struct Section {
  FieldFormat format;
  Count first_record = 0, count = 0;

  Count end_record() const { return first_record + divide_up(count, format.per_line); }
  Count record_of(Count item) const { return first_record + item / format.per_line; }
};

struct Header {
  Line type, formats;
};

// The formats are on the fourth line, or on the third that is filled where the title is blank.
std::optional<Header> take_header(Cursor& cursor) {
  Line previous;
  for (int filled = 1; filled <= 4; ++filled) {
    const auto line = cursor.next_filled();
    if (!line) break;
    if (filled >= 3 && trimmed(line->text).starts_with('(')) return Header{previous, *line};
    previous = *line;
  }
  return std::nullopt;
}

bool take_one_of(std::string_view& text, std::string_view letters) {
  if (text.empty() || letters.find(text[0]) == absent) return false;
  text.remove_prefix(1);
  return true;
}

Count take_number(std::string_view& text, Count otherwise) {
  constexpr std::size_t most_digits = 6;
  const std::string_view digits =
      text.substr(0, std::min(text.find_first_not_of("-0123456789"), most_digits));
  text.remove_prefix(digits.size());
  return to_integer(digits).value_or(otherwise);
}

FieldFormat take_format(Line& line, const char* what) {
  const auto open = line.text.find('('), close = line.text.find(')');
  if (close == absent || open > close) refuse(line.number, "the format of the {} is missing", what);
  const std::string_view given = line.text.substr(open, close + 1 - open);
  line.text.remove_prefix(std::min(line.text.find_first_not_of(')', close), line.text.size()));
  std::string packed = lower_case(given);
  std::erase_if(packed, [](char c) { return is_blank(c) || c == ','; });

  std::string_view text = std::string_view(packed).substr(1);
  FieldFormat format;
  format.per_line = take_number(text, 1);
  if (take_one_of(text, "p")) {
    format.scale = format.per_line;
    format.per_line = take_number(text, 1);
  }
  take_one_of(text, "(");
  const bool integer = take_one_of(text, "i"), real = !integer && take_one_of(text, "edfg");
  if (real) take_one_of(text, "sn");
  format.width = take_number(text, 0);
  const Count decimals = take_one_of(text, ".") ? take_number(text, 0) : 0;
  if (real) format.decimals = decimals;
  if (take_one_of(text, "e")) take_number(text, 0);
  if ((!integer && !real) || text != ")" || format.per_line < 1 || format.width < 1 || decimals < 0)
    refuse(line.number, "the format of the {} is {}, not one repeated field like (16I5) or (1P,4E20.12)",
           what, excerpt(given));
  return format;
}

// Sets e's shape, symmetry and width, and returns the number of entries.
Index parse_type(Line line, Entries& e, bool& has_values) {
  const std::string_view given = take_word(line.text);
  const std::string type = lower_case(given);
  const auto is = [&](int place, std::string_view letters) { return letters.find(type[place]) != absent; };
  if (type.size() != 3 || !is(0, "rcipq") || !is(1, "urshz") || !is(2, "ae"))
    refuse(line.number, "{} is not a matrix type such as RUA, RSA or CUA", excerpt(given));
  if (is(0, "q")) refuse(line.number, "type {} keeps its values in another file", excerpt(given));
  if (is(2, "e"))
    refuse(line.number, "type {} is elemental; only assembled matrices are read", excerpt(given));
  has_values = !is(0, "p");
  e.width = is(0, "c") ? 2 : 1;
  if (is(1, "s")) e.symmetry = Symmetry::symmetric;
  if (is(1, "h")) e.symmetry = Symmetry::hermitian;
  if (is(1, "z")) e.symmetry = Symmetry::skew;
  e.rows = to_size(line, take_word(line.text), "the number of rows");
  e.columns = to_size(line, take_word(line.text), "the number of columns");
  return to_size(line, take_word(line.text), "the number of entries");
}

void skip_right_hand_side_line(Cursor& cursor) {
  Cursor ahead = cursor;
  const auto line = ahead.next_filled();
  if (line && !is_digit(trimmed(line->text)[0])) cursor = ahead;
}

std::optional<double> to_value(std::string_view field, const FieldFormat& format) {
  const auto value = to_real(field);
  if (!value) return value;
  const bool has_exponent = format.scale == 0 || field.find_first_of("eEdD+-", 1) != absent;
  const Count shift = (field.find('.') == absent ? format.decimals : 0) + (has_exponent ? 0 : format.scale);
  if (shift == 0) return value;
  const double scaled = *value / std::pow(10.0, static_cast<double>(shift));
  return std::isfinite(scaled) ? std::optional(scaled) : std::nullopt;
}

// Reads one line of a section into `items`. Many writers ignore the widths that they declare, so a line with
// just the right number of words is read by words. Fields that run together are read by columns.
template <class T, class Convert>
void parse_line(const Section& section, Count record, const Line& line, const char* what, Array<T>& items,
                Convert convert) {
  const Count first = (record - section.first_record) * section.format.per_line;
  const Count count = std::min(section.format.per_line, section.count - first);
  std::string_view words = line.text;
  Count done = 0;
  for (; done < count; ++done) {
    const std::optional<T> item = convert(take_word(words));
    if (!item) break;
    items[first + done] = *item;
  }
  if (done == count && take_word(words).empty()) return;

  for (Count k = 0; k < count; ++k) {
    const std::size_t begin = std::min<std::size_t>(k * section.format.width, line.text.size());
    const std::string_view field = trimmed(line.text.substr(begin, section.format.width));
    const std::optional<T> item = convert(field);
    if (!item) refuse_number(line.number, field, fmt::format("the {} in field {}", what, k + 1));
    items[first + k] = *item;
  }
}

std::optional<Index> to_index(std::string_view field) {
  const auto value = to_integer(field);
  if (!value || *value != static_cast<Index>(*value)) return std::nullopt;
  return static_cast<Index>(*value);
}

// Fields are flush right, so a last line with no newline that stops inside one was cut. Writers that ignore
// their widths are given the benefit of the doubt: their line before does not end on a field either.
void check_last_line(std::string_view text, const Records& records, const Section& last) {
  const Count record = last.end_record() - 1;
  if (record <= last.first_record) return;
  const auto ends_on_a_field = [&](std::string_view line) {
    return (line.find_last_not_of(" \r") + 1) % last.format.width == 0;
  };
  const Line line = records[record];
  if (line.text.end() == text.end() && !is_blank(text.back()) && !ends_on_a_field(line.text) &&
      ends_on_a_field(records[record - 1].text) && line.text.find('\t') == absent)
    refuse(line.number, "the file ends inside a field; it may be truncated");
}

}  // namespace

bool has_boeing_header(std::string_view text) {
  Cursor cursor(text);
  return take_header(cursor).has_value();
}

Entries parse_boeing(std::string_view text) {
  Cursor cursor(text);
  auto header = take_header(cursor);
  if (!header)
    refuse(cursor.lines_passed(),
           "expected the fourth line of a Harwell-Boeing header, with Fortran formats");
  Entries e;
  bool has_values = false;
  const Count count = parse_type(header->type, e, has_values);
  const Section pointers{take_format(header->formats, "column starts"), 0, e.columns + 1};
  const Section rows{take_format(header->formats, "row indices"), pointers.end_record(), count};
  const Section values{has_values ? take_format(header->formats, "values") : FieldFormat{}, rows.end_record(),
                       has_values ? count * e.width : 0};
  skip_right_hand_side_line(cursor);

  const Records records(cursor);
  if (records.size() < values.end_record() ||
      pointers.count + rows.count + values.count > static_cast<Count>(cursor.rest().size()))
    refuse(records.size() > 0 ? records[records.size() - 1].number : cursor.lines_passed(),
           "the file ends before the {} columns and {} entries that its header promises; it may be truncated",
           e.columns, count);
  check_last_line(text, records, has_values ? values : rows);

  Array<Index> starts(pointers.count);
  e.row.resize(count);
  e.values.assign(count * e.width, 1.0);
  records.visit(values.end_record(), [&](Count record, const Line& line) {
    if (record < rows.first_record)
      parse_line(pointers, record, line, "column start", starts, to_index);
    else if (record < values.first_record)
      parse_line(rows, record, line, "row index", e.row, to_index);
    else
      parse_line(values, record, line, "value", e.values,
                 [&](std::string_view field) { return to_value(field, values.format); });
  });

  const auto line_of_start = [&](Count j) { return records[pointers.record_of(j)].number; };
  expand_starts(starts, 1, line_of_start, e);
  e.line_of = [records, rows](Count entry) { return records[rows.record_of(entry)].number; };
  for (Count k = 0; k < count; ++k) {
    if (e.row[k] < 1 || e.row[k] > e.rows)
      refuse(e.line_of(k), "the row index is {}, out of the range 1 to {}", e.row[k], e.rows);
    --e.row[k];
  }
  if (has_values)
    e.line_of = [records, values, width = e.width](Count entry) {
      return records[values.record_of(entry * width)].number;
    };
  return e;
}

}  // namespace arborlu::detail::io
