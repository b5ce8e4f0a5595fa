// Where the GPU's time goes, from CUPTI's record of each kernel.
#pragma once

#include <functional>
#include <string>

namespace arborlu::bench {

// Must come before the library's first NVTX range, for levels to be told apart.
void prepare_timeline();

// Runs the work and prints the time of each class of kernel. Kernels that overlap share their time equally,
// so the classes and the idle time add up to the whole. Work that was launched level by level also gets a row
// for each level. With a path, every kernel is appended to that file.
void print_timeline(const std::string& title, const std::function<void()>& work, const std::string& path,
                    bool by_level = false);

}  // namespace arborlu::bench
