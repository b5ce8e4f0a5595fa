#include "io/records.h"

#include <algorithm>

#include "base/parallel.h"

namespace arborlu::detail::io {
namespace {

constexpr std::size_t piece_bytes = std::size_t{256} << 10;  // About a millisecond of parsing.

}  // namespace

Records::Records(const Contents& file, const Cursor& start) : lines_(start.lines_passed()) {
  for (std::string_view rest = start.rest(); !rest.empty(); file.release()) {
    std::vector<std::string_view> texts;
    while (!rest.empty() && texts.size() <= file.portion().bytes / piece_bytes) {
      texts.push_back(rest.substr(0, std::min(rest.find('\n', piece_bytes), rest.size()) + 1));
      rest.remove_prefix(texts.back().size());
    }
    add_pieces(start, texts);
  }
}

void Records::add_pieces(const Cursor& start, const std::vector<std::string_view>& texts) {
  std::vector<Count> records(texts.size()), lines(texts.size());
  parallel_for(length(texts), 1, [&](Index p) {
    Cursor cursor = start.moved_to(texts[p], 0);
    Count count = 0;
    while (cursor.next_record()) ++count;
    records[p] = count;
    lines[p] = cursor.lines_passed();
  });
  for (Index p = 0; p < length(texts); ++p) {
    pieces_.push_back({start.moved_to(texts[p], lines_), size_});
    size_ += records[p];
    lines_ += lines[p];
  }
}

Count Records::piece_of(Count record) const {
  return std::ranges::upper_bound(pieces_, record, {}, &Piece::first_record) - pieces_.begin() - 1;
}

Line Records::operator[](Count record) const {
  const Piece& piece = pieces_[piece_of(record)];
  Cursor cursor = piece.start;
  for (Count k = piece.first_record; k < record; ++k) cursor.next_record();
  return cursor.next_record().value();
}

void Records::visit(Count begin, Count end, const std::function<void(Count, const Line&)>& visit) const {
  if (begin == end) return;
  const Count first = piece_of(begin);
  std::vector<FirstException> outcomes(piece_of(end - 1) + 1 - first);
  parallel_for(length(outcomes), 1, [&](Index p) {
    outcomes[p].guard([&] {
      for (auto [cursor, k] = pieces_[first + p]; k < end; ++k) {
        const auto line = cursor.next_record();
        if (!line) break;
        if (k >= begin) visit(k, *line);
      }
    });
  });
  for (const FirstException& outcome : outcomes) outcome.rethrow();
}

}  // namespace arborlu::detail::io
