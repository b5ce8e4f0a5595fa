// What comes before a one-column sweep: the places of its letters are emptied.
#include "CplusplusFactor/cuda/column.h"
#include "CplusplusFactor/cuda/launch.cuh"

namespace arborlu::detail::cuda {
namespace {

constexpr int threads = 256;

__device__ Count thread_number() { return Count{blockIdx.x} * threads + threadIdx.x; }
__device__ Count thread_count() { return Count{gridDim.x} * threads; }

template <class T>
__device__ void clear(T* boxes, Count count, Count first, Count step) {
  for (Count i = first; i < count; i += step) boxes[i] = T(0);
}

template <class T>
__global__ void clear_mail_kernel(const __grid_constant__ Sweep<T> sweep, Mail<T> mail, T* boxes,
                                  Count count) {
  take_turn();
  clear(mail.solution, mail.eliminated, thread_number(), thread_count());
  clear(boxes, count, thread_number(), thread_count());
  if (!is_symmetric(sweep.divisors.symmetry)) return;
  Maxima unused;
  for (Count p = thread_number(); p < mail.eliminated; p += thread_count())
    DivideByPivots<T>{sweep.divisors, sweep.x, 1}(static_cast<Index>(p), 0, unused);
}

// A warp takes a front.
template <class T>
__global__ void clear_fronts_kernel(const __grid_constant__ Sweep<T> sweep, Mail<T> mail, Range fronts,
                                    T* boxes, Count count) {
  take_turn();
  clear(boxes, count, thread_number(), thread_count());
  const int lane = thread_index() % warp_size;
  for (Count k = fronts.begin + thread_number() / warp_size; k < fronts.end;
       k += thread_count() / warp_size) {
    const Front& f = sweep.fronts[k];
    clear(mail.solution + f.first, f.pivots, lane, warp_size);
    if (f.size > 0) clear(sweep.inbox + f.inbox, sweep.inbox_of(f, f.size - 1).end, lane, warp_size);
  }
}

Shape shape_for(Count items) {
  constexpr Count most_blocks = 2048;
  return {blocks(std::clamp<Count>(divide_up<Count>(items, threads), 1, most_blocks)), threads, 0,
          Start::early};
}

}  // namespace

template <class T>
void clear_mail(Queue queue, const Sweep<T>& sweep, const Mail<T>& mail, std::span<T> boxes) {
  launch(queue, shape_for(std::max<Count>(mail.eliminated, std::ssize(boxes))), clear_mail_kernel<T>, sweep,
         mail, boxes.data(), std::ssize(boxes));
}

template <class T>
void clear_mail_of(Queue queue, const Sweep<T>& sweep, const Mail<T>& mail, Range fronts,
                   std::span<T> boxes) {
  launch(queue, shape_for(std::max<Count>(Count{fronts.size()} * warp_size, std::ssize(boxes))),
         clear_fronts_kernel<T>, sweep, mail, fronts, boxes.data(), std::ssize(boxes));
}

ARBORLU_INSTANTIATE(clear_mail);
ARBORLU_INSTANTIATE(clear_mail_of);

}  // namespace arborlu::detail::cuda
