// What a system keeps of the whole matrix while it factors only the interior of a Partition.
#pragma once

#include "solver/device_matrix.h"
#include "solver/partition.h"

namespace arborlu::detail {

template <class T>
class Border {
 public:
  // The partition must outlive this.
  Border(Backend<T>& backend, const Partition& partition, Symmetry symmetry, int base);

  const Partition& partition() const { return partition_; }
  DeviceMatrix<T>& whole() { return whole_; }
  const Index* interior() const { return interior_; }  // On the device.
  const Index* kept() const { return kept_; }

  // Follows the interior's scaling.
  void adopt(const Scaling& scaling);

  // Factors of the interior that carry block 2 along, so that their last update is -A21 A11^-1 A12. To their
  // user they are factors of A11. This must outlive them.
  std::unique_ptr<Factorization<T>> plan(Engine<T>& engine, const Tree& tree, Symmetry symmetry);

 private:
  const Partition& partition_;
  DeviceMatrix<T> whole_;
  Mirrors mirror_;
  const Index *interior_, *kept_;
};

}  // namespace arborlu::detail
