// Eight rows of a work array in the registers of a warp, and the solve's arithmetic on them.
#pragma once

#include "CplusplusFactor/cuda/sweep_pairs.cuh"

namespace arborlu::detail::cuda {

constexpr int warp_pairs = 8;

// Lane 4 g + t has pair g of the rows 2 t and 2 t + 1. The tensor cores see the transpose, whose results have
// the layout of their left operands. So a solved octet is multiplied where it lies.
//
// An octet of the factor is column-major in shared memory, with the leading dimension `pitch`.
template <class T>
struct Octet {
  static constexpr int pitch =
      tile_side + 16 / sizeof(T);  // The padding spreads a warp's reads over the banks.

  Pair<T> row[2];

  // Subtracts the factor's octet times the known rows.
  __device__ void subtract(const T* factor, const Octet& known, Lane lane) {
    using Part = Steps<Real<T>>;
    const T even = factor[2 * lane.t * pitch + lane.g], odd = factor[(2 * lane.t + 1) * pitch + lane.g];
    const Part re{known.row[0].re, known.row[1].re}, im{known.row[0].im, known.row[1].im};
    multiply_add(row[0].re, row[1].re, row[0].im, row[1].im, re, im, -Part{real_part(even), real_part(odd)});
    if constexpr (is_complex<T>)
      multiply_add(row[0].re, row[1].re, row[0].im, row[1].im, im, -re, Part{even.im, odd.im});
  }

  // Solves with an octet that is lower triangular going forward, and upper going backward. `scale` has the
  // inverses of its diagonal.
  template <bool forward>
  __device__ void substitute(const T* factor, const T* scale, Lane lane) {
    constexpr int early = forward ? 0 : 1, late = 1 - early;
    const T* own = factor + 2 * lane.t;
    const T between = own[(2 * lane.t + early) * pitch + late];
    const T early_scale = scale[2 * lane.t + early], late_scale = scale[2 * lane.t + late];
#pragma unroll
    for (int step = 0; step < 4; ++step) {
      Octet solved;
      solved.row[early] = row[early] * early_scale;
      solved.row[late] = minus_multiple(row[late], between, solved.row[early]) * late_scale;
      if (step == 3) {
        *this = solved;
        break;
      }
      const int t = forward ? step : 3 - step;
#pragma unroll
      for (int turn = 0; turn < 2; ++turn) {
        const int k = turn == 0 ? early : late;
        const Pair<T> known = shuffle(solved.row[k], 4 * lane.g + t);
#pragma unroll
        for (int h = 0; h < 2; ++h) {
          const T entry = (forward ? lane.t > t : lane.t < t) ? own[(2 * t + k) * pitch + h] : T(0);
          row[h] = minus_multiple(row[h], entry, known);
        }
      }
    }
  }
};

}  // namespace arborlu::detail::cuda
