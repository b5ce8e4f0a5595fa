// The dense operations that a factorization is made of, and the device's view of a plan.
#pragma once

#include "base/scalar.h"
#include "plan/front.h"

namespace arborlu::detail {

// These are defined in plan/tasks.h, which only a GPU's factorization needs.
struct Node;
struct Signal;
struct Spot;
struct Task;
struct TiledFront;

// What a factorization met with, as bits of one word.
enum PivotFlag : int {
  breakdown = 1,   // A zero or non-finite pivot, or an excessive multiplier: the pivot order does not fit.
  small_pivot = 2  // A pivot that may be null.
};

// The value that a null pivot is fixed at. It is large in a scaled matrix, so the pivot's row and column stay
// apart from all others, and its unknown comes out as zero.
constexpr float fixed_pivot = 0x1p40;

// Where a factorization puts its pivots, and when it gives up on their order.
template <class T>
struct Pivoting {
  Symmetry symmetry;
  const PivotKind* kinds;  // By position; null where all are single.
  T* diagonal;             // By position: of U, or of D.
  T* subdiagonal;          // D(k + 1, k) at the first position of each 2 x 2 pivot.
  Real<T> floor;           // Replaces a zero pivot.
  Real<T> negligible;      // A pivot that the search marked as null is fixed if it is no larger.
  Real<T> growth;          // The largest multiplier that is no breakdown.
  Real<T> small;           // A pivot up to this size is flagged. No less than the floor.
  int* flags;              // Null for work that is no part of a factorization.

  ARBORLU_HD PivotKind kind(Index position) const {
    return kinds == nullptr ? PivotKind::single : kinds[position];
  }

  ARBORLU_HD void flag(PivotFlag what) const {
#ifdef __CUDA_ARCH__
    atomicOr(flags, what);
#else
    __atomic_fetch_or(flags, what, __ATOMIC_RELAXED);
#endif
  }

  ARBORLU_HD bool fixes(T value, PivotKind kind) const {
    return kind == PivotKind::null && rough_magnitude(value) <= negligible;
  }

  // The 1 x 1 pivot to use for the entry `value`.
  ARBORLU_HD T admit(T value, PivotKind kind) const {
    if (is_hermitian(symmetry)) value = real_part(value);
    if (fixes(value, kind)) {
      flag(small_pivot);
      return fixed_pivot;
    }
    const Real<T> size = symmetry == Symmetry::definite ? real_part(value) : rough_magnitude(value);
    if (size > small && size <= std::numeric_limits<Real<T>>::max()) return value;
    flag(small_pivot);
    if (size > 0 && size <= small) return value;
    flag(breakdown);
    return floor;
  }

  ARBORLU_HD void record_pair(Index position, T d11, T d21, T d22) const {
    diagonal[position] = is_hermitian(symmetry) ? real_part(d11) : d11;
    diagonal[position + 1] = is_hermitian(symmetry) ? real_part(d22) : d22;
    subdiagonal[position] = d21;
    if (!(rough_magnitude(d21 * conjugate_if(is_hermitian(symmetry), d21) - d11 * d22) >
          small * rough_magnitude(d21)))
      flag(small_pivot);
  }

  ARBORLU_HD bool is_excessive(T multiplier) const { return !(rough_magnitude(multiplier) <= growth); }
};

// 1 / x to the last bit or so for a normal x. A GPU has it without the branches of a division.
template <class T>
ARBORLU_HD T reciprocal(T x) {
#ifdef __CUDA_ARCH__
  if constexpr (is_complex<T>) {
    const Real<T> shrink = reciprocal(rough_magnitude(x));
    x = x * shrink;
    return conjugate(x) * (shrink * reciprocal(x.re * x.re + x.im * x.im));
  } else {
    T r;
    if constexpr (is_single<T>)
      asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(r) : "f"(x));
    else
      asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(r) : "d"(x));
    const T error = 1 - x * r;
    return r + r * (error + error * error);  // Triples the 20 or more right bits.
  }
#else
  return T(1) / x;
#endif
}

// The inverse of the 2 x 2 pivot [a b'; b c], where b' is b, conjugated if the matrix is Hermitian.
template <class T>
struct PairInverse {
  T a, b, b_above, c;

  // Everything is first divided by b, the entry that made the pair worth taking, so that nothing is squared.
  ARBORLU_HD PairInverse(T d11, T d21, T d22, bool hermitian) {
    const T below = reciprocal(d21), above = conjugate_if(hermitian, below);
    const T top = (hermitian ? T(real_part(d11)) : d11) * below;
    const T bottom = (hermitian ? T(real_part(d22)) : d22) * above;
    const T scale = reciprocal(top * bottom - T(1));
    b = -scale * above;
    b_above = -scale * below;
    a = -bottom * b_above;
    c = -top * b;
  }
  // The two entries of (x, y) times the inverse.
  ARBORLU_HD T first(T x, T y) const { return x * a + y * b; }
  ARBORLU_HD T second(T x, T y) const { return x * b_above + y * c; }
};

// A GPU can run the jobs of a band side by side in one stream. The leader waits for the band before, and each
// follower starts as soon as the job before it has.
enum class JobStart : std::uint8_t { alone, leads, follows };

template <class T>
struct FrontView {
  const Front* fronts;
  const Child* children;
  const Index* run_start;
  const Index *row_map, *column_map;
  const Place* places;  // A back end with tasks has the spots instead.
  const Spot* spots;
  const T* values;  // Tasks read A's own values through the spots.
  T* arena;
  Pivoting<T> pivoting;
  JobStart start = JobStart::alone;
};

// Factors an n x n diagonal block in place, without exchanges, and records its pivots.
template <class T>
struct LuOp {
  T* a;
  Index n, ld;
  Index position;
};

enum class Triangle : std::uint8_t {
  upper,    // X := X U^-1. The result is multipliers, and is checked for growth.
  lower,    // X := X L^-T
  lower_ld  // X := X L^-T, with L conjugated if Hermitian. Then W := X, likewise conjugated, and X := X D^-1.
};

// Solves each of the rows of X (rows x n) with a triangle of a factored diagonal block.
template <class T>
struct TrsmOp {
  T* x;
  const T* block;
  T* w;  // With the leading dimension of X. If it is X itself, W is not kept.
  Index rows, n, x_ld, block_ld;
  Index position;
  Triangle triangle;
  bool x_transposed;  // X is stored n x rows.
};

// Part of a front whose entries start as the sum of the children's updates.
struct Gather {
  Index front = none;
  Index row = 0, column = 0;  // Of its first entry, in the front.
  bool transposed = false;    // It is stored transposed.
};

// C := C - A B^T, with C m x n, A m x k and B n x k. With a gather, C's old contents are not read.
template <class T>
struct GemmOp {
  T* c;
  const T *a, *b;
  Index m, n, k, c_ld, a_ld, b_ld;
  bool b_transposed;  // B is stored k x n.
  bool lower;         // Entries above C's diagonal are not needed, and may be left as anything.
  Gather gather;
};

struct Tile {
  Index op;
  Index number;  // Counted down the columns of the operation's grid of tiles.
};

// A variable-size batch. A tile that lies outside its operation does nothing.
template <class Op>
struct TileList {
  const Op* ops;
  const Tile* tiles;
  Count count;
};

// What a back end needs to group the slots of its unfused fronts by tile.
struct SlotSort {
  const TiledFront* fronts;
  const Index* strip_starts;
  const Place* places;
  Index front_count;
  EntryIndex slot_count;
  EntryIndex most_slots;  // Of one front.
  EntryIndex entries;
  EntryIndex* slots;       // Of each entry.
  EntryIndex* moved;       // Scratch, for each slot.
  Spot* spots;             // By new slot.
  EntryRange* tile_slots;  // Start as zeros.
};

// One list of tasks on a device. The operations are the marshalled ones of all the plan's blocks.
template <class T>
struct TaskView {
  const Task* tasks;
  Index count, largest;
  const Node* nodes;
  const Index *row_cuts, *column_cuts;
  const EntryRange* tile_slots;
  int* counters;  // Start at zero.
  const LuOp<T>* diagonals;
  const TrsmOp<T>* panels;
  const GemmOp<T>* updates;
  const Signal* signals;
};

template <class T>
ARBORLU_HD Index tile_count(const TrsmOp<T>& op, Index tile_rows) {
  return op.n == 0 ? 0 : divide_up(op.rows, tile_rows);
}

template <class T>
ARBORLU_HD Index tile_count(const GemmOp<T>& op, TileShape shape) {
  return divide_up(op.m, shape.rows) * divide_up(op.n, shape.columns);
}

// The first entry of a tile of C. It is beyond C's last column if the tile has nothing to do.
template <class T>
ARBORLU_HD Place tile_corner(const GemmOp<T>& op, TileShape shape, Index number) {
  const Index down = divide_up(op.m, shape.rows);
  if (down == 0) return {0, op.n};
  const Place corner{number % down * shape.rows, number / down * shape.columns};
  return op.lower && corner.row + shape.rows <= corner.column ? Place{0, op.n} : corner;
}

// Where entry (row, column) of a front is stored.
template <class T>
ARBORLU_HD T* address_in(T* arena, const Front& front, Index row, Index column) {
  const Index s = front.pivots;
  if (column < s) return arena + front.lower + row + Count{column} * front.ld;
  if (row < s) return arena + front.upper + (column - s) + Count{row} * front.update_ld;
  return arena + front.update_column(column - s) + (row - s);
}

}  // namespace arborlu::detail
