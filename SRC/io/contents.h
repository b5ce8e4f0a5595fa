// The bytes of a file as one view, of which a reader may keep only a small part in memory.
#pragma once

#include <algorithm>
#include <functional>
#include <limits>
#include <string_view>

#include "io/file.h"

namespace arborlu::detail::io {

// How much of a file is held at a time.
struct Portion {
  Count entries;
  std::size_t bytes;
};
constexpr Portion whole_file{std::numeric_limits<Count>::max(), std::numeric_limits<std::size_t>::max()};
constexpr Portion usual_piece{Count{1} << 18, std::size_t{16} << 20};  // Enough to keep 32 threads busy.

// Bytes that exceed the portion are mapped: from their own file if they have one, and otherwise from a
// temporary file that has no name.
class Contents {
 public:
  // Writes up to so many bytes and returns their number, which is 0 only at the end.
  using Read = std::function<std::size_t(char*, std::size_t)>;

  Contents(std::FILE* stream, Portion portion);  // The rest of the stream.
  Contents(const Read& read, std::size_t expected_bytes, Portion portion);

  std::string_view view() const { return view_; }
  void keep(std::string_view part) { view_ = part; }
  Portion portion() const { return portion_; }

  // Gives back the memory of all mapped bytes. The view stays valid, and reads them again when it is used.
  void release() const;

  // Calls work(begin, end) for each piece of so many entries, or once if there are none.
  template <class Work>
  void in_pieces(Count entries, Work work) const {
    Count end = 0;
    do {
      const Count begin = end;
      end += std::min(entries - begin, portion_.entries);
      work(begin, end);
      release();
    } while (end < entries);
  }

 private:
  struct Unmap {
    std::size_t size;
    void operator()(char* address) const;
  };

  void collect(const Read& read, std::size_t expected_bytes);
  void spool(const Read& read);
  void map(std::size_t size);

  Portion portion_;
  Array<char> held_;
  File file_;  // The one that is mapped.
  std::unique_ptr<char, Unmap> mapped_{nullptr, Unmap{0}};
  std::string_view view_;
};

}  // namespace arborlu::detail::io
