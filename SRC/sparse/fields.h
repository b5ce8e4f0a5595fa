// The check of an arborlu_matrix's enumerations.
#pragma once

#include <cstring>

#include "base/error.h"

namespace arborlu::detail {

// A C caller can store any integer in an enumeration, so the field is read as one.
template <class Field>
void check_field(const Field& field, int last, const char* name) {
  static_assert(sizeof(Field) == sizeof(int));
  int value = 0;
  std::memcpy(&value, &field, sizeof value);
  if (value < 0 || value > last)
    fail(ARBORLU_INVALID_INPUT, "the matrix's {} is {}, not one of 0 to {}", name, value, last);
}

}  // namespace arborlu::detail
