// What messages between ranks need of a GPU. MPI knows nothing of a device's queue, so the host has to learn
// how far the work has come, and must not block meanwhile.
#pragma once

#include "base/index.h"

namespace arborlu::detail {

class MessageDevice {
 public:
  virtual ~MessageDevice() = default;

  // Marks the end of the work that is now queued. Marks count up from 1.
  virtual Count mark() = 0;
  virtual bool has_passed(Count mark) = 0;

  // Whether MPI can open new memory to other processes. A caller's allocator may give a kind that it cannot.
  virtual bool has_exportable_memory() const = 0;
};

}  // namespace arborlu::detail
