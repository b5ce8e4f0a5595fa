// A warp takes some consecutive rows. Teams of its lanes sum them, and then one lane finishes each. The teams
// depend on the pattern alone, so the sums repeat bit for bit. The values of a transpose lie anywhere, so
// teams would gain nothing there, and a thread takes each row.
#include "CplusplusFactor/cuda/products.h"

#include "CplusplusFactor/cuda/vector_kernel.cuh"

namespace arborlu::detail::cuda {
namespace {

constexpr int warps = vector_threads / warp_size;
constexpr int batch = 4;         // The entries that a lane loads at once.
constexpr int lane_share = 8;    // A team is large enough to leave a lane this many of the mean row.
constexpr int largest_team = 8;  // A larger one would spend more time on adding up its lanes than on its row.

// A warp takes fewer than 32 rows unless that leaves this many warps, because it then ends sooner.
constexpr Count ample_warps = 4096;

// What is summed for one row: entries of A, or the sums of a long row's pieces.
struct Terms {
  Count begin;
  int count;
  bool are_pieces;
  double scale;

  __device__ Terms of_lane(int lane) const {
    const int both = shuffle(are_pieces ? ~count : count, lane);
    return {shuffle(begin, lane), both < 0 ? ~both : both, both < 0, shuffle(scale, lane)};
  }
};

template <class T>
__device__ RowSum<T> sum_of_lane(const RowSum<T>& sum, int lane, bool scaled) {
  return {shuffle(sum.product, lane), shuffle(sum.magnitude, lane), shuffle(sum.norm, lane),
          shuffle(sum.largest, lane), scaled ? shuffle(sum.scaled_norm, lane) : 0};
}

// One lane's part of a sum, in a team of `size`. Only the pieces of long rows are `scaled`.
template <bool scaled, class T>
__device__ RowSum<T> sum_entries(const MatrixRows<T>& a, const T* x, Terms terms, int size) {
  const int rank = thread_index() & (size - 1);
  const Index* index = a.index + terms.begin + rank;
  const T* values = a.values + terms.begin + rank;
  asm("" : "+l"(x));  // Otherwise the address of the column is computed again for each entry.
  RowSum<T> sum{0, 0, 0, 0, 0};
#pragma unroll 1
  for (int left = terms.count - rank; left > 0; left -= batch * size) {
    Index columns[batch] = {};
    T entries[batch] = {}, known[batch] = {};
#pragma unroll
    for (int n = 0; n < batch; ++n, index += size, values += size) {
      if (n * size < left) columns[n] = __ldg(index);
      if (n * size < left) entries[n] = *values;
    }
#pragma unroll
    for (int n = 0; n < batch; ++n)
      if (n * size < left) known[n] = *offset(x, columns[n], 1);
#pragma unroll
    for (int n = 0; n < batch; ++n) {
      const Wide<T> entry = Wide<T>(entries[n]) * terms.scale;
      sum.add(entry, known[n]);
      if (scaled && n * size < left) sum.scaled_norm += magnitude(entry) * a.column_scale[columns[n]];
    }
  }
  return sum;
}

template <class T>
__device__ RowSum<T> sum_pieces(const RowSum<T>* pieces, Terms terms, int size) {
  RowSum<T> sum{0, 0, 0, 0, 0};
#pragma unroll 1
  for (int k = thread_index() & (size - 1); k < terms.count; k += size) sum += pieces[terms.begin + k];
  return sum;
}

// The whole warp calls this.
template <class T>
__device__ RowSum<T> sum_over_team(RowSum<T> sum, int size, bool scaled) {
#pragma unroll 1
  for (int distance = size / 2; distance > 0; distance /= 2)
    sum += sum_of_lane(sum, thread_index() ^ distance, scaled);
  return sum;
}

// Columns vary fastest among the blocks, so that they share rows of A through the cache.
__device__ Count row_block() { return blockIdx.y + Count{blockIdx.z} * gridDim.y; }

Shape shape_for(Count row_blocks, Index columns) {
  const Count layers = std::max<Count>(divide_up(row_blocks, most_blocks), 1);
  dim3 grid = blocks(columns, divide_up(row_blocks, layers));
  grid.z = static_cast<unsigned>(layers);
  return {grid, vector_threads, 0, Start::early};
}

template <class T>
__global__ void __launch_bounds__(vector_threads)
    pieces_kernel(const __grid_constant__ SumPieces<T> f, Count count) {
  take_turn();
  const auto c = static_cast<Index>(blockIdx.x);
  const Count p = (row_block() * vector_threads + threadIdx.x) / largest_team;
  const RowPiece piece = p < count ? f.a.pieces[p] : RowPiece{};
  const Terms terms{piece.begin, static_cast<int>(piece.end - piece.begin), false, f.a.row_scale[piece.row]};
  const RowSum<T> sum =
      sum_over_team(sum_entries<true>(f.a, &f.x(0, c), terms, largest_team), largest_team, true);
  if (p < count && threadIdx.x % largest_team == 0) f.partial(static_cast<Index>(p), c) = sum;
}

template <class T>
ARBORLU_HD const SubtractProduct<T>& product_of(const SubtractProduct<T>& functor) {
  return functor;
}

template <class T>
ARBORLU_HD const SubtractProduct<T>& product_of(const Residual<T>& functor) {
  return functor.product;
}

template <class T>
__device__ Terms terms_of(const MatrixRows<T>& a, Index i) {
  if (!a.is_long(i))
    return {a.start[i], static_cast<int>(a.start[i + 1] - a.start[i]), false, a.row_scale[i]};
  const Range pieces = a.pieces_of(i);
  return {pieces.begin, pieces.size(), true, 1};
}

template <class T, class Functor>
__global__ void __launch_bounds__(vector_threads, is_complex<T> ? 3 : 4)
    product_kernel(const __grid_constant__ Functor functor, Count rows, int warp_rows, Maxima* maxima) {
  take_turn();
  const SubtractProduct<T>& p = product_of(functor);
  const auto c = static_cast<Index>(blockIdx.x);
  const int lane = thread_index() % warp_size;
  const Count k = (row_block() * warps + thread_index() / warp_size) * warp_rows + lane;
  const bool has_row = lane < warp_rows && k < rows;
  const auto i = static_cast<Index>(k);
  if (has_row && p.b.values != nullptr) asm volatile("prefetch.global.L2 [%0];" ::"l"(&p.b(i, c)));
  const Terms own = has_row ? terms_of(p.a, i) : Terms{};
  const bool has_pieces = __any_sync(whole_warp, own.are_pieces) != 0;

  // The teams suit the mean row. Rows that are far longer come last, and have the whole warp.
  const int total = __reduce_add_sync(whole_warp, own.count);
  int shift = 0;
  while ((warp_rows << shift) < warp_size ||
         ((1 << shift) < largest_team && (lane_share * warp_rows << shift) < total))
    ++shift;
  const int most = 4 * batch << shift;
  unsigned heavy = __ballot_sync(whole_warp, own.count > most);
  RowSum<T> sum{0, 0, 0, 0, 0};
#pragma unroll 1
  for (int next = 0; next < warp_rows || heavy != 0; next += warp_size >> shift) {
    const bool whole = next >= warp_rows;
    const int first = whole ? __ffs(static_cast<int>(heavy)) - 1 : next, bits = whole ? 5 : shift;
    if (whole) heavy &= heavy - 1;
    Terms terms = own.of_lane(first + (lane >> bits));
    if (!whole && terms.count > most) terms.count = 0;
    RowSum<T> found = terms.are_pieces ? sum_pieces(p.partial.values + c * p.partial.ld, terms, 1 << bits)
                                       : sum_entries<false>(p.a, &p.x(0, c), terms, 1 << bits);
    if (bits > 0)
      found = sum_of_lane(sum_over_team(found, 1 << bits, has_pieces), (lane - first) << bits, has_pieces);
    if (lane >= first && lane < first + (warp_size >> bits)) sum = found;
  }
  Maxima found{};
  if (has_row) functor.finish(i, c, sum, found);
  if constexpr (Functor::maxima > 0) merge_in_block<Functor>(found, maxima[c]);
}

template <class T, class Functor>
void launch_product(Queue queue, Count rows, Index columns, const Functor& functor, Maxima* maxima) {
  if (!product_of(functor).a.is_plain()) return launch_functor(queue, rows, columns, functor, maxima);
  int warp_rows = warp_size;
  while (warp_rows > warp_size / largest_team && rows < ample_warps * warp_rows) warp_rows /= 2;
  if (Functor::maxima > 0) clear_words(queue, maxima, columns * Count{sizeof(Maxima)});
  launch(queue, shape_for(divide_up<Count>(rows, Count{warps} * warp_rows), columns),
         product_kernel<T, Functor>, functor, rows, warp_rows, maxima);
}

}  // namespace

template <class T>
void launch_sums(Queue queue, Count rows, Index columns, const SumPieces<T>& functor, Maxima* maxima) {
  if (!functor.a.is_plain()) return launch_functor(queue, rows, columns, functor, maxima);
  launch(queue, shape_for(divide_up<Count>(rows, vector_threads / largest_team), columns), pieces_kernel<T>,
         functor, rows);
}

template <class T>
void launch_sums(Queue queue, Count rows, Index columns, const SubtractProduct<T>& functor, Maxima* maxima) {
  launch_product<T>(queue, rows, columns, functor, maxima);
}

template <class T>
void launch_sums(Queue queue, Count rows, Index columns, const Residual<T>& functor, Maxima* maxima) {
  launch_product<T>(queue, rows, columns, functor, maxima);
}

#define INSTANTIATE(T)                                                                \
  template void launch_sums(Queue, Count, Index, const SumPieces<T>&, Maxima*);       \
  template void launch_sums(Queue, Count, Index, const SubtractProduct<T>&, Maxima*); \
  template void launch_sums(Queue, Count, Index, const Residual<T>&, Maxima*);
ARBORLU_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace arborlu::detail::cuda
