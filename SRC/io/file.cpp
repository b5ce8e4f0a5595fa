#include "io/file.h"

#include <cerrno>
#include <system_error>

#include "base/host_memory.h"
#include "io/text.h"

namespace arborlu::detail::io {

void require_memory(double bytes, std::string_view what) {
  constexpr double gigabyte = 1e9;
  const double memory = static_cast<double>(host_memory());
  if (bytes > memory)
    fail(ARBORLU_OUT_OF_MEMORY, "{} would need {:.1f} GB, and this machine has {:.1f} GB", what,
         bytes / gigabyte, memory / gigabyte);
}

std::string last_error() { return std::generic_category().message(errno); }

File open_for_reading(const std::string& path) {
  File file(std::fopen(path.c_str(), "rbe"));
  if (!file) refuse(0, "cannot open: {}", last_error());
  return file;
}

}  // namespace arborlu::detail::io
