// Decompressors, and the loop that drains one and stops a decompression bomb.
#pragma once

#include <string_view>

#include "io/contents.h"

namespace arborlu::detail::io {

class Decompressor {
 public:
  virtual ~Decompressor() = default;

  // Writes up to `size` bytes and returns their number, which is 0 only at the end of the data.
  virtual std::size_t read(char* to, std::size_t size) = 0;

  // The share of the compressed bytes that has been used, from 0 to 1.
  virtual double share_read() const = 0;
};

// All that is left of the data, which comes from `packed`. The limit on its growth refers to `file_bytes`,
// the size of the outermost file, so that one compressed file inside another does not multiply the limit.
Contents drain(Decompressor& from, const Contents& packed, std::size_t file_bytes);

// libarchive reads gzip too, but ignores its checksum, and would pass a damaged digit as part of the matrix.
Contents gunzip(const Contents& packed, std::size_t file_bytes);

}  // namespace arborlu::detail::io
