// Lines, words and numbers of a text file, whatever the locale, and the error that names a line.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/index.h"

namespace arborlu::detail::io {

// An error in the input, to which the caller adds the file's name. Line 0 stands for the whole file.
class BadText : public Error {
 public:
  BadText(Count line, const std::string& cause) : Error(ARBORLU_INVALID_INPUT, cause), line_(line) {}
  Count line() const { return line_; }

 private:
  Count line_;
};

template <class... Args>
[[noreturn]] void refuse(Count line, fmt::format_string<Args...> format, Args&&... args) {
  throw BadText(line, fmt::format(format, std::forward<Args>(args)...));
}

// The text with all but printable ASCII escaped.
std::string printable(std::string_view text);

// The start of a piece of the file, printable and in quotes.
std::string excerpt(std::string_view text);

std::string lower_case(std::string_view text);

constexpr bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\r'; }
constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }

std::string_view trimmed(std::string_view text);

// Removes the first word from `text` and returns it; empty if there is none.
inline std::string_view take_word(std::string_view& text) {
  std::size_t begin = 0;
  while (begin < text.size() && is_blank(text[begin])) ++begin;
  std::size_t end = begin;
  while (end < text.size() && !is_blank(text[end])) ++end;
  const std::string_view word(text.data() + begin, end - begin);
  text.remove_prefix(end);
  return word;
}

std::optional<Count> to_integer(std::string_view word);

// An integer, or one that was saved from a floating-point array as 2.0 or 2.0000e+00. The spelling 2.000 is
// refused, since it could mean 2000.
std::optional<Count> to_whole_number(std::string_view word);

// A finite double, in C's spelling or Fortran's (1.0D+00, 1.0+100).
std::optional<double> to_real(std::string_view word);

// Says why to_integer or to_real rejected the word that should have been `what`.
[[noreturn]] void refuse_number(Count line, std::string_view word, std::string_view what);

struct Line {
  std::string_view text;  // Without its newline.
  Count number = 0;       // From 1.
};

// The first few words of a line, up to a comment. No line of sizes or entry has more.
std::vector<std::string_view> words_of(Line line);

// A size in a header, or its number of entries, within the library's limit.
Index to_size(const Line& line, std::string_view word, const char* what);
Count to_entries(const Line& line, std::string_view word);

// Walks over the lines of a text.
class Cursor {
 public:
  explicit Cursor(std::string_view text) : rest_(text) {}

  // A cursor like this one for a later piece of the same text.
  Cursor moved_to(std::string_view piece, Count lines_before) const;

  // A cursor like this one that does not skip blank lines.
  Cursor keeping_blank_lines() const;

  std::optional<Line> next_filled();  // Skips blank lines.
  std::optional<Line> next_record();  // Skips comments too, which start with % or #.

  std::string_view rest() const { return rest_; }
  Count lines_passed() const { return passed_; }

 private:
  std::string_view rest_;
  Count passed_ = 0;
  bool keeps_blank_lines_ = false;
};

}  // namespace arborlu::detail::io
