// The choice of back end, and the way of the caller's arrays to it and back.
#pragma once

#include "CplusplusFactor/backend.h"
#include "analysis/symbolic.h"
#include "solver/settings.h"

namespace arborlu::detail {

// The costs to analyse under, before the tree and so the choice of device is known.
CostModel likely_costs(const Options& options, const arborlu_matrix& a);

// With the device on auto, takes a GPU that works unless the CPU is predicted to finish first. Data that is
// on a GPU stays there. `weight` is the work of one scalar operation in real flops.
std::unique_ptr<Device> choose_device(const Options& options, arborlu_memory memory, const Tree& tree,
                                      double weight);

template <class T>
std::unique_ptr<Backend<T>> make_backend(Device& device, const Options& options);

// A copy of the caller's matrix that has its index arrays in host memory, and its values there and aligned.
class HostMatrix {
 public:
  HostMatrix(const arborlu_matrix& a, Count scalar_bytes, void* stream);
  const arborlu_matrix& get() const { return matrix_; }

 private:
  arborlu_matrix matrix_;
  Array<std::byte> rows_, columns_, values_;
};

// Brackets a call into the library on a device.
class Visit {
 public:
  Visit(Device& device, void* stream) : device_(device), stream_(stream) { device.enter(stream); }
  ~Visit() { device_.leave(); }
  Visit(const Visit&) = delete;
  Visit& operator=(const Visit&) = delete;

  // Whether the device's kernels can use the caller's array where it lies.
  bool reaches(const void* pointer, arborlu_memory memory, std::size_t alignment) const;

  // Between the device and one of the caller's arrays, which is in `memory`.
  void copy_rows(void* to, Count to_pitch, const void* from, Count from_pitch, Count bytes, Count rows,
                 arborlu_memory memory) const;

 private:
  Device& device_;
  void* stream_;
};

// Throws unless the pointer is non-null and in such memory.
void check_array(const void* pointer, arborlu_memory memory, const char* name);

}  // namespace arborlu::detail
