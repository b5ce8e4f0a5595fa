// Harwell-Boeing and Rutherford-Boeing: a title, line counts, type and sizes, Fortran formats, perhaps a line
// on right-hand sides; then column starts, rows and values in fixed-width fields.
#include <algorithm>

#include "io/compressed.h"
#include "io/formats.h"
#include "io/fortran_format.h"
#include "io/records.h"

namespace arborlu::detail::io {
namespace {

constexpr auto absent = std::string_view::npos;

// A run of lines that holds `count` numbers.
struct Section {
  FortranFormat format;
  Count first_record = 0, count = 0;

  const std::vector<Field>& fields(Count record) const {
    return record == first_record ? format.first_line : format.later_lines;
  }
  Count first_item(Count record) const {
    if (record == first_record) return 0;
    return length(format.first_line) + (record - first_record - 1) * length(format.later_lines);
  }
  Count record_of(Count item) const {
    const Count later = item - length(format.first_line);
    return first_record + (later < 0 ? 0 : 1 + later / length(format.later_lines));
  }
  Count end_record() const { return count == 0 ? first_record : record_of(count - 1) + 1; }
};

struct Header {
  Line counts, type, formats;

  // The second line counts all the lines of numbers, then those of column starts, of rows and of values.
  std::optional<Count> line_count(int position) const {
    const std::vector<std::string_view> words = words_of(counts);
    return position < length(words) ? to_integer(words[position]) : std::nullopt;
  }
  std::optional<Count> all_lines() const { return line_count(0); }
  std::optional<Count> value_lines() const { return line_count(3); }
};

// The formats are on the fourth line, which is the third that is not blank if the title is blank.
std::optional<Header> take_header(Cursor& cursor) {
  const auto is_bracketed = [](const Line& line) { return trimmed(line.text).starts_with('('); };
  Header header;
  for (int filled = 1; filled <= 4; ++filled) {
    const auto line = cursor.next_filled();
    if (!line) break;
    header = {header.type, header.formats, *line};
    if (filled >= 3 && is_bracketed(header.formats) && !is_bracketed(header.type)) return header;
  }
  return std::nullopt;
}

// Sets e's shape, symmetry and width, and returns the number of entries.
Count parse_type(Line line, Entries& e, bool& has_values) {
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
  return to_entries(line, take_word(line.text));
}

void skip_right_hand_side_line(Cursor& cursor) {
  Cursor ahead = cursor;
  const auto line = ahead.next_filled();
  if (line && !is_digit(trimmed(line->text)[0])) cursor = ahead;
}

std::optional<Count> to_start(std::string_view text, const Field& /*field*/) { return to_integer(text); }

std::optional<Index> to_index(std::string_view text, const Field& /*field*/) {
  const auto value = to_integer(text);
  if (!value || *value != static_cast<Index>(*value)) return std::nullopt;
  return static_cast<Index>(*value);
}

// Fortran writes numbers flush right, so a line that keeps to its format ends where a field does.
bool ends_on_a_field(std::string_view line, const std::vector<Field>& fields) {
  const auto end = static_cast<Count>(line.find_last_not_of(" \r") + 1);
  return end == 0 ||
         std::any_of(fields.begin(), fields.end(), [&](const Field& f) { return f.end() == end; });
}

// Reads one line of a section into `items`. Many writers ignore the widths that they declare, so a line with
// just the right number of words is read by words. Any other line is read by columns, as Fortran does.
template <class T, class Convert>
void parse_line(const Section& section, Count record, const Line& line, const char* what, bool blank_is_zero,
                T* items, Convert convert) {
  const std::vector<Field>& fields = section.fields(record);
  const Count count = std::min<Count>(length(fields), section.count - section.first_item(record));
  std::string_view words = line.text;
  Count done = 0;
  for (; done < count && !fields[done].blanks_are_zeros; ++done) {
    const std::optional<T> item = convert(take_word(words), fields[done]);
    if (!item) break;
    items[done] = *item;
  }
  if (done == count && take_word(words).empty()) return;

  blank_is_zero = blank_is_zero && line.text.find('\t') == absent && ends_on_a_field(line.text, fields);
  std::string rewritten;
  for (Count k = 0; k < count; ++k) {
    const std::string_view text = field_text(line.text, fields[k], rewritten);
    const std::optional<T> item = text.empty() && blank_is_zero ? T{0} : convert(text, fields[k]);
    if (!item) refuse_number(line.number, text, fmt::format("the {} in field {}", what, k + 1));
    items[k] = *item;
  }
}

// The numbers begin .. end - 1 of a section. blank_is_zero(line) says whether a line may have blank fields.
template <class T, class Convert, class Blank>
Array<T> parse_items(const Records& records, const Section& section, Count begin, Count end, const char* what,
                     Convert convert, Blank blank_is_zero) {
  if (begin == end) return {};
  const Count first = section.record_of(begin), last = section.record_of(end - 1);
  const Count offset = section.first_item(first);
  Array<T> items(section.first_item(last + 1) - offset);
  records.visit(first, last + 1, [&](Count record, const Line& line) {
    parse_line(section, record, line, what, blank_is_zero(line), &items[section.first_item(record) - offset],
               convert);
  });
  items.resize(end - offset);
  items.erase(items.begin(), items.begin() + (begin - offset));
  return items;
}

bool never(const Line& /*line*/) { return false; }

Array<Count> parse_starts(const Contents& file, const Records& records, const Section& pointers) {
  Array<Count> starts;
  starts.reserve(pointers.count);
  file.in_pieces(pointers.count, [&](Count begin, Count end) {
    const auto piece = parse_items<Count>(records, pointers, begin, end, "column start", to_start, never);
    starts.insert(starts.end(), piece.begin(), piece.end());
  });
  return starts;
}

// Blank lines are skipped, unless the header's count of lines includes them: then they hold blank values. An
// empty last line never does, since it could as well stand where a line was lost.
Records find_records(const Contents& file, const Cursor& cursor, const Header& header) {
  Records filled(file, cursor);
  const std::optional<Count> promised = header.all_lines();
  if (!promised || filled.size() >= *promised || cursor.rest().ends_with("\n\n") ||
      cursor.rest().ends_with("\n\r\n"))
    return filled;
  Records all(file, cursor.keeping_blank_lines());
  return all.size() == *promised ? all : filled;
}

// A last line with no newline was cut if it stops inside a field. That tells nothing of a writer that ignores
// its widths, which is known by the line before.
void check_last_line(std::string_view text, const Records& records, const Section& last) {
  const Count record = last.end_record() - 1;
  if (record <= last.first_record) return;
  const Line line = records[record];
  if (line.text.end() == text.end() && !is_blank(text.back()) &&
      !ends_on_a_field(line.text, last.fields(record)) &&
      ends_on_a_field(records[record - 1].text, last.fields(record - 1)) && line.text.find('\t') == absent)
    refuse(line.number, "the file ends inside a field; it may be truncated");
}

}  // namespace

bool has_boeing_header(std::string_view text) {
  Cursor cursor(text);
  return take_header(cursor).has_value();
}

void parse_boeing(const Contents& file, const Take& take) {
  const std::string_view text = file.view();
  Cursor cursor(text);
  auto header = take_header(cursor);
  if (!header)
    refuse(cursor.lines_passed(),
           "expected the fourth line of a Harwell-Boeing header, with Fortran formats");
  Entries shape;
  bool has_values = false;
  const Count count = shape.total = parse_type(header->type, shape, has_values);
  const Section pointers{take_format(header->formats, "column starts"), 0, shape.columns + 1};
  const Section rows{take_format(header->formats, "row indices"), pointers.end_record(), count};
  const Section values{has_values ? take_format(header->formats, "values") : FortranFormat{},
                       rows.end_record(), has_values ? count * shape.width : 0};
  skip_right_hand_side_line(cursor);

  const Records records = find_records(file, cursor, *header);
  if (records.size() < values.end_record() ||
      pointers.count + rows.count + values.count > static_cast<Count>(cursor.rest().size()))
    refuse(records.size() > 0 ? records[records.size() - 1].number : cursor.lines_passed(),
           "the file ends before the {} columns and {} entries that its header promises; it may be truncated",
           shape.columns, count);
  check_last_line(text, records, has_values ? values : rows);

  // Fortran reads a blank field as zero. But fields also look blank where a writer put fewer on each line
  // than it declared, which its count of lines shows, and where the file was cut inside its last line.
  const bool keeps_format = header->value_lines() == values.end_record() - values.first_record;
  const auto blank_is_zero = [&](const Line& line) { return keeps_format && line.text.end() != text.end(); };
  const Array<Count> starts = parse_starts(file, records, pointers);
  file.in_pieces(count, [&](Count begin, Count end) {
    Entries e = shape;
    e.row = parse_items<Index>(records, rows, begin, end, "row index", to_index, never);
    e.values = has_values ? parse_items<double>(records, values, begin * e.width, end * e.width, "value",
                                                field_value, blank_is_zero)
                          : Array<double>(end - begin, 1.0);
    // A number that cannot be read often explains starts that do not add up, so it is reported first.
    if (begin == 0)
      check_starts(starts, 1, count, [&](Count j) { return records[pointers.record_of(j)].number; });
    expand_starts(starts, begin, e);
    e.line_of = [&](Count k) { return records[rows.record_of(begin + k)].number; };
    for (Count k = 0; k < end - begin; ++k) {
      if (e.row[k] < 1 || e.row[k] > e.rows)
        refuse(e.line_of(k), "the row index is {}, out of the range 1 to {}", e.row[k], e.rows);
      --e.row[k];
    }
    if (has_values)
      e.line_of = [&](Count k) { return records[values.record_of((begin + k) * shape.width)].number; };
    take(e);
  });
}

}  // namespace arborlu::detail::io
