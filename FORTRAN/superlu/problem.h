// f_xcreate_matrix_x_b: a matrix from a file, in even blocks of rows, with a known solution.
#pragma once

#include <memory>
#include <string>

#include "superlu/problems.h"

namespace arborlu::superlu {

// The name ends at a null character, or else where its trailing blanks begin.
inline std::string file_name(const char* text, std::size_t length) {
  std::string name(text, strnlen(text, length));
  return name.erase(name.find_last_not_of(' ') + 1);
}

// Every rank reads the file. b and xtrue have the rank's number of rows as their leading dimension.
template <class T>
bool create_problem(const std::string& path, int rank, int ranks, int nrhs, SuperMatrix* a, int_t& nnz, T* b,
                    T* xtrue) {
  *a = {SLU_NR_loc, dtype_of<T>, SLU_GE, -1, -1, nullptr};
  nnz = 0;
  return succeeds(path.c_str(), [&] {
    const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "rb"), std::fclose);
    require(file != nullptr, bad_matrix, "the file cannot be opened");
    require(rank >= 0 && rank < ranks, bad_grid, "this rank is not in the grid");
    const Triplets<T> given(file.get(), path.c_str(), ARBORLU_FILE_AUTO);
    const int_t n = given.order(), first = rank * (n / ranks),
                count = rank == ranks - 1 ? n - first : n / ranks;
    const auto is_mine = [&](int_t i) { return i >= first && i < first + count; };

    std::vector<T> x(n);
    make_solution(n, 1, x.data(), n);
    NRformat_loc store{0, count, first, nullptr, nullptr, nullptr};
    std::vector<T> product(count);
    given.for_each([&](int_t i, int_t j, T value) {
      ++nnz;
      if (!is_mine(i)) return;
      ++store.nnz_loc;
      product[i - first] += value * x[j];
    });
    for (std::int64_t k = 0; k < nrhs; ++k) {
      std::copy_n(product.begin(), count, b + k * count);
      std::copy_n(x.begin() + first, count, xtrue + k * count);
    }
    T* values = nullptr;
    Arrays<T>{values, store.colind, store.rowptr}.compress(count, store.nnz_loc, [&](auto visit) {
      given.for_each([&](int_t i, int_t j, T value) {
        if (is_mine(i)) visit(j, i - first, value);
      });
    });
    store.nzval = values;
    describe(a, SLU_NR_loc, dtype_of<T>, SLU_GE, n, n, store);
  });
}

}  // namespace arborlu::superlu
