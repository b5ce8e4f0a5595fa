// How the tasks of a one-column sweep pass values to each other.
//
// A letter is a value with its bits inverted, in a place that was cleared before the sweep. It is therefore
// its own flag, and needs no fence. The one NaN that would invert to zero is sent as another NaN.
#pragma once

#include "CplusplusFactor/cuda/column.h"
#include "CplusplusFactor/cuda/launch.cuh"

namespace arborlu::detail::cuda {

template <class T>
class Letter {
 public:
  Letter() = default;  // Has arrived, and holds zero.

  __device__ explicit Letter(const T* box) {
#pragma unroll
    for (int k = 0; k < parts; ++k) {
      const Word* word = reinterpret_cast<const Word*>(box) + k;
      if constexpr (sizeof(Word) == 8)
        asm volatile("ld.relaxed.gpu.global.b64 %0, [%1];" : "=l"(words_[k]) : "l"(word));
      else
        asm volatile("ld.relaxed.gpu.global.b32 %0, [%1];" : "=r"(words_[k]) : "l"(word));
    }
  }

  __device__ static void post(T* box, T value) {
    Word bits[parts];
    memcpy(bits, &value, sizeof(T));
#pragma unroll
    for (int k = 0; k < parts; ++k) {
      Word* word = reinterpret_cast<Word*>(box) + k;
      const Word inverted = max(~bits[k], Word{1});
      if constexpr (sizeof(Word) == 8)
        asm volatile("st.relaxed.gpu.global.b64 [%0], %1;" ::"l"(word), "l"(inverted));
      else
        asm volatile("st.relaxed.gpu.global.b32 [%0], %1;" ::"l"(word), "r"(inverted));
    }
  }

  __device__ bool arrived() const { return words_[0] != 0 && words_[parts - 1] != 0; }

  __device__ T value() const {
    const Word bits[2] = {~words_[0], ~words_[parts - 1]};
    T result;
    memcpy(&result, bits, sizeof(T));
    return result;
  }

 private:
  using Word = std::conditional_t<sizeof(Real<T>) == 8, unsigned long long, unsigned>;
  static constexpr int parts = is_complex<T> ? 2 : 1;

  Word words_[2] = {~Word{0}, ~Word{0}};
};

template <class T>
__device__ T await_letter(const T* box) {
  for (;;)
    if (const Letter<T> letter(box); letter.arrived()) return letter.value();
}

// The whole warp calls this. Each lane gets the letters at box(0) .. box(Count - 1), and zero for a null box.
// Only one lane polls, because thousands of warps may be waiting, and they would flood the L2 cache.
template <class T, int Count, class Box>
__device__ void collect(T (&values)[Count], Box box) {
  for (;;) {
    Letter<T> letters[Count];
#pragma unroll
    for (int i = 0; i < Count; ++i)
      if (const T* from = box(i); from != nullptr) letters[i] = Letter<T>(from);
    const T* missing = nullptr;
#pragma unroll
    for (int i = Count - 1; i >= 0; --i) {
      if (!letters[i].arrived()) missing = box(i);
      values[i] = letters[i].value();
    }
    const unsigned late = __ballot_sync(whole_warp, missing != nullptr);
    if (late == 0) return;
    if (thread_index() % warp_size == __ffs(static_cast<int>(late)) - 1) await_letter(missing);
    __syncwarp();
  }
}

// The whole warp calls this. It adds the letters boxes[slots[r]] to values[r], in their order.
template <int Rows, class T>
__device__ void add_letters(T* values, const T* boxes, const Range* slots) {
  constexpr int usual = 2, batch = sizeof(T) > 8 ? 4 : 8;  // Most rows hear from two children or fewer.
  T first[Rows * usual];
  collect(first, [&](int i) {
    return i % usual < slots[i / usual].size() ? boxes + slots[i / usual].begin + i % usual : nullptr;
  });
#pragma unroll
  for (int r = 0; r < Rows; ++r) {
#pragma unroll
    for (int i = 0; i < usual; ++i)
      if (i < slots[r].size()) values[r] += first[r * usual + i];
#pragma unroll 1
    for (Index next = slots[r].begin + usual; __any_sync(whole_warp, next < slots[r].end); next += batch) {
      T more[batch];
      collect(more, [&](int i) { return next + i < slots[r].end ? boxes + next + i : nullptr; });
#pragma unroll
      for (int i = 0; i < batch; ++i)
        if (next + i < slots[r].end) values[r] += more[i];
    }
  }
}

// A sweep with its mail.
template <class T>
struct ColumnSweep : Sweep<T> {
  Mail<T> mail;

  // Leaves a front's contribution to one row of its update. A root's is read after the sweep, as a plain
  // value.
  __device__ void send(const Front& f, Index slot, T value) const {
    T* box = this->inbox + f.outbox + slot;
    if (mail.parents != nullptr && mail.parents[f.id] == none)
      *box = value;
    else
      Letter<T>::post(box, value);
  }

  __device__ void publish(Index position, T value, bool awaited) const {
    if (awaited) Letter<T>::post(mail.solution + position, value);
    this->x[position] = value;
  }

  // The whole warp calls this going backward. It gives the solution at each position, and zero for none.
  // Positions that are not eliminated were given their values before the sweep.
  template <int Rows>
  __device__ void collect_solution(T (&values)[Rows], const Index (&positions)[Rows]) const {
    collect(values, [&](int r) {
      return positions[r] != none && positions[r] < mail.eliminated ? mail.solution + positions[r] : nullptr;
    });
#pragma unroll
    for (int r = 0; r < Rows; ++r)
      if (positions[r] >= mail.eliminated) values[r] = this->x[positions[r]];
  }
};

// Each launch begins with this.
__device__ inline void begin_in_order(bool waits) {
  if (waits) await_earlier_kernels();
  admit_next_kernel();
}

// Each launch ends with this. One thread waits for the launch before, so that whatever follows the last
// launch follows them all.
__device__ inline void end_in_order() {
  if (blockIdx.x == gridDim.x - 1 && threadIdx.x == 0) await_earlier_kernels();
}

}  // namespace arborlu::detail::cuda
