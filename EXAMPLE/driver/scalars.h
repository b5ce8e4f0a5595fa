// Values of the driver's scalar type, which is known only at run time.
#pragma once

#include <complex>
#include <cstdint>

#include "arborlu.h"

namespace arborlu::driver {

using Wide = std::complex<double>;  // It holds a value of any type exactly.

struct Entry {
  std::int32_t row, column;  // From 0.
  Wide value;
};

constexpr bool is_complex(arborlu_scalar scalar) {
  return scalar == ARBORLU_COMPLEX_FLOAT || scalar == ARBORLU_COMPLEX_DOUBLE;
}

// Calls work with a value of the scalar's C++ type.
template <class Work>
auto with_type(arborlu_scalar scalar, Work work) {
  switch (scalar) {
    case ARBORLU_FLOAT: return work(float{});
    case ARBORLU_DOUBLE: return work(double{});
    case ARBORLU_COMPLEX_FLOAT: return work(std::complex<float>{});
    default: return work(Wide{});
  }
}

inline std::int64_t bytes_of(arborlu_scalar scalar) {
  return with_type(scalar, [](auto type) { return std::int64_t{sizeof type}; });
}

template <class T>
T narrowed(Wide value) {
  if constexpr (std::is_floating_point_v<T>)
    return static_cast<T>(value.real());
  else
    return T(value);
}

// Calls visit(entry) for the triplets begin .. end - 1.
template <class Visit>
void for_each_entry(const arborlu_matrix& a, arborlu_scalar scalar, std::int64_t begin, std::int64_t end,
                    Visit visit) {
  const auto* rows = static_cast<const std::int32_t*>(a.rows);
  const auto* columns = static_cast<const std::int32_t*>(a.columns);
  with_type(scalar, [&]<class T>(T /*type*/) {
    const auto* values = static_cast<const T*>(a.values);
    for (std::int64_t k = begin; k < end; ++k) visit(Entry{rows[k] - a.base, columns[k] - a.base, values[k]});
  });
}

template <class Visit>
void for_each_entry(const arborlu_matrix& a, arborlu_scalar scalar, Visit visit) {
  for_each_entry(a, scalar, 0, a.entries, visit);
}

}  // namespace arborlu::driver
