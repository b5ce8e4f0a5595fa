// The stored factors are those of R A C, with diagonal R and C. In the caller's scale, with s for stored,
//
//     L = R^-1 Ls R,    U = R^-1 Us C^-1,    D = R^-1 Ds R^-1,    G = R^-1 Ls Ds^(1/2).
#include "CplusplusFactor/results/half_solve.h"

#include "CplusplusFactor/results/program.h"

namespace arborlu::detail {

template <class T>
HalfSolve<T>::HalfSolve(const StoredFactors<T>& stored, const ScaledMatrix<T>& a, arborlu_factor_part part,
                        arborlu_operation operation)
    : stored_(stored),
      part_(part),
      transposed_(operation != ARBORLU_NO_TRANSPOSE),
      conjugated_(operation == ARBORLU_CONJUGATE_TRANSPOSE) {
  const Symmetry symmetry = stored.plan.symmetry;
  if (is_symmetric(symmetry) && part == ARBORLU_FACTOR_U) {
    part_ = ARBORLU_FACTOR_L;
    transposed_ = !transposed_;
    conjugated_ = conjugated_ != is_hermitian(symmetry);
  }
  if (part == ARBORLU_FACTOR_D && is_hermitian(symmetry)) conjugated_ = operation == ARBORLU_TRANSPOSE;

  in_ = out_ = {stored.solve.positions(false), a.row_scale};
  if (part_ == ARBORLU_FACTOR_U) {
    out_ = {stored.solve.positions(true), a.column_scale};
  } else if (part_ != ARBORLU_FACTOR_D || !is_symmetric(symmetry)) {
    const Index n = stored.plan.tree->positions();
    Device& device = stored.backend.device();
    out_.scale = inverse_scale_.reserve(device, n);
    run_tasks<T>(device, tasks_for_items(n),
                 InvertScale<T>{
                     {}, part == ARBORLU_FACTOR_CHOLESKY ? nullptr : a.row_scale, inverse_scale_.data(), n});
  }
  if (transposed_) std::swap(in_, out_);
}

template <class T>
void HalfSolve<T>::apply(Columns<const T> b, Columns<T> x, Index columns) {
  Backend<T>& backend = stored_.backend;
  const Pivoting<T>& d = stored_.view.pivoting;
  const Index n = stored_.plan.tree->positions(), width = TriangularSolve<T>::width_for(columns),
              groups = divide_up(columns, column_group);
  T* work = stored_.solve.begin(columns);
  const auto exchange = [&](Columns<T> outside, Side side, bool conjugated, bool inward) {
    backend.for_each(
        n, groups, Exchange<T>{outside, work, side.position, side.scale, columns, width, conjugated, inward});
  };
  const auto divide_by_roots = [&] {
    run_tasks<T>(backend.device(), tasks_for_items(Count{n} * width),
                 DivideByRoots<T>{{}, d, work, n, width, transposed_});
  };

  exchange({const_cast<T*>(b.values), b.ld}, in_, conjugated_, true);
  const bool upper = part_ == ARBORLU_FACTOR_U,
             divides = part_ == ARBORLU_FACTOR_D && is_symmetric(d.symmetry);
  if (divides) backend.for_each(n, groups, DivideByPivots<T>{d, work, width});
  if (part_ == ARBORLU_FACTOR_CHOLESKY && transposed_) divide_by_roots();
  if (part_ != ARBORLU_FACTOR_D) stored_.solve.run_sweep(upper, upper == transposed_);
  if (part_ == ARBORLU_FACTOR_CHOLESKY && !transposed_) divide_by_roots();
  exchange(x, out_, conjugated_ != (divides && is_hermitian(d.symmetry)), false);
}

ARBORLU_INSTANTIATE_CLASS(HalfSolve);

}  // namespace arborlu::detail
