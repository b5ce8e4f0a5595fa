// The solver's own copy of A on the device that factors it, as an operator with its scaling.
// On a grid it is the rank's block of rows, as are the vectors that it takes, and calls that need more are
// collective.
#pragma once

#include <optional>

#include "CplusplusFactor/adapters/adapter.h"
#include "CplusplusFactor/functors/rules.h"
#include "CplusplusFactor/grid/courier.h"
#include "analysis/scaling.h"
#include "matrix/own_rows.h"
#include "matrix/segments.h"

namespace arborlu::detail {

template <class T>
class DeviceMatrix final : public RowOperator<T> {
 public:
  // A whole matrix has no halo. A scaling must be adopted before a product or a residual.
  DeviceMatrix(Backend<T>& backend, std::shared_ptr<const Canonical> a, bool hermitian,
               std::shared_ptr<const Halo> halo, Array<Index> segment_start);

  Backend<T>& backend() const { return segments_.backend(); }
  Device& device() const { return backend().device(); }
  Segments<T>& segments() { return segments_; }
  const Canonical& host() const { return *a_; }
  const Halo& halo() const { return *halo_; }
  const Communicator& ranks() const { return halo_->ranks(); }
  Index order() const override { return a_->pattern.order(); }  // The rows that are here.

  struct Loaded {
    bool changed;    // Some value differs from before.
    bool is_finite;  // All are.
  };
  // The caller's values, in memory that the device reaches. Null stands for those that queue_load has left.
  Loaded load(const T* given);
  void load_canonical(const Array<T>& values) {
    device().download(values_.data(), values.data(), values_.size());
    has_values_ = true;
    is_inspected_ = false;
  }
  void queue_load(const T* given);
  bool has_values() const { return has_values_; }
  Array<T> download_values() const;

  // Like load, for a whole matrix on a GPU. It also calls factor(), which queues a factorization and returns
  // where its flags will be, or null. One wait then serves that, the load, and the checks of the transversal
  // and, if asked, of the symmetry. It returns the flags too, or none unless the values passed.
  std::pair<Loaded, int> load_beside(const T* given, bool symmetric, const std::function<int*()>& factor);
  bool is_inspected() const { return is_inspected_; }  // They did, and neither they nor the scaling changed.

  // Its transversal is empty, or has no_entry for the rows of segments that lack one.
  void adopt(const Scaling& scaling);
  // For each segment, whether its transversal is still nonzero, which proves that it is structurally regular.
  std::vector<bool> transversals_hold();

  // The row and the column, in the lower triangle, of the first of these entries that its mirror image
  // contradicts.
  std::optional<std::pair<Index, Index>> find_asymmetry(EntryRange entries);

  ScaledMatrix<T> scaled() const;
  EntryLines lines() const { return {entry_rows_.data(), plain_.rows.index}; }
  const double* row_scale(arborlu_operation operation) const {
    return scales_.data() + (operation == ARBORLU_NO_TRANSPOSE ? 0 : order());
  }
  const double* column_scale(arborlu_operation operation) const {
    return scales_.data() + (operation == ARBORLU_NO_TRANSPOSE ? order() : 0);
  }

  MatrixRows<T> rows(arborlu_operation operation) override;
  void subtract_product(arborlu_operation operation, Columns<const T> b, Columns<const T> x, Columns<T> r,
                        Index columns) override;

  // The same, with the errors of x. Every rank gets the same ones. See Residual for the weights.
  Cells<Errors> residual(arborlu_operation operation, Columns<const T> b, Columns<const T> x, Columns<T> r,
                         Index columns, const RowLevels& levels, Columns<double> weights = {});

  // |u^T op(A) x| over the bound of is_clear_of_null_vectors in each cell, with u conjugated if asked.
  // Overwrites u and the scratch columns.
  Cells<double> cancellation(arborlu_operation operation, Columns<T> u, bool conjugated, Columns<const T> b,
                             Columns<const T> x, Columns<T> scratch, Index columns);

  // The parts of those two that wait for nothing. The first returns where on the device the Residual's maxima
  // and the Norms will be. The second leaves the terms of the sums: see BilinearTerms.
  std::pair<const Maxima*, const Maxima*> queue_residual(arborlu_operation operation, Columns<const T> b,
                                                         Columns<const T> x, Columns<T> r, Index columns,
                                                         const RowLevels& levels,
                                                         Columns<double> weights = {});
  void queue_bilinear_terms(arborlu_operation operation, Columns<T> u, bool conjugated, Columns<const T> b,
                            Columns<const T> x, Columns<T> terms, Index columns);

  Count bytes_needed(Index columns) const;  // For a residual.
  // Products put x with its ghosts in the idle memory of these factors, if that is large enough. They may be
  // null.
  void borrow_from(Factorization<T>* factors) { lender_ = factors; }

 private:
  bool may_be_asymmetric() const { return !a_->map.mirrored || (hermitian_ && is_complex<T>); }
  // Assembly in two orders leaves differences of a few roundings. The checked solve uses both triangles as
  // given.
  FindAsymmetry<T> asymmetry_finder(EntryRange entries) const {
    FindAsymmetry<T> find{plain_.rows, entry_rows_.data(), entries, std::sqrt(epsilon<T>)};
    find.a.conjugated = hermitian_;
    return find;
  }

  struct Structure {
    Array<RowPiece> pieces;
    MatrixRows<T> rows;
    std::optional<RowRoute> ghosts;  // Only on a grid.
  };
  // On a grid, the entries of the transpose's rows lie with many ranks, so it has copies of their values.
  struct DividedTranspose {
    DividedTranspose(TransposedRows given, Device& device)
        : pattern(std::move(given.pattern)),
          halo(std::move(given.halo)),
          entries(std::move(given.entries), device),
          values(device, pattern.entries()),
          column_scale(device, halo.columns()) {}

    Pattern pattern;
    Halo halo;
    EntryRoute entries;
    Buffer<T> values;
    Buffer<double> column_scale;
    bool has_values = false, has_scale = false;
  };
  void refresh_divided_transpose();
  T* borrow(Count scalars) const;  // Null if so many cannot be had.
  Columns<const T> with_ghosts(const Structure& structure, Columns<const T> x, Index columns);
  void describe(Structure& structure, const Pattern& pattern, const EntryIndex* source,
                arborlu_operation operation);
  SubtractProduct<T> begin_product(arborlu_operation operation, Columns<const T> b, Columns<const T> x,
                                   Columns<T> r, Index columns);

  std::shared_ptr<const Halo> halo_;
  Segments<T> segments_;
  std::shared_ptr<const Canonical> a_;
  bool hermitian_, has_values_ = false, is_inspected_ = false;
  Buffer<Index> entry_rows_;
  std::optional<Transpose> transpose_;
  std::optional<DividedTranspose> divided_transpose_;
  Structure plain_{}, transposed_{};
  Mirrors mirror_;
  EntrySources sources_;
  Buffer<T> values_;
  Buffer<double> scales_;  // Of the rows, and then of the columns with the ghosts.
  Buffer<EntryIndex> transversal_;
  Buffer<RowSum<T>> partial_;
  std::optional<Courier<T>> courier_;  // Only on a grid.
  Factorization<T>* lender_ = nullptr;
  Buffer<T> extended_;
};

}  // namespace arborlu::detail
