// The envelope of a saved solver: a header, and sections with checksums. docs/saved-format.md describes it.
#pragma once

#include <bit>
#include <cstring>
#include <functional>
#include <span>
#include <string_view>

#include "base/array.h"
#include "base/error.h"

namespace arborlu::detail::saved {

static_assert(std::endian::native == std::endian::little, "numbers are saved as they lie in memory");

[[noreturn]] void refuse_as_damaged(std::string_view cause);

inline void require(bool holds, std::string_view cause) {
  if (!holds) refuse_as_damaged(cause);
}

// A file has the lowest version that can hold it, so that earlier releases read what they can.
enum class Version : std::uint8_t { first = 1, compressed = 2, newest = compressed };

class Writer {
 public:
  using Sink = std::function<void(std::string_view)>;

  // Without a sink it only counts the bytes. With one, `total` must be that count.
  Writer(Version version, arborlu_scalar scalar, Count total, Sink sink);

  bool only_counts() const { return !sink_; }
  Count size() const { return size_; }

  // The arrays of a section must last until its end.
  void begin(std::string_view tag);
  void number(Count value);
  template <class Item>
  void array(const Item* items, Count count) {
    number(count);
    fields_.push_back({0, {reinterpret_cast<const char*>(items), count * sizeof(Item)}, false});
  }
  template <class Items>
  void array(const Items& items) {
    array(items.data(), std::ssize(items));
  }
  void end();

 private:
  struct Field {
    Count number;
    std::string_view bytes;
    bool is_number;
  };

  void put(std::string_view bytes);
  void put_checksum();

  Sink sink_;
  Count size_ = 0;
  std::uint32_t checksum_ = 0;
  std::string_view tag_;
  std::vector<Field> fields_;
};

class Reader {
 public:
  // Fills a buffer with the next bytes. It is never asked for more than `size` in all.
  using Source = std::function<void(Array<char>&)>;

  // Checks the header.
  Reader(arborlu_scalar scalar, Count size, Source source);

  Version version() const { return version_; }
  Count remaining() const { return remaining_; }

  // Reads the next section that may not be skipped, which must have this tag.
  void begin(std::string_view tag);
  void finish();  // Only sections that may be skipped are left.

  Count number(Count least, Count most);
  bool flag() { return number(0, 1) != 0; }
  template <class Item>
  Array<Item> array() {
    const Count count = number(0, INT64_MAX);
    require(count <= std::ssize(rest_) / Count{sizeof(Item)}, "an array is longer than its section");
    Array<Item> items(count);
    take(items.data(), bytes_of(items));
    return items;
  }

 private:
  bool next_section();
  void fetch(Array<char>& bytes, Count count);
  void take(void* to, Count bytes);

  Source source_;
  Version version_ = Version::first;
  Count remaining_;
  std::string tag_;
  Array<char> section_;
  std::span<const char> rest_;
};

}  // namespace arborlu::detail::saved
