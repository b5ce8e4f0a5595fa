// One of the caller's dense arrays, and its way to a device and back.
#pragma once

#include "solver/call.h"
#include "solver/device_matrix.h"

namespace arborlu::detail {

void check_operation(arborlu_operation operation);

// Throws unless the array can hold that many rows. Returns its leading dimension.
Count check_dense(const arborlu_dense& dense, Index rows, const char* name);
void check_same_columns(const arborlu_dense& b, const arborlu_dense& other, const char* name);

// How many of the columns to take in one pass, where each needs that much more of the device's memory.
Index pass_width(const Device& device, Count columns, Count bytes_each);

template <class T>
bool all_finite(DeviceMatrix<T>& a, Columns<const T> x, Index rows, Index columns);

// Throws, naming the entry, unless these of the caller's columns are finite. They are on the matrix's device,
// and `first` is the number of the first.
template <class T>
void require_finite(DeviceMatrix<T>& a, Columns<const T> x, Index rows, Index columns, Count first, int base,
                    const char* name);

template <class T>
class CallerColumns {
 public:
  CallerColumns(const Visit& visit, const arborlu_dense& dense, Index rows, const char* name)
      : visit_(visit),
        columns_{static_cast<T*>(dense.values), check_dense(dense, rows, name)},
        rows_(rows),
        memory_(dense.memory) {}

  // The other side is in the device's memory, and the copy is only queued.
  void read(Count first, Index count, Columns<T> to) const { copy(to, columns_.from(first), count); }
  void write(Count first, Index count, Columns<const T> from) const {
    copy(columns_.from(first), from, count);
  }

 private:
  void copy(Columns<T> to, Columns<const T> from, Index count) const {
    constexpr Count scalar = sizeof(T);
    if (rows_ > 0 && count > 0)
      visit_.copy_rows(to.values, to.ld * scalar, from.values, from.ld * scalar, rows_ * scalar, count,
                       memory_);
  }

  const Visit& visit_;
  Columns<T> columns_;
  Index rows_;
  arborlu_memory memory_;
};

}  // namespace arborlu::detail
