// Let T be A or its adjoint, whichever has no fewer rows than columns. One Hermitian system serves both:
//
//     [ alpha I   T ] [ y ]   [ b ]     With c = 0, x minimises |b - T x|.
//     [   T^H     0 ] [ x ] = [ c ]     With b = 0, y is the solution of T^H y = c that has the least norm.
//
// Its checked solve shows that these are exact for entries of T that differ by the tolerance. Its null
// vectors are those of T, padded with zeros. Taking them out of c makes it consistent, and taking them out of
// x gives that the least norm.
//
// T's columns are scaled to entries near 1. With sigma its least nonzero singular value, the system's
// condition number is then about the larger of 1 / alpha and alpha / sigma^2. An alpha that can be a pivot
// keeps the fill small, so alpha falls to sigma only where that number leaves refinement too few digits.
#include "api/least_squares.h"

#include "CplusplusFactor/cpu/cpu_backend.h"
#include "CplusplusFactor/cpu/qr.h"
#include "api/factor_calls.h"
#include "base/parallel.h"
#include "base/scramble.h"
#include "sparse/fields.h"

namespace arborlu::detail {
namespace {

constexpr double first_alpha = 0x1p-6;  // It passes the usual pivot thresholds.

template <class T>
T shifted(T x, int exponent) {
  if constexpr (is_complex<T>)
    return {std::ldexp(x.re, exponent), std::ldexp(x.im, exponent)};
  else
    return std::ldexp(x, exponent);
}

[[noreturn]] void refuse_as_inaccurate() {
  fail(ARBORLU_INACCURATE,
       "the least-squares problem is too near to one of lower rank for either rank to be verified");
}

// Lets the solver's calls reach the augmented system, whose arrays are ours and so column-major.
class Unveiled {
 public:
  explicit Unveiled(Solver& solver)
      : solver_(solver),
        veil_(std::move(solver.least_squares)),
        row_major_(std::exchange(solver.options.resources.row_major, false)) {}
  ~Unveiled() {
    solver_.least_squares = std::move(veil_);
    solver_.options.resources.row_major = row_major_;
  }
  Unveiled(const Unveiled&) = delete;
  Unveiled& operator=(const Unveiled&) = delete;

 private:
  Solver& solver_;
  std::shared_ptr<LeastSquares> veil_;
  bool row_major_;
};

template <class T>
class Augmented final : public LeastSquares {
 public:
  Augmented(Solver& solver, Count rows, const arborlu_matrix* given);

  void factor(Solver& solver, std::optional<Values> fresh) override;
  void solve(Solver& solver, arborlu_operation operation, const arborlu_dense& b,
             const arborlu_dense& x) override;
  Count rank(Solver& solver) override {
    const Unveiled unveiled(solver);
    settle(solver);
    return short_ - length(empty_) - *nullity_;
  }

 private:
  void read_pattern(Count rows, const arborlu_matrix& a, void* stream);
  void read_values(Values given, void* stream);
  void set_alpha(double alpha);
  void factor_system(Solver& solver, bool has_new_values);
  void settle(Solver& solver);
  Count find_null_vectors(Solver& solver);
  double estimate_sigma(Solver& solver) const;
  void unscale_null_vectors();
  void remove_null_vectors(T* lower) const;
  void scale(T* lower) const;
  Count order() const { return Count{long_} + short_; }

  Index long_ = 0, short_ = 0;  // T's rows and columns.
  bool is_adjoint_ = false;     // T is A^H.
  int base_ = 0;
  Triplets entries_;    // Of T.
  Array<Index> empty_;  // T's columns that have no entries. They get a pivot of their own.
  Array<T> values_;     // Of the system's lower triangle: the adjoint of the scaled T, and then the diagonal.
  Array<Index> zero_;   // The columns whose present values are all zero.
  Array<int> shifts_;   // Each column of T is multiplied by 2 to this power.
  double alpha_ = first_alpha;
  std::optional<Count> nullity_;  // Set once the factors are settled.
  Array<T> null_vectors_;         // Of T, and orthonormal.
};

template <class T>
void Augmented<T>::read_pattern(Count rows, const arborlu_matrix& a, void* stream) {
  check_enumerations(a);
  if (a.symmetry != ARBORLU_GENERAL)
    fail(ARBORLU_INVALID_INPUT,
         "a rectangular matrix must be given as ARBORLU_GENERAL, with all its entries");
  const Index m = narrow(rows, "the number of rows"), n = narrow(a.n, "the number of columns");
  narrow(Count{m} + n, "the sum of the numbers of rows and columns");
  narrow(Count{narrow_entries(a.entries, "the number of entries")} + m + n,
         "the number of entries of the augmented system");
  arborlu_matrix pattern = a;
  pattern.n = a.format == ARBORLU_CSR ? m : n;
  pattern.values = nullptr;
  const HostMatrix host(pattern, sizeof(T), stream);
  pattern = host.get();
  pattern.n = n;
  if (a.entries > 0 || (a.format == ARBORLU_CSR ? a.rows : a.columns) != nullptr)
    entries_ = read_triplets(pattern, {0, m});
  base_ = a.base;
  is_adjoint_ = m < n;
  std::tie(short_, long_) = std::pair<Index, Index>(std::minmax(m, n));
  if (is_adjoint_) std::swap(entries_.rows, entries_.columns);
  std::vector<bool> used(short_);
  for (const Index j : entries_.columns) used[j] = true;
  for (Index j = 0; j < short_; ++j)
    if (!used[j]) empty_.push_back(j);
}

template <class T>
void Augmented<T>::read_values(Values given, void* stream) {
  const Count count = std::ssize(entries_.rows);
  Array<T> values(count + long_ + length(empty_));
  CallerColumns({const_cast<void*>(given.values), 1, 0, given.memory}, count, sizeof(T), "the values")
      .read_to_host(stream, 1, values.data(), count);
  Array<Real<T>> largest(short_, 0);
  for (Count k = 0; k < count; ++k) {
    const Index i = entries_.rows[k], j = entries_.columns[k];
    if (!is_finite(values[k]))
      fail(ARBORLU_INVALID_INPUT, "the entry of A in row {}, column {} is NaN or infinite",
           (is_adjoint_ ? j : i) + base_, (is_adjoint_ ? i : j) + base_);
    largest[j] = std::max({largest[j], std::abs(real_part(values[k])), std::abs(imaginary_part(values[k]))});
  }
  zero_.clear();
  for (Index j = 0; j < short_; ++j)
    if (largest[j] == 0) zero_.push_back(j);
  shifts_.resize(short_);
  std::ranges::transform(largest, shifts_.begin(),
                         [](Real<T> size) { return size > 0 ? -std::ilogb(size) : 0; });
  for (Count k = 0; k < count; ++k)
    values[k] = shifted(conjugate_if(!is_adjoint_, values[k]), shifts_[entries_.columns[k]]);
  values_ = std::move(values);
  set_alpha(first_alpha);
}

template <class T>
void Augmented<T>::set_alpha(double alpha) {
  alpha_ = alpha;
  std::fill(values_.begin() + std::ssize(entries_.rows), values_.end(), T(static_cast<Real<T>>(alpha)));
}

template <class T>
Augmented<T>::Augmented(Solver& solver, Count rows, const arborlu_matrix* given) {
  const Communicator& ranks = solver.grid().ranks;
  void* const stream = solver.options.resources.stream;
  if (solver.has_local_rows())
    fail(ARBORLU_INVALID_INPUT, "rank 0 gives all of a rectangular matrix, so there can be no local rows");
  Triplets lower;
  if (ranks.rank() == 0) {
    if (given == nullptr) fail(ARBORLU_INVALID_INPUT, "the matrix is null");
    read_pattern(rows, *given, stream);
    if (!lacks_values(*given)) read_values({given->values, given->memory}, stream);
    lower = {entries_.columns, entries_.rows};
    for (Index& i : lower.rows) i += long_;
    for (Array<Index>* indices : {&lower.rows, &lower.columns}) {
      for (Index i = 0; i < long_; ++i) indices->push_back(i);
      for (const Index j : empty_) indices->push_back(long_ + j);
      for (Index& i : *indices) i += base_;
    }
  }
  ranks.broadcast(long_);
  ranks.broadcast(short_);
  ranks.broadcast(empty_);
  const arborlu_matrix system{order(),
                              std::ssize(lower.rows),
                              lower.rows.data(),
                              lower.columns.data(),
                              values_.empty() ? nullptr : values_.data(),
                              ARBORLU_TRIPLETS,
                              ARBORLU_INT32,
                              base_,
                              ARBORLU_HERMITIAN,
                              ARBORLU_HOST_MEMORY};
  Options options = solver.options;
  options.analysis.only_equilibrates = true;
  if (!options.schur_unknowns.empty() || options.analysis.ordering == ARBORLU_ORDERING_USER)
    fail(ARBORLU_INVALID_INPUT,
         "a rectangular matrix can have neither Schur unknowns nor the user's ordering");
  solver.analyse({Input::system, &system, 1}, options);
}

template <class T>
void Augmented<T>::factor_system(Solver& solver, bool has_new_values) {
  nullity_.reset();
  try {
    solver.factor(has_new_values ? std::optional(Values{values_.data(), ARBORLU_HOST_MEMORY}) : std::nullopt);
  } catch (const Error& error) {
    if (error.status() != ARBORLU_SINGULAR) throw;
    solver.forget_reports();
  }
}

template <class T>
void Augmented<T>::factor(Solver& solver, std::optional<Values> fresh) {
  if (fresh && solver.grid().ranks.rank() == 0) read_values(*fresh, solver.options.resources.stream);
  const Unveiled unveiled(solver);
  factor_system(solver, fresh.has_value());
}

// Those of the scaled T.
template <class T>
Count Augmented<T>::find_null_vectors(Solver& solver) {
  const Count nullity = solver.null_space(ARBORLU_NO_TRANSPOSE, {}),
              kept = solver.grid().ranks.rank() == 0 ? nullity : 0;
  null_vectors_.resize(order() * kept);
  if (nullity > 0)
    solver.null_space(ARBORLU_NO_TRANSPOSE, {null_vectors_.data(), nullity, 0, ARBORLU_HOST_MEMORY});
  for (Count k = 0; k < kept && short_ > 0; ++k)
    std::memmove(&null_vectors_[k * short_], &null_vectors_[k * order() + long_], short_ * sizeof(T));
  null_vectors_.resize(short_ * kept);
  return nullity;
}

// By inverse iteration: with b = 0, x = -alpha (T^H T)^-1 c.
template <class T>
double Augmented<T>::estimate_sigma(Solver& solver) const {
  constexpr int steps = 2;
  Array<T> vector(order());
  const std::span lower = std::span(vector).subspan(long_);
  for (Index j = 0; j < length(lower); ++j)
    lower[j] = static_cast<Real<T>>(scramble(j + 1) % 1024) - Real<T>(511.5);
  const auto normalise = [&] {
    std::fill_n(vector.begin(), long_, T(0));
    remove_null_vectors(lower.data());
    Real<T> size = 0;
    for (const T& entry : lower) size = std::max(size, magnitude(entry));
    for (T& entry : lower) entry = size > 0 ? entry * (1 / size) : entry;
    return size;
  };
  double growth = normalise();
  for (int step = 0; step < steps; ++step) {
    const arborlu_dense both{vector.data(), 1, 0, ARBORLU_HOST_MEMORY};
    solver.solve(ARBORLU_NO_TRANSPOSE, both, both, true);
    growth = normalise();
  }
  return std::sqrt(alpha_ / growth);
}

// Finds the rank and the null vectors, and a smaller alpha if the present one does not serve.
template <class T>
void Augmented<T>::settle(Solver& solver) {
  FactorCalls(solver).admit_singular_structure();
  while (!nullity_) {
    double next = alpha_ * std::pow(epsilon<T>, 0.25);
    try {
      const Count nullity = find_null_vectors(solver);
      const double sigma = nullity + length(empty_) < short_ ? estimate_sigma(solver) : 1;
      const bool serves = sigma >= alpha_ / 4 || epsilon<T> * alpha_ <= std::cbrt(epsilon<T>) * sigma * sigma;
      next = serves ? 0 : std::max(sigma, next);
      solver.grid().ranks.broadcast(next);
      if (next < epsilon<T>) {
        unscale_null_vectors();
        nullity_ = nullity;
        return;
      }
    } catch (const Error& error) {
      if (error.status() != ARBORLU_SINGULAR && error.status() != ARBORLU_INACCURATE) throw;
      solver.grid().ranks.broadcast(next);
      if (next < epsilon<T>) refuse_as_inaccurate();
    }
    set_alpha(next);
    factor_system(solver, true);
    FactorCalls(solver).admit_singular_structure();
  }
}

template <class T>
void Augmented<T>::scale(T* lower) const {
  for (Index j = 0; j < short_; ++j) lower[j] = shifted(lower[j], shifts_[j]);
}

template <class T>
void Augmented<T>::unscale_null_vectors() {
  if (null_vectors_.empty()) return;
  const auto count = static_cast<Index>(std::ssize(null_vectors_) / short_);
  const int most = std::ranges::max(shifts_);
  for (Count k = 0; k < std::ssize(null_vectors_); ++k)
    null_vectors_[k] = shifted(null_vectors_[k], shifts_[k % short_] - most);
  const std::unique_ptr<Device> host = cpu::make_device();
  const DeviceScope scope(*host, nullptr);
  cpu::orthonormalise(null_vectors_.data(), short_, count);
}

// The second round removes what the rounding errors of the first have left. The equation of a zero column
// allows no error at all.
template <class T>
void Augmented<T>::remove_null_vectors(T* lower) const {
  for (int round = 0; round < 2; ++round)
    for (Count first = 0; first < std::ssize(null_vectors_); first += short_) {
      const T* v = null_vectors_.data() + first;
      Wide<T> share = 0;
      for (Index j = 0; j < short_; ++j) share += Wide<T>(conjugate(v[j])) * Wide<T>(lower[j]);
      for (Index j = 0; j < short_; ++j) lower[j] = T(Wide<T>(lower[j]) - share * Wide<T>(v[j]));
    }
  for (const Index j : zero_) lower[j] = 0;
}

// A^T X = B is solved as A^H conj(X) = conj(B).
template <class T>
void Augmented<T>::solve(Solver& solver, arborlu_operation operation, const arborlu_dense& b,
                         const arborlu_dense& x) {
  const Communicator& ranks = solver.grid().ranks;
  void* const stream = solver.options.resources.stream;
  const bool is_first = ranks.rank() == 0, conjugated = operation == ARBORLU_TRANSPOSE,
             is_tall = is_adjoint_ == (operation != ARBORLU_NO_TRANSPOSE);
  if (operation < ARBORLU_NO_TRANSPOSE || operation > ARBORLU_CONJUGATE_TRANSPOSE)
    fail(ARBORLU_INVALID_INPUT, "the operation is {}, which is no arborlu_operation",
         static_cast<int>(operation));
  const CallerColumns given =
                          solver.columns_of(is_first ? b : arborlu_dense{}, is_tall ? long_ : short_, "B"),
                      found =
                          solver.columns_of(is_first ? x : arborlu_dense{}, is_tall ? short_ : long_, "X");
  found.require_columns_of(given);
  const Unveiled unveiled(solver);
  settle(solver);

  const Count columns = given.columns(), in = is_tall ? 0 : long_, out = long_ - in;
  Array<T> vectors(order() * columns, T(0));
  if (vectors.empty() && ranks.size() == 1) return;
  given.read_to_host(stream, columns, vectors.data() + (vectors.empty() ? 0 : in), order());
  for (Count k = 0; k < std::ssize(vectors); ++k)
    if (!is_finite(vectors[k] = conjugate_if(conjugated, vectors[k])))
      fail(ARBORLU_INVALID_INPUT, "the entry of B in row {}, column {} is NaN or infinite",
           k % order() - in + base_, k / order() + base_);
  const auto project = [&] {
    parallel_for(columns, 1, [&](Count c) {
      T* const lower = vectors.data() + c * order() + long_;
      if (is_tall) scale(lower);
      remove_null_vectors(lower);
      if (!is_tall) scale(lower);
    });
  };
  const auto deliver = [&] {
    if (is_tall) project();
    for (T& entry : vectors) entry = conjugate_if(conjugated, entry);
    found.write_from_host(stream, columns, vectors.data() + (vectors.empty() ? 0 : out), order());
  };
  if (!is_tall) project();
  const arborlu_dense both{vectors.data(), columns, 0, ARBORLU_HOST_MEMORY};
  try {
    solver.solve(ARBORLU_NO_TRANSPOSE, both, both, true);
  } catch (const Error& error) {
    if (error.status() != ARBORLU_SINGULAR && error.status() != ARBORLU_INACCURATE) throw;
    deliver();
    refuse_as_inaccurate();
  }
  deliver();
}

}  // namespace

void LeastSquares::analyse(Solver& solver, Count rows, const arborlu_matrix* a) {
  const auto make = [&]<class T>(T /*type*/) {
    solver.least_squares = std::make_shared<Augmented<T>>(solver, rows, a);
  };
  switch (solver.scalar()) {
    case ARBORLU_FLOAT: return make(float{});
    case ARBORLU_DOUBLE: return make(double{});
    case ARBORLU_COMPLEX_FLOAT: return make(Complex<float>{});
    case ARBORLU_COMPLEX_DOUBLE: return make(Complex<double>{});
  }
}

}  // namespace arborlu::detail
