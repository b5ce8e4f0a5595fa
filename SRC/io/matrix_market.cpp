// Matrix Market: "%%MatrixMarket matrix LAYOUT FIELD SYMMETRY", comments, the sizes, then the entries.
#include <initializer_list>

#include "io/formats.h"
#include "io/table.h"

namespace arborlu::detail::io {
namespace {

// The banner after its first word, if the text starts with one. Comments may come before it.
std::optional<Line> take_banner(Cursor& cursor) {
  while (auto line = cursor.next_filled()) {
    line->text = trimmed(line->text);
    const auto marks = line->text.find_first_not_of('%');
    if (marks == 0) break;
    if (marks == std::string_view::npos) continue;
    line->text.remove_prefix(marks);
    if (lower_case(take_word(line->text)) == "matrixmarket") return line;
  }
  return std::nullopt;
}

template <class T>
T take_keyword(Line& banner, const char* what,
               std::initializer_list<std::pair<std::string_view, T>> meanings) {
  const std::string_view word = take_word(banner.text);
  std::string known;
  for (const auto& [keyword, meaning] : meanings) {
    if (lower_case(word) == keyword) return meaning;
    known += fmt::format("{}{}", known.empty() ? "" : ", ", keyword);
  }
  refuse(banner.number, "the banner's {} is {}; expected one of: {}", what,
         word.empty() ? "missing" : excerpt(word), known);
}

}  // namespace

bool has_matrix_market_banner(std::string_view text) {
  Cursor cursor(text);
  return take_banner(cursor).has_value();
}

void parse_matrix_market(const Contents& file, const Take& take) {
  Cursor cursor(file.view());
  auto banner = take_banner(cursor);
  if (!banner) {
    const Line first = Cursor(file.view()).next_filled().value_or(Line{});
    refuse(first.number, "expected a banner like '%%MatrixMarket matrix array real general', not {}",
           excerpt(first.text));
  }
  Entries e;
  take_keyword<bool>(*banner, "object", {{"matrix", true}});
  e.full = take_keyword<bool>(*banner, "layout", {{"coordinate", false}, {"array", true}});
  const int numbers = take_keyword<int>(
      *banner, "field",
      {{"real", 1}, {"double", 1}, {"integer", 1}, {"unsigned-integer", 1}, {"complex", 2}, {"pattern", 0}});
  e.symmetry = take_keyword<Symmetry>(*banner, "symmetry",
                                      {{"general", Symmetry::general},
                                       {"symmetric", Symmetry::symmetric},
                                       {"skew-symmetric", Symmetry::skew},
                                       {"hermitian", Symmetry::hermitian}});
  if (e.full && numbers == 0) refuse(banner->number, "an array cannot be a pattern");

  const Count promised = parse_sizes(cursor, e);
  const Records records(file, cursor);
  check_count(records, promised);
  parse_table(file, records, numbers, 1, e, take);
}

}  // namespace arborlu::detail::io
