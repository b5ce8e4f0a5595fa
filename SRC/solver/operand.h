// One of the caller's dense arrays, and its way to a device and back.
#pragma once

#include "solver/call.h"
#include "solver/device_matrix.h"

namespace arborlu::detail {

void check_operation(arborlu_operation operation);

// Throws unless the array can hold that many rows. Returns its leading dimension.
Count check_dense(const arborlu_dense& dense, Index rows, const char* name);
void check_same_columns(const arborlu_dense& b, const arborlu_dense& other, const char* name);

// A pass of more than one group of columns may take this much. A GPU gains more from a wide one.
inline Count modest_bytes(const Device& device) { return Count{device.is_gpu() ? 2 : 1} << 30; }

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
  void read(Count first, Index count, Columns<T> to) const {
    visit_.copy_columns(to, columns_.from(first), rows_, count, memory_);
  }
  void write(Count first, Index count, Columns<const T> from) const {
    visit_.copy_columns(columns_.from(first), from, rows_, count, memory_);
  }

 private:
  const Visit& visit_;
  Columns<T> columns_;
  Index rows_;
  arborlu_memory memory_;
};

}  // namespace arborlu::detail
