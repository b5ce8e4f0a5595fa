// How much memory this process can have.
#pragma once

#include "base/index.h"

namespace arborlu::detail {

// In bytes: the machine's, or the limit of a container or a batch job if that is less.
Count host_memory();

}  // namespace arborlu::detail
