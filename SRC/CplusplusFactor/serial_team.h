// A team for the kernels of search_front.h that consists of one host thread.
#pragma once

#include <algorithm>

#include "CplusplusFactor/search_front.h"

namespace arborlu::detail {

template <class T>
class SerialTeam {
 public:
  static Index rank() { return 0; }
  static Index size() { return 1; }
  static void sync() {}
  static Strongest strongest(Strongest own) { return own; }
  static void solve_lower(Index n, const T* lower, const T* b, T* x) {
    std::copy_n(b, n, x);
    for (Index k = 0; k < n; ++k)
      for (Index i = k + 1; i < n; ++i) x[i] = minus_product(x[i], lower[i + k * search_panel], x[k]);
  }
  SearchScratch<T>& scratch() { return scratch_; }

  static Strongest update_column(const SearchFront<T>& f, Range panel, Index c, const T* upper,
                                 T* __restrict column) {
    Index top = panel.end;
    subtract_panel<256 / sizeof(T)>(f, panel, c, upper, column, top);
    subtract_panel<4>(f, panel, c, upper, column, top);
    subtract_panel<1>(f, panel, c, upper, column, top);
    Strongest strongest{0, f.size, 0};
    for (Index i = panel.end; i < f.candidates; ++i)
      if (const double entry = magnitude(column[i]); entry > strongest.candidate && i != c)
        strongest = {entry, i, 0};
    for (Index i = f.candidates; i < f.size; ++i)
      strongest.other = std::max<double>(strongest.other, magnitude(column[i]));
    return strongest;
  }

 private:
  // Takes as many strips of rows as there are from `top` on.
  template <Index Rows>
  static void subtract_panel(const SearchFront<T>& f, Range panel, Index c, const T* upper, T* column,
                             Index& top) {
    for (; top + Rows <= f.size; top += Rows) {
      T sum[Rows];
      for (Index r = 0; r < Rows; ++r) sum[r] = (&f(top, c))[r];
      for (Index j = 0; j < panel.size(); ++j) {
        const T* const multipliers = &f(top, panel.begin + j);
#pragma omp simd
        for (Index r = 0; r < Rows; ++r) sum[r] = minus_product(sum[r], multipliers[r], upper[j]);
      }
      for (Index r = 0; r < Rows; ++r) column[top + r] = sum[r];
    }
  }

  SearchScratch<T> scratch_;
};

}  // namespace arborlu::detail
