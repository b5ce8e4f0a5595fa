#include "problem.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "arborlu.hpp"
#include "known_solution.h"
#include "names.h"
#include "streams.h"

namespace arborlu::driver {

Problem::Problem(const World& world, const Options& options, arborlu_scalar scalar,
                 const arborlu_matrix& loaded)
    : world_(world), scalar_(scalar), a_(loaded), knows_x_(options.rhs.empty()) {
  const bool is_general = options.least_squares || options.symmetry == ARBORLU_GENERAL ||
                          (!options.load.empty() && loaded.symmetry == ARBORLU_GENERAL);
  // With base 1 the solver's messages count rows and columns as Matrix Market does.
  io_ = {options.format, options.threads, is_general ? 1 : 0, 1};
  if (!options.model.empty()) generate_matrix(options.model);
  if (!options.matrix.empty())
    world.size() == 1 ? read_whole_matrix(options) : read_own_entries(options.matrix);
  if (!options.least_squares || options.matrix.empty()) rows_ = a_.n;
  if (options.has_matrix()) choose_symmetry(options);
  if (a_.values == nullptr && a_.entries > 0)
    throw Exception(ARBORLU_INVALID_INPUT,
                    options.load + ": it holds an analysis alone, so a matrix must give the values");
  if (knows_x_) {
    world.together([&] { b_ = allocate(own_b_, rows_, options.columns); });
    multiply_known_x(world, a_, rows_, scalar, b_);
  } else {
    read_b(options.rhs);
  }
  world.together([&] { x_ = allocate(solution_, a_.n, b_.columns); });
  if (options.batch > 0) replicate(options.batch);
}

void Problem::generate_matrix(const std::string& name) {
  const arborlu_row_block block{world_.rank(), world_.size(), world_.size_on_machine()};
  world_.together([&] {
    arborlu_storage* storage = nullptr;
    check_io(arborlu_generate_rows(name.c_str(), scalar_, &io_, &block, &a_, &storage));
    a_storage_.reset(storage);
  });
}

void Problem::read_whole_matrix(const Options& options) {
  const char* path = options.matrix.c_str();
  arborlu_storage* storage = nullptr;
  check_io(options.least_squares ? arborlu_read_rectangular(path, scalar_, &io_, &rows_, &a_, &storage)
                                 : arborlu_read_matrix(path, scalar_, &io_, &a_, &storage));
  a_storage_.reset(storage);
}

void Problem::read_own_entries(const std::string& path) {
  read_matrix_to_owners(
      world_, path, scalar_, io_, [&](const Shape& shape, const std::vector<Entry>& entries) {
        with_type(scalar_, [&]<class T>(T /*type*/) {
          own_values_.resize(own_values_.size() + entries.size() * sizeof(T));
          T* values = reinterpret_cast<T*>(own_values_.data()) + own_rows_.size();
          for (const auto& [i, j, value] : entries) {
            own_rows_.push_back(i + io_.base);
            own_columns_.push_back(j + io_.base);
            *values++ = narrowed<T>(value);
          }
        });
        a_ = {shape.rows,         std::ssize(own_rows_), own_rows_.data(), own_columns_.data(),
              own_values_.data(), ARBORLU_TRIPLETS,      ARBORLU_INT32,    io_.base,
              shape.symmetry,     ARBORLU_HOST_MEMORY};
      });
}

void Problem::read_b(const std::string& path) {
  if (world_.size() == 1) {
    arborlu_storage* storage = nullptr;
    check_io(arborlu_read_dense(path.c_str(), scalar_, rows_, &io_, &b_, &storage));
    b_storage_.reset(storage);
    return;
  }
  const Rows own = world_.own_rows(rows_);
  read_dense_to_owners(world_, path, scalar_, rows_, io_,
                       [&](const Shape& shape, const std::vector<Entry>& entries) {
                         if (b_.columns != shape.columns) b_ = allocate(own_b_, rows_, shape.columns);
                         with_type(scalar_, [&]<class T>(T /*type*/) {
                           for (const auto& [i, j, value] : entries)
                             static_cast<T*>(b_.values)[i - own.first + j * own.count] += narrowed<T>(value);
                         });
                       });
}

// Both must also fill a missing triangle in the same way.
bool Problem::has_pattern_of(const arborlu_matrix& other) const {
  const auto same = [&](const void* own, const void* others) {
    const auto* first = static_cast<const std::int32_t*>(own);
    return std::equal(first, first + a_.entries, static_cast<const std::int32_t*>(others),
                      [&](std::int32_t i, std::int32_t j) { return i - a_.base == j - other.base; });
  };
  const auto filling = [&](arborlu_symmetry symmetry) {
    arborlu_matrix declared = a_;
    declared.symmetry = symmetry;
    if (!stands_for_two_triangles(world_, declared, scalar_)) return ARBORLU_GENERAL;
    return is_complex(scalar_) && symmetry != ARBORLU_SYMMETRIC ? ARBORLU_HERMITIAN : ARBORLU_SYMMETRIC;
  };
  return a_.n == other.n && a_.entries == other.entries && same(a_.rows, other.rows) &&
         same(a_.columns, other.columns) && filling(a_.symmetry) == filling(other.symmetry);
}

bool Problem::has_values_of(const arborlu_matrix& other) const {
  return other.values != nullptr && with_type(scalar_, [&]<class T>(T /*type*/) {
           const auto* own = static_cast<const T*>(a_.values);
           return std::equal(own, own + a_.entries, static_cast<const T*>(other.values));
         });
}

void Problem::replicate(int copies) {
  if (a_.n * copies >= INT32_MAX || a_.entries * copies > UINT32_MAX)
    throw Exception(ARBORLU_INVALID_INPUT,
                    fmt::format("{} copies have more than 2^31 - 2 rows, or 2^32 entries", copies));
  const auto repeat = [&](const void* from, std::int64_t count, std::int64_t columns,
                          std::vector<std::byte>& to) {
    const auto bytes = count * bytes_of(scalar_);
    to.resize(bytes * columns * copies);
    for (std::int64_t k = 0; k < columns * copies; ++k)
      std::copy_n(static_cast<const std::byte*>(from) + k / copies * bytes, bytes, to.begin() + k * bytes);
    return to.data();
  };
  copies_ = copies;
  x_ = {allocate(solution_, a_.n, b_.columns * copies).values, b_.columns, a_.n * copies,
        ARBORLU_HOST_MEMORY};
  b_.values = repeat(b_.values, a_.n, b_.columns, batch_b_);
  b_.leading_dimension = x_.leading_dimension;
  a_.values = repeat(a_.values, a_.entries, 1, batch_values_);
}

void Problem::choose_symmetry(const Options& options) {
  // With no imaginary parts a symmetric matrix is Hermitian too, which allows Cholesky and gives an inertia.
  if (a_.symmetry == ARBORLU_SYMMETRIC && is_complex(scalar_)) {
    bool real = true;
    for_each_entry(a_, scalar_, [&](const Entry& entry) { real &= entry.value.imag() == 0; });
    if (!world_.any(!real)) a_.symmetry = ARBORLU_HERMITIAN;
  }
  if (!options.symmetry) return;
  const arborlu_symmetry asked = *options.symmetry;
  // The header says how the missing triangle is filled, and no option may change that.
  if (asked == ARBORLU_SYMMETRIC && a_.symmetry == ARBORLU_HERMITIAN) return;
  if (asked != ARBORLU_SYMMETRIC && a_.symmetry == ARBORLU_SYMMETRIC && is_complex(scalar_))
    throw Exception(
        ARBORLU_INVALID_INPUT,
        fmt::format("{}: the matrix is complex symmetric, but --symmetry {} needs a Hermitian one",
                    options.source(), symmetry_names.at(asked)));
  a_.symmetry = asked;
}

// This rank's rows of so many columns, as zeros.
arborlu_dense Problem::allocate(std::vector<std::byte>& bytes, std::int64_t rows,
                                std::int64_t columns) const {
  const double size = static_cast<double>(rows * columns) * static_cast<double>(bytes_of(scalar_)) *
                      world_.size_on_machine() / world_.size();
  const double memory =
      static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  if (2 * size > memory)
    throw Exception(ARBORLU_OUT_OF_MEMORY,
                    fmt::format("B and X would need {:.1f} GB, and this machine has {:.1f} GB",
                                2 * size / 1e9, memory / 1e9));
  const std::int64_t own = world_.own_rows(rows).count;
  bytes.resize(own * columns * bytes_of(scalar_));
  return {bytes.data(), columns, own, ARBORLU_HOST_MEMORY};
}

double Problem::bytes() const {
  const std::int64_t scalar = bytes_of(scalar_), index = a_.index_type == ARBORLU_INT64 ? 8 : 4;
  return static_cast<double>(a_.entries * (2 * index + scalar) + (rows_ + a_.n) * b_.columns * scalar);
}

bool Problem::is_hermitian() const {
  return a_.symmetry != ARBORLU_GENERAL && (a_.symmetry != ARBORLU_SYMMETRIC || !is_complex(scalar_));
}

std::optional<double> Problem::forward_error() const {
  if (!knows_x_) return std::nullopt;
  return error_from_known_x(world_, x_, a_.n, copies_, scalar_);
}

void Problem::write_x(const std::string& path) const {
  write_from_owners(world_, path, scalar_, a_.n, io_, x_);
}

}  // namespace arborlu::driver
