// The system to solve, in the driver's scalar type. Each rank of its world holds one block of the rows.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "options.h"
#include "world.h"

namespace arborlu::driver {

class Problem {
 public:
  // Without a matrix in the options, it is the loaded one, whose arrays must outlive this. That, a batch and
  // least squares need a world of one.
  Problem(const World& world, const Options& options, arborlu_scalar scalar, const arborlu_matrix& loaded);

  // Triplets, with the symmetry that was asked for or else the header's. In a batch the values, B and
  // X are those of all copies.
  const arborlu_matrix& a() const { return a_; }
  std::int64_t rows() const { return rows_; }  // Only least squares has other than a().n.
  const arborlu_dense& b() const { return b_; }
  const arborlu_dense& x() const { return x_; }

  double bytes() const;  // Of A, B and X.

  // Whether these triplets have the places of A's, and whether they also have its values.
  bool has_pattern_of(const arborlu_matrix& other) const;
  bool has_values_of(const arborlu_matrix& other) const;

  // Whether A is real symmetric or Hermitian, and so has an inertia.
  bool is_hermitian() const;

  // ||X - Xtrue|| / ||X|| in the max-norm, for the worst column, if B was made from a known X.
  std::optional<double> forward_error() const;

  void write_x(const std::string& path) const;

 private:
  struct Free {
    void operator()(arborlu_storage* storage) const { arborlu_free_storage(storage); }
  };
  using Storage = std::unique_ptr<arborlu_storage, Free>;

  void generate_matrix(const std::string& name);
  void read_whole_matrix(const Options& options);
  void read_own_entries(const std::string& path);
  void read_b(const std::string& path);
  void choose_symmetry(const Options& options);
  void replicate(int copies);
  arborlu_dense allocate(std::vector<std::byte>& bytes, std::int64_t rows, std::int64_t columns) const;

  const World& world_;
  arborlu_scalar scalar_;
  arborlu_io_options io_;
  arborlu_matrix a_{};
  std::int64_t rows_ = 0;
  arborlu_dense b_{}, x_{};
  Storage a_storage_, b_storage_;
  std::vector<std::int32_t> own_rows_, own_columns_;  // Of the entries that came from rank 0.
  std::vector<std::byte> own_values_, own_b_, solution_, batch_values_, batch_b_;
  int copies_ = 1;
  bool knows_x_;
};

}  // namespace arborlu::driver
