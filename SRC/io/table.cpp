#include "io/table.h"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace arborlu::detail::io {
namespace {

// Takes the next word if it is a number in C's plain spelling. Nearly all are, and need only this one pass.
template <class T>
bool take_plain(std::string_view& text, T& number) {
  const char *begin = text.data(), *end = begin + text.size();
  while (begin != end && is_blank(*begin)) ++begin;
  const auto [stop, error] = std::from_chars(begin, end, number);
  if (error != std::errc() || (stop != end && !is_blank(*stop)) || !std::isfinite(number)) return false;
  text.remove_prefix(stop - text.data());
  return true;
}

Count take_unusual_index(Line& line, const char* what) {
  const std::string_view word = take_word(line.text);
  const auto index = to_whole_number(word);
  if (!index) refuse_number(line.number, word, what);
  return *index;
}

Index take_index(Line& line, int base, Index size, const char* what) {
  Count index = 0;
  if (!take_plain(line.text, index)) index = take_unusual_index(line, what);
  if (index < base || index - base >= size)
    refuse(line.number, "{} is {}, out of the range {} to {}", what, index, base, size + base - 1);
  return static_cast<Index>(index - base);
}

double take_real(Line& line, const char* what) {
  if (double plain = 0; take_plain(line.text, plain)) return plain;
  const std::string_view word = take_word(line.text);
  const auto value = to_real(word);
  if (!value) refuse_number(line.number, word, what);
  return *value;
}

void check_end(Line line, const char* what) {
  const std::string_view word = take_word(line.text);
  if (!word.empty() && word[0] != '%' && word[0] != '#')
    refuse(line.number, "there is more on the line than {}: {}", what, excerpt(word));
}

}  // namespace

Count parse_sizes(Cursor& cursor, Entries& e) {
  auto line = cursor.next_record();
  if (!line) refuse(cursor.lines_passed(), "the file ends before the line with the sizes");
  e.rows = to_size(*line, take_word(line->text), "the number of rows");
  e.columns = to_size(*line, take_word(line->text), "the number of columns");
  const Count entries = e.full ? Count{e.rows} * e.columns : to_entries(*line, take_word(line->text));
  check_end(*line, "the sizes");
  if (e.symmetry == Symmetry::general) return entries;
  if (e.rows != e.columns)
    refuse(line->number, "the header claims a symmetry, but {} x {} is not square", e.rows, e.columns);
  return e.full ? (entries + (e.symmetry == Symmetry::skew ? -e.rows : e.rows)) / 2 : entries;
}

void check_count(const Records& records, Count promised) {
  if (records.size() < promised)
    refuse(
        records.size() > 0 ? records[records.size() - 1].number : 0,
        "the file ends after {} of the {} entries that its header promises, one a line; it may be truncated",
        records.size(), promised);
  if (records.size() > promised)
    refuse(records[promised].number, "the file goes on after the {} entries that its header promises: {}",
           promised, excerpt(trimmed(records[promised].text)));
}

void parse_table(const Contents& file, const Records& records, int numbers, int base, const Entries& header,
                 const Take& take) {
  if (!header.full) narrow_entries(records.size(), "the number of entries");
  file.in_pieces(records.size(), [&](Count begin, Count end) {
    Entries e = header;
    e.total = records.size();
    e.width = std::max(numbers, 1);
    e.values.resize((end - begin) * e.width);
    e.row.resize(e.full ? 0 : end - begin);
    e.column.resize(e.row.size());
    records.visit(begin, end, [&](Count record, Line line) {
      const Count k = record - begin;
      if (!e.full) {
        e.row[k] = take_index(line, base, e.rows, "the row index");
        e.column[k] = take_index(line, base, e.columns, "the column index");
      }
      e.values[k * e.width] = numbers == 0 ? 1 : take_real(line, "the value");
      if (numbers == 2) e.values[2 * k + 1] = take_real(line, "the imaginary part");
      check_end(line, numbers == 0 ? "a pattern entry" : numbers == 1 ? "a real entry" : "a complex entry");
    });
    e.line_of = [&](Count k) { return records[begin + k].number; };
    take(e);
  });
}

}  // namespace arborlu::detail::io
