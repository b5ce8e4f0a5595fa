// The choice among a library's four routines of one name.
#pragma once

#include <tuple>

#include "base/scalar.h"

namespace arborlu::detail {

template <class T, class... Choices>
constexpr auto for_scalar(Choices... s_d_c_z) {
  return std::get<(is_single<T> ? 0 : 1) + (is_complex<T> ? 2 : 0)>(std::tuple(s_d_c_z...));
}

}  // namespace arborlu::detail
