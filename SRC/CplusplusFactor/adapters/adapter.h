// Factorizations that wrap another, and their base, which passes on whatever they do not change.
#pragma once

#include "CplusplusFactor/factorization.h"
#include "CplusplusFactor/functors/matrix_rows.h"
#include "CplusplusFactor/stored.h"
#include "analysis/singletons.h"

namespace arborlu::detail {

template <class T>
using FactorsPointer = std::unique_ptr<Factorization<T>>;

template <class T>
class Adapter : public Factorization<T> {
 public:
  explicit Adapter(FactorsPointer<T> inner) : inner_(std::move(inner)) {}

  FactorCounts counts() const override { return inner_->counts(); }
  Count bytes_needed(Index columns) const override { return inner_->bytes_needed(columns); }
  void spill(Count bytes) override { inner_->spill(bytes); }
  int factor(const ScaledMatrix<T>& a) override { return inner_->factor(a); }
  void apply(const ScaledMatrix<T>& a, arborlu_operation operation, Columns<const T> b, Columns<T> x,
             Index columns) override {
    inner_->apply(a, operation, b, x, columns);
  }
  PivotValues<T> pivots() override { return inner_->pivots(); }
  AnyStoredFactors<T> stored() override { return inner_->stored(); }
  Pivoting<T> pivots_in_place() const override { return inner_->pivots_in_place(); }
  double cancellation() override { return inner_->cancellation(); }
  std::span<std::byte> idle_memory() override { return inner_->idle_memory(); }
  bool has_update() const override { return inner_->has_update(); }
  Columns<const T> last_update() override { return inner_->last_update(); }

 protected:
  FactorsPointer<T> inner_;
};

template <class T>
struct BorderedMatrix {
  ScaledMatrix<T> whole;
  Index order, interior_order;
  const Index* interior;  // The interior's rows in the whole, on the device.
};

// Factors of the interior A11 that carry the Schur unknowns along, so that their last update is -A21 A11^-1
// A12. They are of a tree of the whole that eliminates only the interior. The result acts as factors of A11.
template <class T>
FactorsPointer<T> with_border(FactorsPointer<T> factors, Backend<T>& backend, const BorderedMatrix<T>& a);

// Before they are first made, these factors move to host memory if a GPU cannot hold them, a solve for one
// column and `more()` bytes. If there is still too little, factoring throws before it takes any memory.
template <class T>
FactorsPointer<T> with_spilling(FactorsPointer<T> factors, Device& device, std::function<Count()> more);

// What substitution needs of A.
template <class T>
class RowOperator {
 public:
  virtual ~RowOperator() = default;
  virtual Index order() const = 0;
  virtual MatrixRows<T> rows(arborlu_operation operation) = 0;
  // r := b - op(A) x. A null b is zero, and r may be b.
  virtual void subtract_product(arborlu_operation operation, Columns<const T> b, Columns<const T> x,
                                Columns<T> r, Index columns) = 0;
};

// Substitutes for the singletons, around a solve with the other rows. The result's x must not overlap its b.
// The back end and the operator must outlive it.
template <class T>
FactorsPointer<T> with_substitution(FactorsPointer<T> factors, Backend<T>& backend, RowOperator<T>& a,
                                    std::shared_ptr<const Singletons> singletons);

class Halo;

// Collective: the same on a grid, where each rank has a chunk of each list, in A's whole numbers and without
// its entries. The chunks follow one another in the order of the ranks. The pattern is the rank's own rows.
template <class T>
FactorsPointer<T> with_chunked_substitution(FactorsPointer<T> factors, Backend<T>& backend, RowOperator<T>& a,
                                            const Pattern& pattern, const Halo& halo,
                                            const Singletons& chunks);

}  // namespace arborlu::detail
