// A bundle of small fronts in a sweep of several columns. The block first brings all that describes them into
// shared memory. Then a thread takes one pair of columns of one front, whose pivots stay in its registers.
#pragma once

#include "CplusplusFactor/cuda/sweep_pairs.cuh"

namespace arborlu::detail::cuda {

template <class T>
struct BundleMemory {
  static constexpr int depth = 12;  // The rows that a thread fetches at once.

  struct Header {
    Count inbox, outbox;
    Index first;
    int size, pivots, place;
  };

  Pair<T> fetched[depth][sweep_threads];
  alignas(16) std::byte descriptions[bundle_bytes<T>];
  Header headers[most_bundled_fronts];
};

// One front of a bundle, as it lies in shared memory.
template <class T>
struct BundledFront : BundleMemory<T>::Header {
  struct alignas(alignof(Pair<T>)) TwoEntries {
    T first, second;
  };

  BundleLayout<T> layout;

  __device__ explicit BundledFront(const typename BundleMemory<T>::Header& header)
      : BundleMemory<T>::Header(header), layout(header.size, header.pivots) {}

  template <class Item>
  __device__ Item* at(int bytes) const {
    return reinterpret_cast<Item*>(dynamic_shared<BundleMemory<T>>()->descriptions + this->place + bytes);
  }

  // Row i of the factor, padded with zeros. The diagonal is inverted.
  __device__ T* row(int i) const { return at<T>(0) + i * layout.pitch; }
  __device__ TwoEntries two_entries(int i, int k) const { return *reinterpret_cast<TwoEntries*>(row(i) + k); }
  __device__ Divisor<T>* divisors() const { return at<Divisor<T>>(layout.divisors); }
  // For each row of the update: its slot in the parent's inbox going forward, and its position going
  // backward.
  __device__ Index* targets() const { return at<Index>(layout.targets); }
  __device__ Index* starts() const { return at<Index>(layout.starts); }
};

template <class T, bool forward>
class BundledSolve {
 public:
  __device__ BundledSolve(const WideSweep<T>& sweep, const BundledFront<T>& front, int pair)
      : s_(sweep),
        f_(front),
        own_(s_.row(s_.x, f_.first) + pair),
        source_((forward ? s_.row(s_.inbox, f_.inbox) : s_.row(s_.x, 0)) + pair),
        outbox_(s_.row(s_.inbox, f_.outbox) + pair),
        count_(forward ? f_.starts()[f_.size] : f_.size - f_.pivots) {}

  __device__ void run() {
#pragma unroll
    for (int k = 0; k < most; ++k) x_[k] = k < f_.pivots ? *offset(own_, k, s_.pitch()) : Pair<T>(0);
    fetch();
    if constexpr (forward)
      go_forward();
    else
      go_backward();
  }

 private:
  static constexpr int most = most_bundled_pivots, depth = BundleMemory<T>::depth;

  __device__ static Pair<T>& fetched(int n) {
    return dynamic_shared<BundleMemory<T>>()->fetched[n][threadIdx.x];
  }

  // The rows that come in are the inbox's going forward, and the solution's going backward.
  __device__ void fetch() {
    const int end = min(count_ - taken_, depth);
#pragma unroll 1
    for (int n = 0; n < end; ++n)
      copy_pair(&fetched(n), offset(source_, forward ? taken_ + n : f_.targets()[taken_ + n], s_.pitch()),
                true);
    await_own_copies();
    first_fetched_ = taken_;
  }

  __device__ Pair<T> take() {
    if (taken_ == first_fetched_ + depth) fetch();
    return fetched(taken_++ - first_fetched_);
  }

  __device__ Pair<T> add_received(Pair<T> sum, int i) {
#pragma unroll 1
    for (const int end = f_.starts()[i + 1]; taken_ < end;) sum += take();
    return sum;
  }

  // Calls visit(x of pivot k, entry (i, k)) for k below `end`, and for a zero entry if `end` is odd.
  template <class Visit>
  __device__ void along_row(int i, int end, Visit visit) {
#pragma unroll
    for (int k = 0; k < most; k += 2) {
      if (k >= end) break;
      const auto [first, second] = f_.two_entries(i, k);
      visit(k, first);
      visit(k + 1, second);
    }
  }

  __device__ void go_forward() {
#pragma unroll
    for (int i = 0; i < most; ++i) {
      if (i >= f_.pivots) break;
      Pair<T> sum = add_received(x_[i], i);
      along_row(i, i, [&](int k, T entry) {
        if (k < i) sum = minus_multiple(sum, entry, x_[k]);
      });
      *offset(own_, i, s_.pitch()) = x_[i] = s_.upper ? sum * f_.row(i)[i] : sum;
    }
#pragma unroll 1
    for (int i = f_.pivots; i < f_.size; ++i) {
      Pair<T> sum = add_received(0, i);
      along_row(i, f_.pivots, [&](int k, T entry) { sum = minus_multiple(sum, entry, x_[k]); });
      *offset(outbox_, f_.targets()[i - f_.pivots], s_.pitch()) = sum;
    }
  }

  __device__ void divide() {
    Pair<T> before = 0;
#pragma unroll
    for (int k = 0; k < most; ++k) {
      if (k >= f_.pivots) break;
      const Pair<T> own = x_[k];
      x_[k] = s_.divide(f_.divisors()[k], before, own, k + 1 < most ? x_[(k + 1) % most] : Pair<T>(0));
      before = own;
    }
  }

  __device__ void go_backward() {
    if (s_.divides()) divide();
#pragma unroll 1
    for (int i = f_.pivots; i < f_.size; ++i) {
      const Pair<T> known = take();
      along_row(i, f_.pivots, [&](int k, T entry) { x_[k] = minus_multiple(x_[k], entry, known); });
    }
#pragma unroll
    for (int i = most - 1; i >= 0; --i) {
      if (i >= f_.pivots) continue;
      const Pair<T> known = s_.upper ? x_[i] * f_.row(i)[i] : x_[i];
      *offset(own_, i, s_.pitch()) = known;
      along_row(i, i, [&](int k, T entry) {
        if (k < i) x_[k] = minus_multiple(x_[k], entry, known);
      });
    }
  }

  const WideSweep<T>& s_;
  const BundledFront<T>& f_;
  Pair<T>*own_, *source_, *outbox_;
  int count_, taken_ = 0, first_fetched_ = 0;
  Pair<T> x_[most];
};

// `size` threads call this together, and each takes some of the front's rows.
template <bool forward, class T>
__device__ void describe_bundled(const WideSweep<T>& s, const Front& f, const BundledFront<T>& to, int rank,
                                 int size) {
  for (int i = rank; i < f.size; i += size) {
    const Strided<T> row = i < f.pivots ? s.triangle(f).from(i, 0) : s.panel(f).from(i - f.pivots, 0);
#pragma unroll 2
    for (int k = 0; k < to.layout.pitch; ++k)
      copy_async(to.row(i) + k, offset(row.values, k, static_cast<int>(row.column_step)),
                 k <= i && k < f.pivots);
    if (i >= f.pivots)
      copy_async(to.targets() + i - f.pivots, (forward ? s.inbox_slots : s.list) + f.list + i - f.pivots,
                 true);
    if (forward)
      copy_async(to.starts() + i + 1, s.inbox_starts + f.inbox_starts() + i + 1, f.children.size() > 0);
  }
  if (forward && rank == 0) to.starts()[0] = 0;
  if (!forward && s.divides())
    for (int i = rank; i < f.pivots; i += size) to.divisors()[i] = s.divisor(f.first + i);
}

template <bool forward, class T>
__device__ void solve_bundle(const WideSweep<T>& s, const SweepTask& task) {
  constexpr int describers = sweep_threads / most_bundled_fronts;
  auto& headers = dynamic_shared<BundleMemory<T>>()->headers;
  int* raised = nullptr;
  if (const int m = thread_index() / describers, rank = thread_index() % describers; m < task.members) {
    const Member member = s.lists.members[task.first + m];
    const Front f = s.fronts[member.front];
    const Link link = s.lists.links[member.front];
    const BundledFront<T> to({f.inbox, f.outbox, f.first, f.size, f.pivots, member.place});
    describe_bundled<forward>(s, f, to, rank, describers);
    if (rank == 0) {
      headers[m] = to;
      if (forward ? link.parent != none : f.children.size() > 0)
        raised = s.counter(forward ? link.parent : member.front);
      if (const Index awaited = forward ? link.arrivals : link.parent_strips; awaited > 0)
        await_count(s.counter(forward ? member.front : link.parent), awaited);
    }
    await_own_copies();
    if (s.upper)
      for (int i = rank; i < f.pivots; i += describers) to.row(i)[i] = reciprocal(to.row(i)[i]);
  }
  __syncthreads();
  const int shift = s.pairs() > 16 ? 5 : s.pairs() > 8 ? 4 : 3, pair = thread_index() & ((1 << shift) - 1);
  if (pair < s.pairs())
#pragma unroll 1
    for (int m = thread_index() >> shift; m < task.members; m += sweep_threads >> shift)
      BundledSolve<T, forward>(s, BundledFront<T>(headers[m]), pair).run();
  __syncthreads();
  if (raised != nullptr) raise_count(raised, 1);
}

}  // namespace arborlu::detail::cuda
