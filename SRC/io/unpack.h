// From a compressed file or an archive to the bytes that a parser reads.
#pragma once

#include <string>

#include "io/contents.h"
#include "io/names.h"

namespace arborlu::detail::io {

// Removes each layer of packing that the first bytes show, whatever the file's name. If a layer is an
// archive, this takes the file that has `role`, and sets `member` to its path.
Contents unpack(Contents bytes, Role role, std::string& member);

}  // namespace arborlu::detail::io
