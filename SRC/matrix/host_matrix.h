// The caller's matrix on the host, before it has a device.
#pragma once

#include <string>

#include "analysis/equilibration.h"
#include "base/scalar.h"
#include "sparse/canonical.h"

namespace arborlu::detail {

class Halo;

using Bytes = Array<std::byte>;

// A view of the caller's matrix whose arrays are in host memory and aligned. It copies those that are not.
class HostMatrix {
 public:
  HostMatrix(const arborlu_matrix& a, Count scalar_bytes, void* stream);
  HostMatrix(HostMatrix&&) = default;
  const arborlu_matrix& get() const { return matrix_; }

 private:
  arborlu_matrix matrix_;
  Bytes rows_, columns_, values_;
};

// All that the analysis needs of the caller's values.
struct ValueSummary {
  Exponents exponents;  // Of the canonical entries.
  bool positive_diagonal = false;
};

// Throws on a value that is not finite. Values on a GPU are brought over a piece at a time, if they are in
// canonical order.
template <class T>
ValueSummary summarise_values(const Canonical& a, const arborlu_matrix& given, bool hermitian, void* stream,
                              const Halo* halo = nullptr);

// |entry| for each of the canonical values, which are finite.
template <class T>
Array<double> magnitudes_of(std::span<const T> values);

// Says that the caller's entry behind canonical entry e is not finite. A whole matrix has no halo.
std::string describe_not_finite(const Canonical& a, EntryIndex e, int base, const Halo* halo);

}  // namespace arborlu::detail
