// The repair ladder: which change of the factors comes next, given what is wrong and what has been tried.
#pragma once

#include "analysis/analysis.h"

namespace arborlu::detail {

enum class Symptom {
  none,
  breakdown,   // The pivot order met a zero pivot or a huge multiplier, or a weak diagonal makes that likely.
  inaccurate,  // A solution is not accepted.
  imprecise,   // The factors themselves must be better: an augmented system would not do.
  doubtful,    // The matrix may be singular, which only full precision and the values' own scaling can show.
  unstable,    // Tiny pivots hide null vectors, or let them into x.
  false_null_pivots,  // A pivot that was fixed as null is not.
  missed_null_pivot,  // Rounding errors lifted a null pivot so far that another was fixed in its place.
  coupled,  // The scaling has shrunk entries that tie the null vectors together, so it may show too many.
  not_definite,  // Cholesky met a pivot that is not positive.
};

inline bool fixed_wrong_pivots(Symptom symptom) {
  return symptom == Symptom::false_null_pivots || symptom == Symptom::missed_null_pivot;
}

// Of one member's pivots in the scaled matrix. One that was replaced counts as zero.
struct PivotSummary {
  Count negative;
  double smallest, largest;
};

// Whether a member has a pivot below `zero` or, if some member `broke_down`, one that may be the cause.
bool has_bad_pivot(const PivotSummary& pivots, bool broke_down, double zero);

constexpr Index searches_on_ladder = 4;

// What one member's present values have had.
struct History {
  bool scaled = false;              // The scaling was made for them.
  Index searches = 0;               // The rungs of the ladder that they have passed.
  double threshold = 0;             // Of the last search.
  bool keeps_small_pivots = false;  // No search may fix a pivot that is not exactly zero.
  bool augmented = false;
  Index repairs = 0;  // Of all kinds, apart from a search that a factorization makes by itself.

  // Of earlier values:
  bool was_augmented = false;
};

struct Circumstances {
  bool mixed;     // The factors have less precision than the matrix.
  bool definite;  // As declared. Cholesky needs no search.
  bool may_augment;
  Index repair_limit;        // none for no limit
  bool has_blocks = false;   // Only the diagonal blocks of a block triangular form are factored.
  bool may_tighten = false;  // The factors are compressed, and a tighter tolerance could show.
  bool is_unasked =
      false;  // They are compressed only for lack of memory, so no limit holds their repair back.
};

struct Repair {
  enum Kind { none, tighten, promote, rescale, search, join_blocks, augment };
  Kind kind = none;

  // Of a search:
  Index rung = 0;
  double threshold = 0;
  ScalingMethod scaling = ScalingMethod::automatic;
  bool fixes_null_pivots = true;
  double null_margin = 1;  // Pivots of up to this many times the usual rounding errors count as null.

  bool operator==(const Repair&) const = default;
};

// A lax threshold spares a weak diagonal its delays. Under it, growth can lift a null pivot above the level
// of rounding errors.
constexpr double firm_threshold = 0.01;

// An ill-conditioned block magnifies the rounding errors of a null pivot that follows it. What a search fixes
// is verified, so too wide a margin costs only another search.
constexpr double wide_null_margin = 1e4;

Repair next_repair(Symptom symptom, const History& history, const Circumstances& circumstances);

}  // namespace arborlu::detail
