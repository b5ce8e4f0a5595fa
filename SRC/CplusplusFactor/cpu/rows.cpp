#include "CplusplusFactor/cpu/rows.h"

#include <cstring>

#include "CplusplusFactor/cpu/residual.h"
#include "CplusplusFactor/functors/row_functor.h"
#include "base/vectorised.h"

namespace arborlu::detail::cpu {
namespace {

// Each of the next loops takes the usual case in vector instructions. If it returns false, the functor must
// follow.

template <class T>
ARBORLU_VECTORISED bool copy_finite(const GatherEntries<T>& gather, EntryRange entries, Maxima& found) {
  const T* given = gather.given;
  T* values = gather.values;
  Count changed = gather.compare ? 0 : 1, faults = 0;
  if (gather.compare && found.value[GatherEntries<T>::changed] == 0)
    changed = std::equal(given + entries.begin, given + entries.end, values + entries.begin) ? 0 : 1;
#pragma omp simd reduction(+ : faults)
  for (Count e = entries.begin; e < entries.end; ++e)
    faults += rough_magnitude(values[e] = given[e]) <= std::numeric_limits<Real<T>>::max() ? 0 : 1;
  found.raise(GatherEntries<T>::changed, static_cast<double>(changed));
  return faults == 0;
}

template <class T>
ARBORLU_VECTORISED bool find_finite_norms(const Norms<T>& norms, Range rows, Index column, Maxima& found) {
  const T* x = &norms.x(0, column);
  const double* scale = norms.scale;
  double plain = 0, scaled = 0;
  Count faults = 0;
#pragma omp simd reduction(max : plain, scaled) reduction(+ : faults)
  for (Index i = rows.begin; i < rows.end; ++i) {
    const double size = magnitude(Wide<T>(x[i])), share = size * reciprocal_of_scale(scale[i]);
    plain = size > plain ? size : plain;
    scaled = share > scaled ? share : scaled;
    faults += share >= 0 ? 0 : 1;
  }
  found.raise(Norms<T>::plain, plain);
  found.raise(Norms<T>::scaled, scaled);
  return faults == 0;
}

template <class T>
ARBORLU_VECTORISED bool are_nonzero(const T* values, const EntryIndex* chosen, Range rows) {
  Index faults = 0;
#pragma omp simd reduction(+ : faults)
  for (Index i = rows.begin; i < rows.end; ++i) faults += chosen[i] == no_entry ? 1 : 0;
  if (faults > 0) return false;
#pragma omp simd reduction(+ : faults)
  for (Index i = rows.begin; i < rows.end; ++i) faults += values[chosen[i]] == T(0) ? 1 : 0;
  return faults == 0;
}

template <class T>
ARBORLU_VECTORISED void add_columns(T* y, const T* x, Range rows) {
  for (Index i = rows.begin; i < rows.end; ++i) y[i] += x[i];
}

}  // namespace

template <class T>
struct RowLoop<GatherEntries<T>> {
  static void run(const GatherEntries<T>& gather, EntryRange entries, Range /*columns*/, Maxima* found) {
    if (gather.map.source != nullptr || !copy_finite(gather, entries, *found))
      call_for_rows(gather, entries, 0, *found);
  }
};

template <class T>
struct RowLoop<Norms<T>> {
  static void run(const Norms<T>& norms, Range rows, Range columns, Maxima* found) {
    for (Index c = columns.begin; c < columns.end; ++c, ++found)
      if (norms.scale == nullptr || !find_finite_norms(norms, rows, c, *found))
        call_for_rows(norms, rows, c, *found);
  }
};

template <class T>
struct RowLoop<FindFault<T>> {
  static void run(const FindFault<T>& find, Range rows, Range columns, Maxima* found) {
    for (Index c = columns.begin; c < columns.end; ++c, ++found)
      if (find.chosen == nullptr || !are_nonzero(find.x.values, find.chosen, rows))
        call_for_rows(find, rows, c, *found);
  }
};

// A step of refinement adds one column to another, and then copies it.
template <class T>
struct RowLoop<Combine<T>> {
  static void run(const Combine<T>& f, Range rows, Range columns, Maxima* found) {
    const bool plain =
        f.weights == nullptr && !f.conjugated && (f.alphas == nullptr || f.map.segment_of == nullptr);
    for (Index c = columns.begin; c < columns.end; ++c) {
      const bool once = plain && (f.alphas != nullptr ? f.alphas[c] : f.alpha) == Wide<T>(1);
      if (once && f.beta == Wide<T>(1))
        add_columns(&f.y(0, c), &f.x(0, c), rows);
      else if (once && f.beta == Wide<T>(0))
        std::memmove(&f.y(rows.begin, c), &f.x(rows.begin, c), rows.size() * sizeof(T));
      else
        call_for_rows(f, rows, c, *found);
    }
  }
};

// The mirror images of one column's entries follow one another in a row. So the place after the last that was
// found for a column is tried before a search. The functor sees only the entries that differ from their
// images.
template <class T>
struct RowLoop<FindAsymmetry<T>> {
  static void run(const FindAsymmetry<T>& find, EntryRange range, Range /*columns*/, Maxima* found) {
    if (find.images != nullptr) return call_for_rows(find, range, 0, *found);
    constexpr Index remembered = 512;
    const MatrixRows<T> a = find.a;
    const EntryIndex first = find.entries.begin;
    EntryIndex next[remembered] = {};
    for (EntryIndex e = first + range.begin; e < first + range.end; ++e) {
      const Index i = find.rows[e], j = a.index[e];
      if (j > i) {
        e = static_cast<EntryIndex>(a.start[i + 1]) - 1;
        continue;
      }
      EntryIndex& mirror = next[j % remembered];
      if (mirror < a.start[j] || mirror >= a.start[j + 1] || a.index[mirror] != i)
        mirror = static_cast<EntryIndex>(a.lower_bound(j, i));
      if (a.values[e] != a.value(mirror++)) find(e - first, 0, *found);
    }
  }
};

namespace {

template <class Functor>
void run(Count rows, Index columns, const Functor& functor, Maxima* maxima) {
  run_functor(rows, columns, functor, maxima);
}

template <class T>
void run(Count rows, Index columns, const Residual<T>& functor, Maxima* maxima) {
  run_functor(rows, columns, functor, maxima, row_grain / 4);
}

template <class T>
void run(Count entries, Index columns, const FindAsymmetry<T>& functor, Maxima* maxima) {
  run_functor(entries, columns, functor, maxima, light_grain);
}

// A thread takes consecutive rows, a segment at a time, and not the tasks that suit a GPU.
template <class Functor>
void run(Count /*tasks*/, Index columns, const BySegment<Functor>& all, Maxima* /*maxima*/) {
  const Index* segment_of = all.map.segment_of;
  parallel_ranges(all.rows, row_grain, [&](Count begin, Count end) {
    for (Range rows{0, static_cast<Index>(begin)}; rows.end < end;) {
      rows.begin = rows.end;
      while (rows.end < end && segment_of[rows.end] == segment_of[rows.begin]) ++rows.end;
      run_groups(all.functor, rows, columns, [&](Index c, const Maxima& found) {
        for (int k = 0; k < Functor::maxima; ++k)
          merge_shared(all.cells[all.map(rows.begin, c)].value[k], found.value[k], is_count<Functor>(k));
      });
    }
  });
}

}  // namespace

template <class T>
void run_row_functor(Count rows, Index columns, const RowFunctor<T>& functor, Maxima* maxima) {
  std::visit([&](const auto& f) { run(rows, columns, f, maxima); }, functor.functor);
}

ARBORLU_INSTANTIATE(run_row_functor);

}  // namespace arborlu::detail::cpu
