// One application of the inverse of A: substitution for the singletons, around a solve with the factors.
#pragma once

#include "solver/device_matrix.h"

namespace arborlu::detail {

template <class T>
class Inverse {
 public:
  // The matrix and the singletons must outlive this.
  Inverse(DeviceMatrix<T>& a, const Singletons& singletons, std::unique_ptr<Factorization<T>> factors);

  DeviceMatrix<T>& matrix() const { return a_; }
  Factorization<T>& factors() const { return *factors_; }
  Count bytes_needed(Index columns) const;

  // x := op(A)^-1 b, for at most most_columns. They must not overlap.
  void apply(arborlu_operation operation, Columns<const T> b, Columns<T> x, Index columns);

 private:
  struct List {
    const Singletons::List* host;
    const Index *rows, *columns, *entries;
  };

  bool has_singletons() const { return leading_.rows != nullptr || trailing_.rows != nullptr; }
  void substitute(const List& list, arborlu_operation operation, Columns<const T> b, Columns<T> x,
                  Index columns);

  DeviceMatrix<T>& a_;
  std::unique_ptr<Factorization<T>> factors_;
  Mirrors mirror_;
  List leading_, trailing_;
  Buffer<T> rest_;
};

}  // namespace arborlu::detail
