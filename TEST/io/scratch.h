// A temporary folder for tests that need files.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>

namespace arborlu::test {

class Scratch {
 public:
  Scratch() : folder_(std::filesystem::temp_directory_path() / "arborlu-test-XXXXXX") {
    if (mkdtemp(folder_.data()) == nullptr) throw std::runtime_error("cannot make " + folder_);
  }
  ~Scratch() { std::filesystem::remove_all(folder_); }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  std::string path(const std::string& name = "") const { return folder_ + "/" + name; }

  std::string write(const std::string& name, std::string_view bytes) const {
    std::ofstream(path(name), std::ios::binary) << bytes;
    return path(name);
  }

  std::string read(const std::string& name) const {
    std::ostringstream bytes;
    bytes << std::ifstream(path(name), std::ios::binary).rdbuf();
    return bytes.str();
  }

  long files() const { return std::distance(std::filesystem::directory_iterator(folder_), {}); }

 private:
  std::string folder_;
};

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string::npos;
}

}  // namespace arborlu::test
