#include "CplusplusFactor/cpu/tile_kernels.h"

#include "CplusplusFactor/cpu/blas.h"
#include "CplusplusFactor/lowrank/compress_tile.h"
#include "CplusplusFactor/lowrank/sweep_strip.h"
#include "base/parallel.h"
#include "base/progress.h"
#include "base/vectorised.h"

namespace arborlu::detail::cpu {
namespace {

constexpr Count narrow_grain = 16;  // A thread takes this many narrow strips, or copies, at a time.

// See lowrank/team.h.
struct OneThread : Workers {
  template <class Term, class Store>
  static void sums(Index count, Index length, Term term, Store store) {
    for (Index c = 0; c < count; ++c) {
      float re = 0, im = 0;
#pragma omp simd reduction(+ : re, im)
      for (Index i = 0; i < length; ++i) {
        const auto value = term(c, i);
        re += real_part(value);
        im += imaginary_part(value);
      }
      if constexpr (is_complex<decltype(term(0, 0))>)
        store(c, {re, im});
      else
        store(c, re);
    }
  }

  template <Index Side, Index Width, class T>
  static void subtract(Index m, Index n, Strided<T> a, const T* x, T* y) {
    if constexpr (Width > 1) {
      subtract_product<T>(m, Width, n, a, {x, 1, Side}, y, Side);
    } else if (a.row_step == 1) {
      for (Index k = 0; k < n; ++k) subtract_multiple(m, a.values + k * a.column_step, x[k], y);
    } else {
      sums(
          m, n, [=](Index i, Index k) { return a.values[i * a.row_step + k] * x[k]; },
          [=](Index i, T sum) { y[i] -= sum; });
    }
  }

  template <Index Side, Index Width, class T>
  static void subtract_outer(Index m, Index n, const T* x, const T* y, T* r) {
    subtract_product<T>(m, n, Width, {x, 1, Side}, {y, Side, 1}, r, m);
  }

  template <Index Side, Index Width, class T>
  static void substitute(Index n, Strided<T> t, bool is_unit, bool forward, T* y) {
    for (Index turn = 0; turn < n; ++turn) {
      const Index k = forward ? turn : n - 1 - turn;
      // With rows that are contiguous a row takes the earlier ones, and otherwise gives to the later ones.
      const bool takes = t.row_step != 1;
      const Range others = takes == forward ? Range{0, k} : Range{k + 1, n};
      const T inverse = is_unit ? T(1) : T(1) / t(k, k);
      for (T* column = y; column < y + Width * Side; column += Side) {
        if (takes)
          subtract<Side, 1>(1, others.size(), t.from(k, others.begin), column + others.begin, column + k);
        column[k] *= inverse;
        if (!takes)
          subtract_multiple(others.size(), t.values + others.begin + k * t.column_step, column[k],
                            column + others.begin);
      }
    }
  }

 private:
  template <class T>
  static void subtract_multiple(Index m, const T* a, T factor, T* y) {
#pragma omp simd
    for (Index i = 0; i < m; ++i) y[i] = minus_product(y[i], a[i], factor);
  }
};

template <class T>
ARBORLU_VECTORISED Index compress_tile(const lowrank::Compression<T>& job, float tolerance) {
  alignas(64) lowrank::CompressionSpace<T> space;
  return lowrank::TileCompressor<OneThread, T>(job, space).run(tolerance);
}

template <class T, Index Width>
ARBORLU_VECTORISED void sweep_strip(const lowrank::Step<T>& step, Index task) {
  alignas(64) lowrank::SweepSpace<T, lowrank::wide_side, Width> space;
  for (Index column = 0; column < step.sweep.width; column += Width)
    lowrank::StripSweeper<OneThread, T, lowrank::wide_side, Width>(step, task, column, space).run();
}

template <class T>
class TileKernels final : public lowrank::Kernels<T> {
 public:
  void compress(const lowrank::Compression<T>* jobs, Index count, float tolerance, Index* ranks) override {
    parallel_for(count, 1, [&](Index k) {
      advance_by(0);  // The call may be cancelled between tiles.
      ranks[k] = compress_tile(jobs[k], tolerance);
    });
  }
  void copy(const lowrank::Copy<T>* jobs, Index count) override {
    parallel_for(count, narrow_grain, [&](Index k) { lowrank::copy_tile<OneThread>(jobs[k]); });
  }
  void sweep(const lowrank::Step<T>& step) override {
    parallel_for(step.count, step.is_narrow ? narrow_grain : 1, [&](Index task) {
      step.sweep.width == 1 ? sweep_strip<T, 1>(step, task) : sweep_strip<T, column_group>(step, task);
    });
  }
};

}  // namespace

template <class T>
std::unique_ptr<lowrank::Kernels<T>> make_tile_kernels() {
  return std::make_unique<TileKernels<T>>();
}

template std::unique_ptr<lowrank::Kernels<float>> make_tile_kernels();
template std::unique_ptr<lowrank::Kernels<Complex<float>>> make_tile_kernels();

}  // namespace arborlu::detail::cpu
