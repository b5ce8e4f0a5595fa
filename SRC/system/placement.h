// The choice between the CPU and a GPU.
#pragma once

#include <future>

#include "device/device.h"
#include "system/members.h"

namespace arborlu::detail {

struct Grid;

// Before the tree is known, whether a GPU will probably factor a matrix of that many entries in such memory.
bool gpu_is_likely(arborlu_device wanted, arborlu_memory memory, Count entries);

// Where a GPU is likely to get large fronts, loads its libraries on another thread until the result is
// destroyed. A failure is left for their first use to report.
std::future<void> anticipate_gpu(arborlu_device wanted, arborlu_memory memory, Count entries);

struct Workload {
  double weight;  // The real flops for each of the tree's.
  bool single;    // Whether they are in single precision.
};

// With the device on auto, takes a GPU that works unless the CPU is predicted to finish first. Data that is
// on a GPU stays there.
std::unique_ptr<Device> choose_device(const Options& options, arborlu_memory memory, const Members& members,
                                      Workload work, const Grid& grid);

}  // namespace arborlu::detail
