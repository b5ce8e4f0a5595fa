#include "progress.h"

#include <unistd.h>

#include <chrono>
#include <cstdio>

namespace arborlu::driver {

Progress::Progress(std::string activity, bool quiet) : activity_(std::move(activity)) {
  if (!quiet && isatty(STDERR_FILENO) != 0) thread_ = std::thread(&Progress::show, this);
}

Progress::~Progress() {
  if (!thread_.joinable()) return;
  {
    const std::lock_guard lock(mutex_);
    done_ = true;
  }
  finished_.notify_one();
  thread_.join();
}

void Progress::show() {
  std::unique_lock lock(mutex_);
  int width = 0;
  for (int seconds = 1; !finished_.wait_for(lock, std::chrono::seconds(1), [this] { return done_; });
       ++seconds)
    width = std::fprintf(stderr, "\r%s: %d s", activity_.c_str(), seconds);
  if (width > 0) std::fprintf(stderr, "\r%*s\r", width, "");
}

}  // namespace arborlu::driver
