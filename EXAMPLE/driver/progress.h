// A line on a terminal that names the work in hand and counts its seconds, once it has taken a second.
#pragma once

#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>

namespace arborlu::driver {

class Progress {
 public:
  Progress(std::string activity, bool quiet);
  ~Progress();  // Erases the line.
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

 private:
  void show();

  std::string activity_;
  std::mutex mutex_;
  std::condition_variable finished_;
  bool done_ = false;
  std::thread thread_;
};

}  // namespace arborlu::driver
