// The factors of a large mesh can decay until they underflow, and an Intel core takes over a hundred cycles
// for an operation on a subnormal number. Beside pivots near 1 such an entry is as good as zero.
#pragma once

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

#include "CplusplusFactor/operations.h"

namespace arborlu::detail::cpu {

// For a scope, the calling thread's subnormal results are zero if they belong to a factorization. A caller's
// vectors may be tiny throughout, so the work on those, which has no flags to raise, underflows gradually.
class FlushedUnderflow {
 public:
  template <class T>
  explicit FlushedUnderflow(const Pivoting<T>& pivoting) : flushes_(pivoting.flags != nullptr) {
    if (flushes_) flushed_before_ = exchange(true);
  }
  ~FlushedUnderflow() {
    if (flushes_) exchange(flushed_before_);
  }
  FlushedUnderflow(const FlushedUnderflow&) = delete;
  FlushedUnderflow& operator=(const FlushedUnderflow&) = delete;

 private:
  static bool exchange([[maybe_unused]] bool flushes) {
#ifdef __x86_64__
    const bool before = _MM_GET_FLUSH_ZERO_MODE() == _MM_FLUSH_ZERO_ON;
    _MM_SET_FLUSH_ZERO_MODE(flushes ? _MM_FLUSH_ZERO_ON : _MM_FLUSH_ZERO_OFF);
    return before;
#else
    return false;
#endif
  }

  bool flushes_, flushed_before_ = false;
};

}  // namespace arborlu::detail::cpu
