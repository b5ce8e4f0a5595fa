#include "base/index.h"

#include <limits>

#include "base/error.h"

namespace arborlu::detail {

Index narrow(Count value, const char* what) {
  constexpr Count limit = std::numeric_limits<Index>::max() - 1;  // Leaves room for an end marker.
  if (value < 0) fail(ARBORLU_INVALID_INPUT, "{} is {}, which is negative", what, value);
  if (value > limit) fail(ARBORLU_INVALID_INPUT, "{} is {}, above the limit of {}", what, value, limit);
  return static_cast<Index>(value);
}

}  // namespace arborlu::detail
