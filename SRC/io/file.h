// Open files, and the check that their contents fit the memory.
#pragma once

#include <cstdio>
#include <memory>
#include <string>
#include <string_view>

#include "base/array.h"

namespace arborlu::detail::io {

// Throws an out-of-memory error if the machine has fewer bytes than this. Linux would grant such an
// allocation, and then kill the process when it is used.
void require_memory(double bytes, std::string_view what);

// The text for errno.
std::string last_error();

struct CloseFile {
  void operator()(std::FILE* stream) const { std::fclose(stream); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

File open_for_reading(const std::string& path);

}  // namespace arborlu::detail::io
