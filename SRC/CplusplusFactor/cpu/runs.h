// One thread's work on a run of fronts: its parcels, and the dense fronts between them.
#pragma once

#include "CplusplusFactor/cpu/entries.h"
#include "CplusplusFactor/cpu/parcel.h"
#include "CplusplusFactor/sweep.h"
#include "device/device.h"

namespace arborlu::detail::cpu {

// The runs of one plan. Different threads may work on different runs.
template <class T>
class Runs {
 public:
  Runs(Device& device, const Plan& plan);
  ~Runs() { device_.account(-bytes_); }
  Runs(const Runs&) = delete;
  Runs& operator=(const Runs&) = delete;

  void factor(const FrontView<T>& view, const Entries<T>& entries, Index run);
  void forward(const Sweep<T>& sweep, Index run);
  void backward(const Sweep<T>& sweep, Index run);

  // Puts the parcels' factors in the arena, now and after each later factorization.
  void complete_arena(const FrontView<T>& view);

 private:
  struct Packed {
    Parcel parcel;
    Array<T> factors;
    bool is_filled = false;  // If the factors come to the arena from elsewhere, the first sweep fetches them.

    void sweep(const Sweep<T>& sweep, bool forward);
  };
  void unpack(const FrontView<T>& view, Index run) const;

  Device& device_;
  Index small_limit_;
  bool keeps_arena_complete_ = false;
  std::vector<std::vector<Packed>> parcels_;  // For each run.
  Count bytes_ = 0;
};

}  // namespace arborlu::detail::cpu
