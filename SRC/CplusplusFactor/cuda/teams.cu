// The search's teams as blocks of threads.
#include "CplusplusFactor/cuda/speculation.cuh"

namespace arborlu::detail::cuda {
namespace {

constexpr int most_threads = 512;  // Each thread then has enough registers for a row of a panel.

template <class T>
class BlockTeam {
 public:
  __device__ static Index rank() { return thread_index(); }
  __device__ static Index size() { return static_cast<Index>(blockDim.x); }
  __device__ static void sync() { __syncthreads(); }

  __device__ static SearchScratch<T>& scratch() {
    __shared__ SearchScratch<T> shared;
    return shared;
  }

  __device__ static void solve_lower(Index n, const T* lower, const T* b, T* x) {
    static_assert(search_panel <= warp_size);
    if (const int i = rank(); i < warp_size) {
      T own = i < n ? b[i] : T(0);
#pragma unroll 4
      for (int k = 0; k + 1 < n; ++k)
        own = minus_product(own, i > k && i < n ? lower[i + k * search_panel] : T(0), shuffle(own, k));
      x[i] = own;
    }
    sync();
  }

  // Several columns are read before the first is used, since a thread waits long for each.
  __device__ static Strongest update_column(const SearchFront<T>& f, Range panel, Index c, const T* upper,
                                            T* column) {
    constexpr Index batch = 64 / sizeof(T);
    const Index count = panel.size();
    Strongest strongest{0, f.size, 0};
    for (Index i = panel.end + rank(); i < f.size; i += size()) {
      T sum = f(i, c);
      for (Index j = 0; j < count; j += batch) {
        T entries[batch];
        for (Index b = 0; b < batch; ++b) entries[b] = j + b < count ? f(i, panel.begin + j + b) : T(0);
        for (Index b = 0; b < batch; ++b)
          if (j + b < count) sum = minus_product(sum, entries[b], upper[j + b]);
      }
      column[i] = sum;
      const double entry = magnitude(sum);
      if (i != c) strongest.merge(i < f.candidates ? Strongest{entry, i, 0} : Strongest{0, f.size, entry});
    }
    return strongest;
  }

  // A sync must come between two calls.
  __device__ static Strongest strongest(Strongest own) {
    __shared__ Strongest by_warp[most_threads / warp_size];
    const int lane = rank() % warp_size;
    own = of_warp(own);
    if (lane == 0) by_warp[rank() / warp_size] = own;
    sync();
    return size() == warp_size ? own : of_warp(by_warp[lane < size() / warp_size ? lane : 0]);
  }

 private:
  __device__ static Strongest of_warp(Strongest s) {
    for (int step = warp_size / 2; step > 0; step /= 2)
      s.merge({__shfl_xor_sync(whole_warp, s.candidate, step), __shfl_xor_sync(whole_warp, s.row, step),
               __shfl_xor_sync(whole_warp, s.other, step)});
    return s;
  }
};

template <class T, class Functor>
__global__ void __launch_bounds__(most_threads, 2) search_kernel(const __grid_constant__ Functor functor) {
  BlockTeam<T> team;
  functor(team, static_cast<Index>(blockIdx.x));
}

// Searches one panel of each large front, and tries it without exchanges first.
template <class T>
__global__ void __launch_bounds__(most_threads, 1)
    search_rounds_kernel(const __grid_constant__ SearchPanels<T> panels) {
  BlockTeam<T> team;
  const auto task = static_cast<Index>(blockIdx.x), place = panels.first_front + task;
  SearchFront<T> f = panels.level.fronts[place];
  const bool open = !f.done && f.rigour == Rigour::whole_column && f.eliminated < f.live;
  const Index taken = open ? Speculation<T>(f, panels.thresholds, team.scratch()).run() : 0;
  if (taken == 0) return panels(team, task);
  if (team.rank() != 0) return;
  f.eliminated += taken;
  f.done = f.eliminated == f.candidates;
  panels.level.fronts[place] = f;
  panels.outcomes[place] = f.done ? f.eliminated : none;
  panels.marshal(f, task, f.eliminated - taken);
}

}  // namespace

template <class T>
void run_teams(Queue queue, Index tasks, Index rows, const TeamFunctor<T>& functor) {
  const int threads = std::clamp(round_up(rows, warp_size), warp_size, most_threads);
  if (const auto* panels = std::get_if<SearchPanels<T>>(&functor);
      panels != nullptr && panels->solves != nullptr)
    return launch(queue, {blocks(tasks), threads}, search_rounds_kernel<T>, *panels);
  std::visit(
      [&]<class Functor>(const Functor& f) {
        launch(queue, {blocks(tasks), threads}, search_kernel<T, Functor>, f);
      },
      functor);
}

#define INSTANTIATE(T) template void run_teams<T>(Queue, Index, Index, const TeamFunctor<T>&);
ARBORLU_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace arborlu::detail::cuda
