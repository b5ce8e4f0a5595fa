// Runs the drivers as a script does, in a folder that has a few small systems.
#pragma once

#include <gtest/gtest.h>
#include <sys/wait.h>

#include <nlohmann/json.hpp>

#include "io/scratch.h"

namespace arborlu::test {

using Json = nlohmann::json;

inline std::string sparse(const std::string& kind, const std::string& body) {
  return "%%MatrixMarket matrix coordinate " + kind + "\n" + body;
}

inline std::string dense(const std::string& body) {
  return "%%MatrixMarket matrix array real general\n" + body;
}

class Drivers : public ::testing::Test {
 protected:
  Drivers() {
    files.write("a.mtx", sparse("real general", "2 2 3\n1 2 2\n2 1 4\n2 2 1\n"));
    files.write("ones.mtx", sparse("real general", "2 2 4\n1 1 1\n1 2 1\n2 1 1\n2 2 1\n"));
    files.write("b.mtx", dense("2 1\n1\n2\n"));
  }

  // Runs a shell command in the scratch folder, with the drivers on its path, and returns its exit status.
  int run(const std::string& command) {
    const int status = std::system(in_folder(command + " >stdout 2>stderr").c_str());
    out = files.read("stdout");
    errors = files.read("stderr");
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  }

  std::string in_folder(const std::string& command) const {
    return "cd '" + files.path() + "' && PATH='" DRIVER_FOLDER "':$PATH && " + command;
  }

  Json report_of(const std::string& command, int status = 0) {
    EXPECT_EQ(run(command + " --report report.json"), status) << command << "\n" << errors;
    return Json::parse(files.read("report.json"));
  }

  double number_after(const std::string& label) const {
    return std::stod(out.substr(out.find(label)).substr(label.size()));
  }

  Scratch files;
  std::string out, errors;
};

}  // namespace arborlu::test
