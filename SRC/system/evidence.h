// What probes have shown of one member's present factors.
#pragma once

#include <optional>
#include <span>

#include "base/array.h"
#include "base/scalar.h"

namespace arborlu::detail {

// What a solve for a random solution showed.
enum class Accuracy {
  unknown,
  poor,
  refinable,  // It passed by refinement alone.
  fair,       // With no refinement, it had half the digits.
  sharp       // It passed with no refinement.
};

// A null vector is either that of a fixed pivot, or hidden behind a pivot that rounding left small.
template <class T>
struct Rank {
  Index fixed = 0, hidden = 0;
  Index hidden_negative = 0;       // In a Hermitian matrix, how many of the latter left a negative pivot.
  Array<Wide<T>> left{}, right{};  // The hidden ones, as orthonormal columns of the scaled member.
  double distance = 0;             // The largest relative change of A that makes a vector exactly null.
  double error = 0;                // The largest relative change that refinement made to a vector.

  bool fixed_are_null = true;
  bool lacks_null_pivot = false;  // They are not, because the search passed one by.
  bool coupled = false;           // Some left vector sees the residual of a right one.
  bool complete = true;           // No more are hidden.
  bool agrees = true;   // The factors agree with A along the other vectors that are nearest to null.
  double mismatch = 0;  // The estimated relative error of the determinant, after the correction.
  Wide<T> correction = 1;

  Index nullity() const { return fixed + hidden; }
  std::span<const Wide<T>> hidden_vector(bool is_left, Index j) const {
    const std::size_t rows = right.size() / hidden;
    return std::span(is_left ? left : right).subspan(j * rows, rows);
  }
};

template <class T>
struct Evidence {
  Accuracy accuracy = Accuracy::unknown;
  std::optional<Rank<T>> rank{};
  bool probed = false;    // A probe has tried to show that the member is regular.
  bool iterated = false;  // The rank comes from inverse iteration.
  bool applied = false;   // The caller has applied the factors with no check.
};

}  // namespace arborlu::detail
