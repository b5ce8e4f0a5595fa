#include "base/index.h"

#include <limits>

#include "base/error.h"

namespace arborlu::detail {
namespace {

Count within(Count value, Count limit, const char* what) {
  if (value < 0) fail(ARBORLU_INVALID_INPUT, "{} is {}, which is negative", what, value);
  if (value > limit) fail(ARBORLU_INVALID_INPUT, "{} is {}, above the limit of {}", what, value, limit);
  return value;
}

}  // namespace

Index narrow(Count value, const char* what) {
  constexpr Count limit = std::numeric_limits<Index>::max() - 1;  // Leaves room for an end marker.
  return static_cast<Index>(within(value, limit, what));
}

EntryIndex narrow_entries(Count value, const char* what) {
  return static_cast<EntryIndex>(within(value, most_entries, what));
}

}  // namespace arborlu::detail
