// Vectors of the scaled system on the host, in double precision, for the few members that may be singular.
// On a grid they have the rank's own rows, and whatever needs all rows is collective.
#pragma once

#include "system/system.h"

namespace arborlu::detail {

// Columns with the rows of all members.
template <class T>
using HostColumns = Array<Wide<T>>;

// Of u^H A v for one member.
template <class T>
struct Bilinear {
  Wide<T> value;         // Summed in extended precision.
  double bound;          // |u|^T |A| |v|
  double spread;         // The root of the sum of the squares of that bound's terms for each row.
  double normwise;       // |A v| / (|A| |v|) in max-norms.
  double componentwise;  // The largest such ratio of one row.

  double distance() const { return value == Wide<T>(0) ? 0 : magnitude(value) / bound; }
};

template <class T>
class ScaledSystem {
 public:
  using Vector = std::span<Wide<T>>;
  using ConstVector = std::span<const Wide<T>>;

  explicit ScaledSystem(System<T>& system);

  HostColumns<T> zeros(Index columns) const {
    return HostColumns<T>(Count{system_.order()} * columns, Wide<T>(0));
  }
  Vector part(HostColumns<T>& columns, Index member, Index column) const;
  // Sets a row of a column, if that row is here.
  void set(HostColumns<T>& columns, Index row, Index column, Wide<T> value) const {
    if (system_.halo().has(row))
      columns[Count{column} * system_.order() + row - system_.halo().own().begin] = value;
  }

  // Scales the caller's right-hand sides. Those of a transpose are conjugated, which makes them an adjoint's.
  HostColumns<T> download(const Equations<T>& equations) const;
  // Undoes that for their solutions, and writes the equations' x.
  void upload(const HostColumns<T>& solutions, const Equations<T>& equations) const;

  // The factors' inverse, or its adjoint, times the columns.
  HostColumns<T> solve(bool adjoint, const HostColumns<T>& columns, Index count) const;

  // The null vectors, of A or of its adjoint, that belong to the first `count` fixed pivots of each listed
  // member. Their ranks must be known.
  HostColumns<T> fixed_null_vectors(const MemberList& list, bool adjoint, Index count) const;

  Bilinear<T> product(Index member, ConstVector u, ConstVector v, Vector image = {}) const;  // That gets A v.
  double left_residual(Index member, ConstVector u) const;  // |A^H u| / (|A^H| |u|) in max-norms.

  // |A|^T |u|, or |A| |u| for the adjoint, summed over the member's columns in u.
  Array<double> weigh(Index member, ConstVector u, bool adjoint) const;

  Wide<T> dot(ConstVector x, ConstVector y) const;
  static void subtract(Wide<T> factor, ConstVector x, Vector y);
  double largest(ConstVector x) const;
  double weighted_norm(ConstVector x, const Array<double>& weights) const;  // |x|^T weights
  Array<Wide<T>> purged(ConstVector x) const;  // Without the entries that may be only rounding errors.
  double normalise(Vector x) const;            // Returns the 2-norm that it had.

 private:
  // Entry e of a member, which is in its row i.
  Wide<T> entry(const Member& own, Count i, Count e) const {
    return Wide<T>(values_[own.first_entry + e]) * scaling_->rows[own.first_row + i] *
           column_scale_[own.first_row + own.matrix->pattern.index[e]];
  }

  System<T>& system_;
  Array<T> values_;
  std::shared_ptr<const Scaling> scaling_;
  Array<double> column_scale_;  // With the ghosts.
};

}  // namespace arborlu::detail
