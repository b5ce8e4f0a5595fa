#include "CplusplusFactor/cpu/blas.h"

#include <cblas.h>

#include <mutex>
#include <string_view>

#include "CplusplusFactor/cpu/packed_product.h"
#include "base/for_scalar.h"
#include "base/parallel.h"

namespace arborlu::detail::cpu {
namespace {

struct Operand {
  CBLAS_TRANSPOSE transpose;
  int ld;
};

// Where both steps are 1 the matrix is a single row or column, and either reading with a large enough ld
// serves.
template <class T>
Operand operand(Strided<T> a, Index rows, Index columns) {
  if (a.row_step == 1 && a.column_step >= rows) return {CblasNoTrans, static_cast<int>(a.column_step)};
  return {CblasTrans, static_cast<int>(std::max<Count>(a.row_step, columns))};
}

template <class T>
auto pass(const T& scalar) {
  if constexpr (is_complex<T>)
    return &scalar;
  else
    return scalar;
}

// Prescott's are the kernels that OpenBLAS takes on an x86 processor that it does not know.
bool blas_lags() {
  static const bool lags = has_wide_vectors() && std::string_view(openblas_get_corename()) == "Prescott";
  return lags;
}

std::mutex scope_lock;
int scopes = 0, threads_before = 0;

}  // namespace

template <class T>
void subtract_product(Index m, Index n, Index k, Strided<T> a, Strided<T> b, T* c, Count c_ld) {
  if (m == 0 || n == 0 || k == 0) return;
  if (m > 1 && blas_lags()) return packed_product(m, n, k, a, b, c, c_ld);
  const ThreadScope serial(1);
  const T minus_one = -1, one = 1;
  const Operand left = operand(a, m, k), right = operand(b, k, n);
  // A row of C is a matrix times a vector. OpenBLAS reads past the end of a complex vector with a stride.
  if (m == 1 && a.column_step == 1) {
    const bool plain = right.transpose == CblasNoTrans;
    for_scalar<T>(cblas_sgemv, cblas_dgemv, cblas_cgemv, cblas_zgemv)(
        CblasColMajor, plain ? CblasTrans : CblasNoTrans, plain ? k : n, plain ? n : k, pass(minus_one),
        b.values, right.ld, a.values, static_cast<int>(a.column_step), pass(one), c, static_cast<int>(c_ld));
    return;
  }
  for_scalar<T>(cblas_sgemm, cblas_dgemm, cblas_cgemm, cblas_zgemm)(
      CblasColMajor, left.transpose, right.transpose, m, n, k, pass(minus_one), a.values, left.ld, b.values,
      right.ld, pass(one), c, static_cast<int>(c_ld));
}

SerialBlas::SerialBlas() {
  const std::lock_guard lock(scope_lock);
  if (scopes++ > 0 || openblas_get_parallel() != OPENBLAS_THREAD) return;
  threads_before = openblas_get_num_threads();
  openblas_set_num_threads(1);
}

SerialBlas::~SerialBlas() {
  const std::lock_guard lock(scope_lock);
  if (--scopes == 0 && openblas_get_parallel() == OPENBLAS_THREAD) openblas_set_num_threads(threads_before);
}

#define INSTANTIATE(T) template void subtract_product(Index, Index, Index, Strided<T>, Strided<T>, T*, Count);
ARBORLU_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace arborlu::detail::cpu
