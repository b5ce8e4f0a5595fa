// The exception that carries a status and its message to the C entry points.
#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>
#include <utility>

#include "arborlu.h"

namespace arborlu::detail {

class Error : public std::runtime_error {
 public:
  Error(arborlu_status status, const std::string& message) : std::runtime_error(message), status_(status) {}
  arborlu_status status() const { return status_; }

 private:
  arborlu_status status_;
};

template <class... Args>
[[noreturn]] void fail(arborlu_status status, fmt::format_string<Args...> format, Args&&... args) {
  throw Error(status, fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace arborlu::detail
