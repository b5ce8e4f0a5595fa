// A solve with the factors of a whole batch, in which each member is refined and judged by itself.
#pragma once

#include "solver/device_matrix.h"
#include "solver/members.h"

namespace arborlu::detail {

struct MemberVerdict {
  bool passed = true, has_finite_rhs = true;
  double backward_error = 0, normwise_error = 0;  // Of the worst columns.
};

template <class T>
class MemberSolve {
 public:
  static constexpr int vectors = 2;  // That it keeps for each column.

  MemberSolve(DeviceMatrix<T>& a, const Members& members);

  // For at most most_columns. Writes all of x, but spends steps and verdicts only on the listed members.
  std::vector<MemberVerdict> run(Factorization<T>& factors, arborlu_operation operation, Columns<const T> b,
                                 Columns<T> x, Index columns, const MemberList& list);

  Count refinements() const { return refinements_; }  // Of the last run.

 private:
  using Cells = Array<Maxima>;          // For each member and column.
  using ColumnSets = Array<ColumnSet>;  // For each member.

  template <class Test>
  ColumnSets where(const MemberList& list, Test test) const;
  MemberMaxima cleared(Index set);
  Cells download(Index set) const;
  void find_norms(Columns<const T> x);
  Cells measure(Columns<const T> x);
  void refine(Factorization<T>& factors, const MemberList& list);
  ColumnSets suspect_columns(const MemberList& list) const;
  ColumnSets singular_columns(Factorization<T>& factors, const MemberList& list, const Cells& first);

  DeviceMatrix<T>& a_;
  Backend<T>& backend_;
  Index members_;
  Array<Index> member_of_row_;
  Array<double> negligible_shares_;
  Mirrors mirror_;
  const Index* member_of_;
  const double* negligible_;
  Buffer<T> work_;
  Buffer<Maxima> cells_;  // Two sets: norms, then the residual's measures.
  Buffer<ColumnSet> kept_;

  // Of the run in progress:
  arborlu_operation operation_ = ARBORLU_NO_TRANSPOSE;
  Index columns_ = 0;
  Columns<const T> b_{};
  Columns<T> x_{}, r_{}, trial_{};
  Cells now_;
  Count refinements_ = 0;
};

}  // namespace arborlu::detail
