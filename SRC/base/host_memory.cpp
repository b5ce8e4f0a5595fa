#include "base/host_memory.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <string>

namespace arborlu::detail {
namespace {

// Each control group from the process's own up to the root may set a limit. One that sets none says "max".
Count measure() {
  Count bytes = Count{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE);
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    if (!line.starts_with("0::/")) continue;
    for (std::filesystem::path group = line.substr(3);; group = group.parent_path()) {
      Count limit = 0;
      if (std::ifstream("/sys/fs/cgroup" + group.string() + "/memory.max") >> limit)
        bytes = std::min(bytes, limit);
      if (!group.has_relative_path()) break;
    }
  }
  return bytes;
}

}  // namespace

Count host_memory() {
  static const Count bytes = measure();
  return bytes;
}

}  // namespace arborlu::detail
