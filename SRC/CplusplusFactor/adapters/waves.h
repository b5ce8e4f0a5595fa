// A list of singletons on a device, and the substitution through its waves.
#pragma once

#include "CplusplusFactor/backend.h"
#include "CplusplusFactor/functors/row_functor.h"
#include "analysis/singletons.h"
#include "arborlu.h"

namespace arborlu::detail {

class Waves {
 public:
  // The list must outlive this.
  Waves(const Singletons::List& list, Mirrors& mirror)
      : start_(list.wave_start),
        rows_(mirror(list.rows)),
        columns_(mirror(list.columns)),
        entries_(mirror(list.entries)) {}

  // `a` has the rows of op(A). See Substitute for x.
  template <class T>
  void substitute(Backend<T>& backend, const MatrixRows<T>& a, arborlu_operation operation,
                  Columns<const T> b, Columns<T> x, Index columns) const {
    const bool plain = operation == ARBORLU_NO_TRANSPOSE;
    const Index waves = length(start_) - 1;
    const auto width = [&](Index w) {
      return plain ? start_[w + 1] - start_[w] : start_[waves - w] - start_[waves - w - 1];
    };
    Substitute<T> step{a,
                       plain ? rows_ : columns_,
                       plain ? columns_ : rows_,
                       entries_,
                       plain ? 0 : start_.back() - 1,
                       plain ? 1 : -1,
                       1,
                       b,
                       x};
    for (Index w = 0; w < waves;) {
      const bool serial = width(w) <= narrow_wave;
      Index count = width(w++);
      while (serial && w < waves && width(w) <= narrow_wave) count += width(w++);
      step.serial = serial ? count : 1;
      backend.for_rows(serial ? 1 : count, columns, step);
      step.first += step.direction * count;
    }
  }

 private:
  static constexpr Index narrow_wave =
      3;  // One thread takes this many pivots in the time that starting a loop does.

  const Array<Index>& start_;
  const Index *rows_, *columns_;
  const EntryIndex* entries_;
};

}  // namespace arborlu::detail
