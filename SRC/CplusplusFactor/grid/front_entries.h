// The values of the entries that one rank's fronts take, on its device. They arrive scaled.
#pragma once

#include "CplusplusFactor/factorization.h"

namespace arborlu::detail {

template <class T>
class FrontEntries {
 public:
  // The pattern is that of the PlacedEntries, and must outlive this.
  FrontEntries(Backend<T>& backend, const Pattern& pattern)
      : host_ones_(pattern.order(), 1.0),
        mirror_(backend.device()),
        ones_(mirror_(host_ones_)),
        columns_(mirror_(pattern.index)),
        values_(backend.device(), pattern.entries()) {}

  T* values() const { return values_.data(); }
  const double* ones() const { return ones_; }  // One for each position.

  // Every scale is 1, so the columns can stand in for the rows.
  ScaledMatrix<T> view() const {
    return {values_.data(), columns_, columns_, entry_count(values_), ones_, ones_};
  }

 private:
  Array<double> host_ones_;
  Mirrors mirror_;
  const double* ones_;
  const Index* columns_;
  Buffer<T> values_;
};

}  // namespace arborlu::detail
