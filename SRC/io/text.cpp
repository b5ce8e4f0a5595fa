#include "io/text.h"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace arborlu::detail::io {
namespace {

std::string_view without_plus(std::string_view word) {
  if (word.size() > 1 && word[0] == '+' && word[1] != '-') word.remove_prefix(1);
  return word;
}

template <class T>
std::optional<T> convert(std::string_view word) {
  T value{};
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
  if (error != std::errc() || end != word.data() + word.size()) return std::nullopt;
  return value;
}

// Fortran may mark an exponent with D, or with its sign alone, and may write a blank for a plus.
std::string c_spelling(std::string_view word) {
  std::string text = lower_case(word);
  std::replace(text.begin(), text.end(), 'd', 'e');
  if (const auto blank = text.find("e "); blank != std::string::npos) text[blank + 1] = '+';
  const auto sign = text.find_first_of("+-", 1);
  if (sign != std::string::npos && text.find('e') == std::string::npos && text.find('.') < sign)
    text.insert(sign, 1, 'e');
  return text;
}

// Any real, finite or not. A number out of double's range is read as a long double, so that an underflow
// rounds to zero and an overflow becomes infinite.
std::optional<double> to_any_real(std::string_view word) {
  word = without_plus(word);
  if (const auto value = convert<double>(word)) return value;
  const std::string text = c_spelling(word);
  if (const auto value = convert<double>(text)) return value;
  if (const auto value = convert<long double>(text)) return static_cast<double>(*value);
  return std::nullopt;
}

template <class Narrow>
auto to_limited(const Line& line, std::string_view word, const char* what, Narrow narrow_it) {
  const auto size = to_whole_number(word);
  if (!size) refuse_number(line.number, word, what);
  try {
    return narrow_it(*size, what);
  } catch (const Error& error) {
    throw BadText(line.number, error.what());
  }
}

}  // namespace

std::string printable(std::string_view text) {
  std::string shown;
  for (const char c : text)
    shown +=
        c >= ' ' && c <= '~' ? std::string(1, c) : fmt::format("\\x{:02x}", static_cast<unsigned char>(c));
  return shown;
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 40;
  return fmt::format("'{}{}'", printable(text.substr(0, longest)), text.size() > longest ? "..." : "");
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower)
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  return lower;
}

std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

std::optional<Count> to_integer(std::string_view word) { return convert<Count>(without_plus(word)); }

std::optional<double> to_real(std::string_view word) {
  const auto value = to_any_real(word);
  return value && std::isfinite(*value) ? value : std::nullopt;
}

std::optional<Count> to_whole_number(std::string_view word) {
  constexpr double largest_exact = 0x1p53;
  if (!word.ends_with(".0") && word.find_first_of("eE") == std::string_view::npos) return to_integer(word);
  const auto value = to_real(word);
  if (!value || *value != std::floor(*value) || std::fabs(*value) > largest_exact) return std::nullopt;
  return static_cast<Count>(*value);
}

void refuse_number(Count line, std::string_view word, std::string_view what) {
  if (word.empty()) refuse(line, "{} is missing", what);
  if (word.find(',') != std::string_view::npos)
    refuse(line, "{} has a comma, in {}; write a decimal point, and separate numbers with blanks", what,
           excerpt(word));
  const auto value = to_any_real(word);
  if (!value) refuse(line, "{} is {}, which is not a number", what, excerpt(word));
  if (std::isnan(*value)) refuse(line, "{} is NaN", what);
  if (std::isinf(*value))
    refuse(line, "{} is {}, which is infinite in double precision", what, excerpt(word));
  refuse(line, "{} is {}, which is not an integer in range", what, excerpt(word));
}

std::vector<std::string_view> words_of(Line line) {
  constexpr std::size_t most_words = 5;
  line.text = trimmed(line.text.substr(0, line.text.find_first_of("%#")));
  std::vector<std::string_view> words;
  while (!line.text.empty() && words.size() < most_words) words.push_back(take_word(line.text));
  return words;
}

Index to_size(const Line& line, std::string_view word, const char* what) {
  return to_limited(line, word, what, narrow);
}

Count to_entries(const Line& line, std::string_view word) {
  return to_limited(line, word, "the number of entries", narrow_entries);
}

Cursor Cursor::moved_to(std::string_view piece, Count lines_before) const {
  Cursor moved = *this;
  moved.rest_ = piece;
  moved.passed_ = lines_before;
  return moved;
}

Cursor Cursor::keeping_blank_lines() const {
  Cursor keeping = *this;
  keeping.keeps_blank_lines_ = true;
  return keeping;
}

std::optional<Line> Cursor::next_filled() {
  while (!rest_.empty()) {
    const std::string_view text = rest_.substr(0, rest_.find('\n'));
    rest_.remove_prefix(std::min(text.size() + 1, rest_.size()));
    ++passed_;
    if (keeps_blank_lines_ || !trimmed(text).empty()) return Line{text, passed_};
  }
  return std::nullopt;
}

std::optional<Line> Cursor::next_record() {
  while (const auto line = next_filled()) {
    const std::string_view text = trimmed(line->text);
    if (!text.starts_with('%') && !text.starts_with('#')) return line;
  }
  return std::nullopt;
}

}  // namespace arborlu::detail::io
