// Whole files in, and files that are replaced in one step out.
#pragma once

#include <cstdio>
#include <memory>
#include <string>
#include <string_view>

#include "base/array.h"

struct gzFile_s;

namespace arborlu::detail::io {

// Throws an out-of-memory error if the machine has fewer bytes. A larger allocation could seem to succeed.
void require_memory(double bytes, std::string_view what);

struct CloseFile {
  void operator()(std::FILE* stream) const { std::fclose(stream); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

File open_for_reading(const std::string& path);

// The rest of a stream, decompressed if it is gzipped.
Array<char> read_all(std::FILE* stream);

// Writes beside `path`, and takes its place at commit(). A device or a pipe is written directly.
class Replacement {
 public:
  explicit Replacement(const std::string& path);
  void write(std::string_view bytes);
  void commit();

 private:
  struct Draft {
    std::string path;  // Empty if there is nothing to remove.
    Draft() = default;
    Draft(const Draft&) = delete;
    Draft& operator=(const Draft&) = delete;
    ~Draft();
  };
  struct CloseCompressor {
    void operator()(gzFile_s* compressor) const;
  };

  void open_draft();
  void attach(int original);
  void check(bool succeeded) const;

  std::string name_, target_;
  Draft draft_;
  File file_;
  std::unique_ptr<gzFile_s, CloseCompressor> compressor_;
};

}  // namespace arborlu::detail::io
