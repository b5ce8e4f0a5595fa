// Finds the X and Y of one tile by a randomized range finder, with a fixed seed.
//
// Each round takes an orthonormal basis Q of R R^H G for a few random columns G, and moves Q Q^H R from the
// remainder R into X Y^T. The remainder is kept and measured, so the tolerance holds whatever the luck.
#pragma once

#include "CplusplusFactor/lowrank/team.h"
#include "base/scramble.h"

namespace arborlu::detail::lowrank {

// The memory of one team.
template <class T>
struct CompressionSpace {
  T left[wide_side * round_width<T>], right[wide_side * round_width<T>];
  T sums[wide_side];
  float weights[wide_side];
  float remainder;  // The square of its Frobenius norm.
};

template <class Team, class T>
class TileCompressor {
 public:
  ARBORLU_HD TileCompressor(const Compression<T>& job, CompressionSpace<T>& space)
      : job_(job), space_(space), m_(job.rows), n_(job.columns) {}

  // Returns the rank, or none if the tile should stay dense.
  ARBORLU_HD Index run(float tolerance) {
    const float allowed = tolerance * tolerance;
    load();
    float remainder = measure();
    Index rank = 0;
    for (; std::isfinite(remainder) && remainder > allowed && rank < job_.highest_rank(); rank += width) {
      take_round(rank);
      remainder = measure();
    }
    if (!(remainder <= allowed)) return none;
    if (rank == 0) return 0;
    // The last round seldom needs all its columns, and its last ones matter least.
    sum_squares(width, n_, space_.right, wide_side);
    for (Index c = width - 1; c > 0 && (remainder += real_part(space_.sums[c])) <= allowed; --c) --rank;
    return rank <= job_.highest_rank() ? rank : none;
  }

 private:
  static constexpr Index width = round_width<T>;

  ARBORLU_HD static float square(T z) { return real_part(conjugate(z) * z); }

  // An error in L is multiplied by U, which is large where its pivots are. An error in U counts against its
  // pivots where those are small.
  ARBORLU_HD void load() {
    Team::each(0, n_, [&](Index j) {
      const float pivot = rough_magnitude(job_.pivots[j]);
      space_.weights[j] = std::fmax(job_.upper ? 1 / pivot : pivot, 1.0F);
    });
    Team::sync();
    Team::each_entry({0, m_}, {0, n_},
                     [&](Index i, Index j) { job_.work[i + j * m_] = job_.tile(i, j) * space_.weights[j]; });
    Team::sync();
  }

  ARBORLU_HD void sum_squares(Index columns, Index rows, const T* a, Index ld) {
    Team::sums(
        columns, rows, [=](Index j, Index i) { return square(a[i + j * ld]); },
        [&](Index j, float sum) { space_.sums[j] = sum; });
    Team::sync();
  }

  ARBORLU_HD float measure() {
    sum_squares(n_, m_, job_.work, m_);
    Team::sums(
        1, n_, [&](Index, Index j) { return real_part(space_.sums[j]); },
        [&](Index, float sum) { space_.remainder = sum; });
    Team::sync();
    return space_.remainder;
  }

  // Gram-Schmidt with two passes. A column that loses much in the second was all rounding errors, and is
  // cleared. The result is conjugated, so that products with R^T can stand for those with R^H.
  ARBORLU_HD void orthonormalise(T* panel, Index rows) {
    const T* const dots = space_.sums;
    for (Index c = 0; c < width; ++c)
      for (const bool is_last : {false, true}) {
        T* const column = panel + c * wide_side;
        Team::sums(
            c + 1, rows, [=](Index k, Index i) { return conjugate(panel[i + k * wide_side]) * column[i]; },
            [&](Index k, T sum) { space_.sums[k] = sum; });
        Team::sync();
        const float before = real_part(dots[c]);
        float after = before;
        for (Index k = 0; k < c; ++k) after -= square(dots[k]);
        const bool is_sound = after > before / 2 && after > std::numeric_limits<float>::min();
        const float scale = is_sound ? 1 / std::sqrt(after) : 0;
        // Each row stays with one thread, so these loops need not wait for each other.
        for (Index k = 0; k < c; ++k)
          Team::each(0, rows, [=, dot = dots[k]](Index i) {
            column[i] = minus_product(column[i], panel[i + k * wide_side], dot);
          });
        if (is_last) Team::each(0, rows, [=](Index i) { column[i] = column[i] * scale; });
        Team::sync();
      }
    Team::each_entry({0, rows}, {0, is_complex<T> ? width : 0}, [&](Index i, Index c) {
      panel[i + c * wide_side] = conjugate(panel[i + c * wide_side]);
    });
    Team::sync();
  }

  ARBORLU_HD void take_round(Index rank) {
    T *const left = space_.left, *const right = space_.right;
    const Strided<T> r{job_.work, 1, m_};
    Team::each_entry({0, m_}, {0, width}, [&](Index i, Index c) {
      const auto bits = static_cast<std::int32_t>(scramble(1 + i + (rank + c) * wide_side));
      left[i + c * wide_side] = static_cast<float>(bits) * 0x1p-31F;
    });
    negative_product<Team, wide_side, width>(n_, m_, r.transposed(), left, right);
    orthonormalise(right, n_);
    negative_product<Team, wide_side, width>(m_, n_, r, right, left);
    orthonormalise(left, m_);
    negative_product<Team, wide_side, width>(n_, m_, r.transposed(), left, right);
    Team::each_entry({0, m_}, {0, width}, [&](Index i, Index c) {
      job_.x()[i + (rank + c) * m_] = left[i + c * wide_side] = -conjugate(left[i + c * wide_side]);
    });
    Team::each_entry({0, n_}, {0, width}, [&](Index j, Index c) {
      job_.y()[j + (rank + c) * n_] = right[j + c * wide_side] * (1 / space_.weights[j]);
    });
    Team::sync();
    Team::template subtract_outer<wide_side, width>(m_, n_, left, right, job_.work);
    Team::sync();
  }

  const Compression<T> job_;
  CompressionSpace<T>& space_;
  const Index m_, n_;
};

}  // namespace arborlu::detail::lowrank
