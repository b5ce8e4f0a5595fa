// The C library's heap.
#pragma once

#include <malloc.h>

namespace arborlu::detail {

// The heap keeps the blocks that a thread frees for that thread, so after work on many threads much of what
// is resident is unused. This gives it back to the system, which makes it slower to use again.
inline void trim_heap() {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

}  // namespace arborlu::detail
