// Where exceptions become statuses.
#pragma once

#include <array>
#include <cstdio>
#include <tuple>

#include "base/error.h"

namespace arborlu::detail {

// Of fixed size, so that reporting a lack of memory needs none.
using Message = std::array<char, 1024>;

template <class Work>
arborlu_status guard(Message& message, Work work) noexcept {
  const auto report = [&](arborlu_status status, const char* cause) {
    std::snprintf(message.data(), message.size(), "%s", cause);
    return status;
  };
  try {
    work();
    return report(ARBORLU_SUCCESS, "");
  } catch (const std::exception& error) {
    return std::apply(report, status_and_cause(error));
  }
}

inline void require(const void* argument, const char* name) {
  if (argument == nullptr) fail(ARBORLU_INVALID_INPUT, "{} is null", name);
}

template <class Value>
Value& given(Value* pointer, const char* name) {
  require(pointer, name);
  return *pointer;
}

}  // namespace arborlu::detail
