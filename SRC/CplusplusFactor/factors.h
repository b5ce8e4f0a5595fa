// The replay pass: factors in a plan's pivot order, and reads nothing back from the device until the end.
#pragma once

#include "CplusplusFactor/device_tasks.h"
#include "CplusplusFactor/factorization.h"
#include "CplusplusFactor/spill.h"

namespace arborlu::detail {

template <class T>
class Factors {
 public:
  // Uploads the plan, which must outlive this, as must the slots. The arena is allocated by the first
  // factorization, which also frees the slots once the tasks have taken them.
  Factors(Backend<T>& backend, const Plan& plan, Index order, DeviceSlots* slots = nullptr,
          const Compressor<T>& compressor = {});

  Count bytes_needed() const;
  FactorCounts counts() const;

  bool is_allocated() const { return view_.pivoting.flags != nullptr; }
  void allocate();  // Whatever is not held yet.
  // Compressed factors need no arena between two factorizations. Others keep theirs.
  void release_arena();

  // Returns the PivotFlag bits.
  int factor(const ScaledMatrix<T>& a);
  int* queue_refactor(const ScaledMatrix<T>& a);  // As in Factorization.

  const FrontView<T>& view() const { return view_; }
  Spill<T>& spill() { return spill_; }
  const std::shared_ptr<CompressedFactors<T>>& compressed() const { return compressed_; }  // Or null.
  PivotValues<T> pivots() const;

 private:
  Count counters() const { return 1 + (tasks_ ? tasks_->counters() : 0); }  // With the word of flags.
  DeviceSlots& upload_slots();
  void allocate_arena();
  bool wants_progress() const;
  void queue_levels();
  void run_levels();
  bool is_chained(const Plan::Band& band) const;
  void run_job(Index job, JobStart start = JobStart::alone);
  void factor_batch(const Batch& batch);
  void factor_batched(const Batch& batch);
  void supply_w(const Block& block, GemmOp<T>& op);
  void factor_dense(const Batch& batch);
  double flops_of(Range fronts) const;
  void report_step(const Batch& batch) const;

  Backend<T>& backend_;
  const Plan& plan_;
  Mirrors mirror_;
  Marshalled<T> ops_;
  FrontView<T> view_{};
  const Block* blocks_ = nullptr;
  const EntryIndex* slots_ = nullptr;
  Buffer<T> arena_, values_, pivots_;
  Spill<T> spill_;
  std::shared_ptr<CompressedFactors<T>> compressed_;
  std::optional<DeviceTasks<T>> tasks_;
  DeviceSlots own_slots_;
  DeviceSlots* unsorted_ = nullptr;  // The slots, until they are arranged for the tasks.
  Buffer<int> flags_;                // The word of flags, and then the tasks' counters.
  Count factorizations_ = 0;
  bool is_watched_ = false;  // The present factorization reports its progress.
  std::function<void()> replay_;
};

// The limits that a replay works under, on a matrix scaled to entries near 1.
template <class T>
Pivoting<T> replay_pivoting(Symmetry symmetry, Index order) {
  Pivoting<T> pivoting{};
  pivoting.symmetry = symmetry;
  pivoting.floor = static_cast<Real<T>>(epsilon<T>);
  pivoting.small = static_cast<Real<T>>(null_level<T>(order));
  pivoting.negligible = 4 * pivoting.small;  // A replay rounds otherwise than the search did.
  // Cholesky is stable whatever its multipliers are. Otherwise a multiplier may cost at most three quarters
  // of the digits.
  pivoting.growth = symmetry == Symmetry::definite ? std::numeric_limits<Real<T>>::max()
                                                   : static_cast<Real<T>>(std::pow(epsilon<T>, -0.75));
  return pivoting;
}

}  // namespace arborlu::detail
