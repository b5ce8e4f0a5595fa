// Seeded model problems, one family for each kind of user. docs/formats.md describes them.
#pragma once

#include <string_view>

#include "io/entries.h"

namespace arborlu::detail::io {

// `name` is FAMILY-SIZE.
Entries build_model(std::string_view name);

}  // namespace arborlu::detail::io
