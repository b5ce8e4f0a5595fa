// The caller's columns, taken through a device in as many passes as memory asks for.
#pragma once

#include <optional>

#include "comm/communicator.h"
#include "matrix/caller_columns.h"
#include "matrix/segments.h"

namespace arborlu::detail {

// What the work of a pass takes, apart from copies of the caller's arrays.
struct PassCost {
  std::function<Count(Index)> more_bytes;  // For that many columns, beyond what is held now.
  Count bytes_per_column;                  // Held or not.
  Count factor_bytes;
};

// How many of the columns to take in one pass. Every rank gets the same number.
Index pass_width(const Device& device, const Communicator& ranks, Count columns, const PassCost& cost);

template <class T>
struct Pass {
  Count first;
  Index columns;
  std::array<Columns<const T>, 2> inputs;  // On the device.
  Columns<T> output;                       // Likewise, and apart from the inputs.
};

template <class T>
class Passes {
 public:
  // All the arrays must have the same number of columns. Those that the device cannot use where they lie go
  // through `staging`.
  Passes(const DeviceScope& scope, std::vector<CallerColumns> inputs, std::optional<CallerColumns> output,
         Buffer<T>& staging);

  bool overwrites_input() const { return overlap_; }

  // Calls work for each pass, and delivers the output after it. Where the output overwrites an input, a fault
  // found halfway would leave that half overwritten, so `check` first sees every pass. Otherwise the work
  // must find such faults itself.
  using Work = std::function<void(const Pass<T>&)>;
  void run(const Communicator& ranks, Index widest, const PassCost& cost, const Work& check,
           const Work& work);

 private:
  Pass<T> fetch(Count first, Index width) const;

  const DeviceScope& scope_;
  std::vector<CallerColumns> arrays_;  // The inputs, and then any output.
  Index inputs_;
  std::array<bool, 3> staged_{};
  bool overlap_ = false;
  Buffer<T>& staging_;
};

// For each segment of the map, a message that names its first entry of x that is not finite, or an empty one.
// The rows have these numbers, and messages count the columns from `first`, and everything from `base`.
template <class T>
std::vector<std::string> find_not_finite(Segments<T>& segments, CellMap map, Columns<const T> x, Range rows,
                                         Count first, int base, const char* name);

// Throws that message, for columns of one segment.
template <class T>
void require_finite(Segments<T>& segments, Columns<const T> x, Range rows, Index columns, Count first,
                    int base, const char* name) {
  const std::string fault = find_not_finite(segments, {nullptr, columns}, x, rows, first, base, name)[0];
  if (!fault.empty()) throw Error(ARBORLU_INVALID_INPUT, fault);
}

}  // namespace arborlu::detail
