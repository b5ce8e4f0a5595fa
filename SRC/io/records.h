// The records after a header, counted before anything is allocated for them and then visited by all threads.
#pragma once

#include <functional>

#include "io/contents.h"
#include "io/text.h"

namespace arborlu::detail::io {

class Records {
 public:
  Records(const Contents& file, const Cursor& start);

  Count size() const { return size_; }
  Line operator[](Count record) const;  // This walks over the lines before it, so it is not for loops.

  // Calls visit(k, line) for the records begin .. end - 1. Of several errors, the earliest is thrown.
  void visit(Count begin, Count end, const std::function<void(Count, const Line&)>& visit) const;

 private:
  struct Piece {
    Cursor start;
    Count first_record;
  };
  void add_pieces(const Cursor& start, const std::vector<std::string_view>& texts);
  Count piece_of(Count record) const;

  std::vector<Piece> pieces_;
  Count size_ = 0, lines_;
};

}  // namespace arborlu::detail::io
