// Clearing memory by a kernel, which overlaps its neighbours' launches and joins their graph as a memset
// would not.
#pragma once

#include "base/index.h"
#include "device/cuda/queue.h"

namespace arborlu::detail::cuda {

// The address and the size are multiples of four bytes.
void clear_words(Queue queue, void* to, Count bytes);

}  // namespace arborlu::detail::cuda
