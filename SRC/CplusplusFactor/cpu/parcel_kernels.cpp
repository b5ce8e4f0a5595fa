#include "CplusplusFactor/cpu/parcel_kernels.h"

#include "CplusplusFactor/cpu/lines.h"
#include "base/vectorised.h"

namespace arborlu::detail::cpu {
namespace {

template <class T>
constexpr Index most_lines = parcel_places<T> / places_per_line;

// Calls visit(line, positions) for each range of the pivots' positions, with the line of its first.
template <class Visit>
void for_positions(const Parcel& parcel, Visit visit) {
  Count line = 0;
  for (const Range positions : parcel.positions) {
    visit(line, positions);
    line += positions.size();
  }
}

template <class T>
void subtract_twice(T* target, const T* left, T right) {
  if constexpr (is_complex<T>) {
    for (Index i = 0; i < 2; ++i) target[i] = minus_product(target[i], left[i], right);
  } else {
    using Two [[gnu::vector_size(2 * sizeof(T)), gnu::aligned(sizeof(T)), gnu::may_alias]] = T;
    *reinterpret_cast<Two*>(target) -= *reinterpret_cast<const Two*>(left) * right;
  }
}

template <class T>
__attribute__((noinline)) T admit_closely(const Pivoting<T>& pivoting, const Parcel& parcel, Index line,
                                          T pivot) {
  const Range* positions = parcel.positions.data();
  for (; line >= positions->size(); ++positions) line -= positions->size();
  return pivoting.admit(pivot, pivoting.kind(positions->begin + line));
}

// Eliminates a parcel's pivots in its work array.
template <class T, bool Symmetric>
class Elimination {
 public:
  Elimination(const Pivoting<T>& pivoting, const Parcel& parcel, T* work, T* inverses)
      : pivoting_(pivoting),
        parcel_(parcel),
        work_(work),
        lower_(work + parcel.pivots),
        undivided_(work + parcel.sums),
        inverses_(inverses),
        hermitian_(is_hermitian(pivoting.symmetry)) {}

  void run() {
    T* const work = work_;
    const Parcel::Local* const singles = parcel_.singles.data();
    const Parcel::Entry* const entries = parcel_.factors[0].entries.data();
    const Parcel::Product *const products = parcel_.products.data(), *const twins = parcel_.twins.data();
    Count single = 0, entry = 0, pair = 0, product = 0, twin = 0;
    for (const Parcel::Wave wave : parcel_.waves) {
      for (; single < wave.singles; ++single) take_single(singles[single]);
      for (; entry < wave.single_entries; ++entry)
        lower_[entry] = keep(entry) * inverses_[entries[entry].pivot];
      for (; Symmetric && pair < wave.pairs; ++pair) entry = take_pair(parcel_.pairs[pair], entry);
#pragma GCC unroll 2
      for (; product < wave.products; ++product) {
        const auto& [target, left, right] = products[product];
        work[target] = minus_product(work[target], work[left], work[right]);
      }
#pragma GCC unroll 2
      for (; twin < wave.twins; ++twin) {
        const auto& [target, left, right] = twins[twin];
        subtract_twice(work + target, work + left, work[right]);
      }
    }
    int excessive = 0;
#pragma omp simd reduction(| : excessive)
    for (Count e = 0; e < entry; ++e) excessive |= pivoting_.is_excessive(lower_[e]) ? 1 : 0;
    if (excessive != 0) pivoting_.flag(breakdown);
  }

 private:
  // Most pivots are admitted as they are, whatever their kind.
  void take_single(Index line) {
    T pivot = work_[line];
    if (is_complex<T> && Symmetric && hermitian_) work_[line] = pivot = real_part(pivot);
    const Real<T> size = Symmetric && is_definite_ ? real_part(pivot) : rough_magnitude(pivot);
    if (!(size > least_ && size <= std::numeric_limits<Real<T>>::max())) [[unlikely]]
      work_[line] = pivot = admit_closely(pivoting_, parcel_, line, pivot);
    inverses_[line] = T(1) / pivot;
  }

  // Returns where the pair's entries of L end.
  Count take_pair(const Parcel::Pair& pair, Count first) {
    T* const top = work_ + pair.line;
    const PairInverse<T> inverse(top[0], work_[pair.below], top[1], hermitian_);
    pivoting_.record_pair(pair.position, top[0], work_[pair.below], top[1]);
    std::copy_n(pivoting_.diagonal + pair.position, 2, top);
    for (Count e = first; e < first + pair.rows; ++e) {
      const T left = keep(e), right = keep(e + pair.rows);
      lower_[e] = inverse.first(left, right);
      lower_[e + pair.rows] = inverse.second(left, right);
    }
    return first + 2 * Count{pair.rows};
  }

  // Returns an entry of L that is yet to be divided. The products of a symmetric matrix need it again.
  T keep(Count e) {
    const T value = lower_[e];
    if constexpr (Symmetric) undivided_[e] = conjugate_if(hermitian_, value);
    return value;
  }

  const Pivoting<T>& pivoting_;
  const Parcel& parcel_;
  T *const work_, *const lower_, *const undivided_, *const inverses_;
  const bool hermitian_, is_definite_ = pivoting_.symmetry == Symmetry::definite;
  const Real<T> least_ = std::max(pivoting_.small, pivoting_.negligible);
};

template <class T>
ARBORLU_VECTORISED void eliminate_parcel(const FrontView<T>& view, const Entries<T> entries,
                                         const Parcel& parcel, T* work, T* packed) {
  std::fill_n(work, parcel.sums, T(0));
  const Parcel::Local* place = parcel.slot_places.data();
  for (const EntryRange slots : parcel.slots)
#pragma GCC unroll 2
    for (Count slot = slots.begin; slot < slots.end; ++slot) work[*place++] = entries[slot];
  for (const Parcel::Link link : parcel.gathered) work[link.inside] += view.arena[link.outside];
  if (parcel.symmetric) {
    T inverses[most_lines<T>];
    Elimination<T, true>(view.pivoting, parcel, work, inverses).run();
  } else {
    Elimination<T, false>(view.pivoting, parcel, work, packed + parcel.factor_entries()).run();
  }
}

// Solves with L or with D^-1 U, for `Width` columns at a time.
template <class T, Index Width, bool Upper>
ARBORLU_VECTORISED void sweep_lines(const Sweep<T>& sweep, const Parcel& parcel, const T* packed,
                                    bool forward) {
  const Parcel::Factor& factor = parcel.factors[Upper ? 1 : 0];
  const Parcel::Entry* const entries = factor.entries.data();
  const Count count = std::ssize(factor.entries);
  const T* const values = packed + (Upper ? parcel.factors[0].entries.size() : 0);
  const T* const inverses = values + count;
  const auto value = [=](Count e) { return Upper ? values[e] * inverses[entries[e].pivot] : values[e]; };
  alignas(64) Line<T, Width> lines[most_lines<T>];
  Line<T, Width>* const outer = lines + parcel.pivots;
  for (Index column = 0; column < sweep.width; column += Width) {
    const Lines<T, Width> x{sweep.x + column, sweep.width}, inbox{sweep.inbox + column, sweep.width};
    const auto move_pivots = [&](bool inward) {
      const bool divides = Upper && inward != forward;
      for_positions(parcel, [&](Count line, Range positions) {
        const Lines<T, Width> own{reinterpret_cast<T*>(lines + line), Width},
            given{x.row(positions.begin), sweep.width};
        (inward ? own : given)
            .take(inward ? given : own, positions.size(), divides ? inverses + line : nullptr);
      });
    };
    move_pivots(true);
    if (forward) {
      std::fill_n(outer, factor.outer.size(), Line<T, Width>{});
      for (const Parcel::Link link : factor.received) lines[link.inside].add(inbox.load(link.outside));
#pragma GCC unroll 4
      for (Count e = 0; e < count; ++e) lines[entries[e].line].subtract(value(e), lines[entries[e].pivot]);
      for (Index i = 0; i < length(factor.outer); ++i) inbox.store(factor.outgoing[i], outer[i]);
    } else {
      for (Index i = 0; i < length(factor.outer); ++i) outer[i] = x.load(factor.outer[i]);
#pragma GCC unroll 4
      for (Count e = count - 1; e >= 0; --e)
        lines[entries[e].pivot].subtract(value(e), lines[entries[e].line]);
    }
    move_pivots(false);
  }
}

}  // namespace

template <class T>
void factor_parcel(const FrontView<T>& view, const Entries<T>& entries, const Parcel& parcel, T* work,
                   T* packed) {
  eliminate_parcel(view, entries, parcel, work, packed);
  std::copy_n(work + parcel.pivots, parcel.factor_entries(), packed);
  for_positions(parcel, [&](Count line, Range positions) {
    std::copy_n(work + line, positions.size(), view.pivoting.diagonal + positions.begin);
  });
}

template <class T>
void sweep_parcel(const Sweep<T>& sweep, const Parcel& parcel, const T* packed, bool forward) {
  const auto with_width = [&]<Index Width>() {
    (sweep.upper ? sweep_lines<T, Width, true> : sweep_lines<T, Width, false>)(sweep, parcel, packed,
                                                                               forward);
  };
  sweep.width == 1 ? with_width.template operator()<1>() : with_width.template operator()<column_group>();
}

template <class T>
void unpack_parcel(const FrontView<T>& view, const Parcel& parcel, const T* packed) {
  T* const factors = view.arena + parcel.origin;
  for (const Parcel::Stretch& stretch : parcel.stretches)
    std::fill_n(factors + stretch.factors.begin, stretch.factors.size(), T(0));
  const Parcel::Local* home = parcel.homes.data();
  for (const Range positions : parcel.positions)
    for (Index p = positions.begin; p < positions.end; ++p) factors[*home++] = view.pivoting.diagonal[p];
  for (const T& value : std::span(packed, parcel.factor_entries())) factors[*home++] = value;
}

template <class T>
void pack_parcel(const T* arena, const Parcel& parcel, T* packed) {
  const T* const factors = arena + parcel.origin;
  for (const Parcel::Local home : std::span(parcel.homes).subspan(parcel.pivots)) *packed++ = factors[home];
  for (Index line = 0; line < parcel.pivots && !parcel.symmetric; ++line)
    packed[line] = T(1) / factors[parcel.homes[line]];
}

ARBORLU_INSTANTIATE(factor_parcel);
ARBORLU_INSTANTIATE(sweep_parcel);
ARBORLU_INSTANTIATE(unpack_parcel);
ARBORLU_INSTANTIATE(pack_parcel);

}  // namespace arborlu::detail::cpu
