// The choice of back end, and the way of the caller's arrays to it and back.
#pragma once

#include "CplusplusFactor/backend.h"
#include "analysis/symbolic.h"
#include "base/parallel.h"
#include "base/stopwatch.h"
#include "solver/settings.h"

namespace arborlu::detail {

template <class T>
Symmetry symmetry_of(arborlu_symmetry declared) {
  if (declared == ARBORLU_GENERAL) return Symmetry::general;
  if (declared == ARBORLU_POSITIVE_DEFINITE) return Symmetry::definite;
  return declared == ARBORLU_SYMMETRIC && is_complex<T> ? Symmetry::symmetric : Symmetry::hermitian;
}

// The work of one scalar operation of an LU factorization, in real double-precision flops.
template <class T>
double flop_weight(Symmetry symmetry) {
  return (is_complex<T> ? 4.0 : 1.0) / (is_single<T> ? 2 : 1) / (is_symmetric(symmetry) ? 2 : 1);
}

// Throws if the options have the user's ordering, for another number of unknowns.
void check_user_order(const Options& options, Count n);

// The costs to analyse under, before the tree and so the choice of device is known.
CostModel likely_costs(const Options& options, const arborlu_matrix& a);

// With the device on auto, takes a GPU that works unless the CPU is predicted to finish first. Data that is
// on a GPU stays there. See flop_weight.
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

// One call on an analysed system, which leaves its time and the peak of memory in the statistics.
class Call {
 public:
  Call(Device& device, const Options& options, Statistics& statistics, int seconds = none)
      : device_(device),
        statistics_(statistics),
        seconds_(seconds),
        threads_(options.threads),
        visit(device, options.stream) {
    device.set_limit(options.memory_limit);
  }
  ~Call() {
    if (seconds_ != none) statistics_.set(static_cast<arborlu_statistic>(seconds_), clock_.seconds());
    statistics_.set(ARBORLU_STAT_PEAK_BYTES, device_.peak());
  }
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

 private:
  Device& device_;
  Statistics& statistics_;
  int seconds_;  // The statistic that takes the time, or none.
  Stopwatch clock_;
  ThreadScope threads_;

 public:
  const Visit visit;
};

// Throws unless the pointer is non-null and in such memory.
void check_array(const void* pointer, arborlu_memory memory, const char* name);

}  // namespace arborlu::detail
