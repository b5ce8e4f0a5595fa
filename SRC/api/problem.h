// One analysed system or batch on its device. On a grid every rank has one, and those of a system run in
// step.
#pragma once

#include "CplusplusFactor/grid/dry_run.h"
#include "comm/grid.h"
#include "queries/enqueuer.h"

namespace arborlu::detail {

struct Values {
  const void* values;
  arborlu_memory memory;
};

// The entries that one rank gave of a system, with the values that it gave last, in host memory.
struct KeptBlock {
  arborlu_matrix fields;  // But for the arrays.
  Triplets entries;       // From the base.
  Bytes values;

  arborlu_matrix matrix() const;
};

template <class T>
class Problem {
 public:
  // All but the input must outlive it. The ranks of the grid share a system, but each has a batch to itself.
  Problem(const Input& input, const Options& options, Grid& grid, Statistics& statistics);

  System<T>& system() { return *system_; }
  Index order() { return system_->whole().halo().order(); }
  KeptBlock copy_block(void* stream);
  void load(const DeviceScope& scope, Values given) {
    must_factor_ = false;
    system_->load(stage(scope, given.values, given.memory));
  }
  Reports factor();
  Array<Prediction> predict(const arborlu_grid& shape, Count columns);

  // These return the system, or throw if it has no factors or the wrong kind.
  System<T>& factored();
  System<T>& without_border();
  System<T>& with_border();

  // With no columns, this only ends the earlier preparation.
  void prepare_enqueue(bool transposes, Count columns);
  Enqueuer<T>& enqueuer();  // Throws unless it is ready.

  // Brackets each blocking call, in an entered device. If enqueued work has replaced the values since the
  // last, the system takes them as new, and the first call that needs their factors makes them with all its
  // checks.
  class BlockingScope {
   public:
    explicit BlockingScope(Problem& problem);
    ~BlockingScope() {
      if (problem_.enqueuer_) problem_.enqueuer_->renew();
    }
    BlockingScope(const BlockingScope&) = delete;
    BlockingScope& operator=(const BlockingScope&) = delete;

   private:
    Problem& problem_;
  };
  BlockingScope block() { return BlockingScope(*this); }
  void release_factors();

 private:
  // These return the values of all members, in memory that the device reaches.
  const T* stage(const DeviceScope& scope, const void* values, arborlu_memory memory);
  const T* stage(const DeviceScope& scope, std::span<const arborlu_matrix> matrices);

  bool is_batch_;
  Grid alone_;
  std::unique_ptr<Device> device_;
  std::unique_ptr<Backend<T>> backend_;
  Buffer<T> staged_;
  std::optional<System<T>> system_;
  std::optional<Enqueuer<T>> enqueuer_;
  bool must_factor_ = false;  // The caller has had these values factored, but only by enqueued work.
};

}  // namespace arborlu::detail
