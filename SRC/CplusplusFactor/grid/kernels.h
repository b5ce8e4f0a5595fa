// What the drivers of shared fronts ask of a device, whatever the scalar type. The drivers never dereference
// an Address, so they can also make a dry run for which no memory has been allocated.
#pragma once

#include "CplusplusFactor/factorization.h"
#include "base/parallel.h"

namespace arborlu::detail {

struct Address {
  void* base;
  Count offset = 0;  // In scalars.

  Address operator+(Count more) const { return {base, offset + more}; }
};

// All index lists for the device, packed into two arrays. A list is identified by where it starts.
struct Lists {
  Array<Index> indices;
  Array<Count> offsets;

  Count next_index() const { return static_cast<Count>(indices.size()); }
  Count next_offset() const { return static_cast<Count>(offsets.size()); }
};

// Some rows and columns of a matrix, as in Mapped, but with offsets into Lists in place of pointers.
struct Selection {
  Address at;
  Count row_step, column_step;
  Count rows = none, columns = none;
};

struct Matrix {
  Address at;
  Index ld;

  Matrix from(Index row, Index column) const { return {at + (row + Count{column} * ld), ld}; }
  Selection plain() const { return {at, 1, ld}; }
  Selection transposed() const { return {at, ld, 1}; }
};

// The entries of A that a rank has in one shared front.
struct EntryList {
  Count entries, offsets, count;
};

// Positions are counted among the pivots of the rank's shared fronts. See operations.h for the operations.
class Kernels {
 public:
  virtual ~Kernels() = default;

  virtual void zero(Address /*to*/, Count /*count*/) {}
  virtual void place(const EntryList& /*list*/, Address /*front*/) {}
  virtual void move(Index /*rows*/, Index /*columns*/, const Selection& /*from*/, const Selection& /*to*/,
                    bool /*add*/, Count /*first_rows*/) {}
  void copy(Index rows, Index columns, const Selection& from, const Selection& to) {
    move(rows, columns, from, to, false, none);
  }
  void add(Index rows, Index columns, const Selection& from, const Selection& to) {
    move(rows, columns, from, to, true, none);
  }

  // These copy to and from an offset among the spilled factors in host memory.
  virtual void save(Count /*to*/, Address /*from*/, Count /*count*/) {}
  virtual void restore(Address /*to*/, Count /*from*/, Count /*count*/) {}

  virtual void factor(Matrix a, Index n, Index position) = 0;
  // With Triangle::lower, X is stored transposed.
  virtual void solve(Triangle triangle, Matrix block, Index n, Index position, Matrix x, Index rows,
                     Address w) = 0;
  virtual void subtract(Index m, Index n, Index k, Matrix a, Matrix b, bool b_transposed, Matrix c) = 0;

  // These work on n columns of x, which are rows of a solve's work array. See Sweep for `upper`.
  virtual void substitute(Matrix /*tile*/, Index /*n*/, bool /*upper*/, bool /*forward*/, Matrix /*x*/) {}
  virtual void divide_by_pivots(Index /*position*/, Index /*n*/, Matrix /*x*/) {}
};

// The kernels of a dry run, which only count flops.
class DryRunKernels final : public Kernels {
 public:
  explicit DryRunKernels(Symmetry symmetry) : symmetry_(symmetry) {}

  void factor(Matrix /*a*/, Index n, Index /*position*/) override {
    flops += front_flops(n, 0) / (is_symmetric(symmetry_) ? 2 : 1);
  }
  void solve(Triangle /*triangle*/, Matrix /*block*/, Index n, Index /*position*/, Matrix /*x*/, Index rows,
             Address /*w*/) override {
    flops += 1.0 * rows * n * n;
  }
  void subtract(Index m, Index n, Index k, Matrix /*a*/, Matrix /*b*/, bool /*b_transposed*/,
                Matrix /*c*/) override {
    flops += 2.0 * m * n * k;
  }

  double flops = 0;

 private:
  Symmetry symmetry_;
};

struct DeviceLists {
  const Index* indices;
  const Count* offsets;
};

// These kernels never throw. After a failure they do nothing, but the driver still sends its messages, so
// that no other rank is left waiting.
template <class T>
class DeviceKernels final : public Kernels {
 public:
  DeviceKernels(Backend<T>& backend, const ScaledMatrix<T>& a, const Pivoting<T>& pivoting, DeviceLists lists,
                FirstException& failure, T* spilled = nullptr)
      : backend_(backend), a_(a), lists_(lists), failure_(failure), spilled_(spilled) {
    view_.pivoting = pivoting;
  }

  void report_progress() { is_factoring_ = true; }

  void zero(Address to, Count count) override;
  void place(const EntryList& list, Address front) override;
  void move(Index rows, Index columns, const Selection& from, const Selection& to, bool add,
            Count first_rows) override;
  void save(Count to, Address from, Count count) override;
  void restore(Address to, Count from, Count count) override;
  void factor(Matrix a, Index n, Index position) override;
  void solve(Triangle triangle, Matrix block, Index n, Index position, Matrix x, Index rows,
             Address w) override;
  void subtract(Index m, Index n, Index k, Matrix a, Matrix b, bool b_transposed, Matrix c) override;
  void substitute(Matrix tile, Index n, bool upper, bool forward, Matrix x) override;
  void divide_by_pivots(Index position, Index n, Matrix x) override;

 private:
  Backend<T>& backend_;
  ScaledMatrix<T> a_;
  FrontView<T> view_{};
  DeviceLists lists_;
  FirstException& failure_;
  T* spilled_;
  bool is_factoring_ = false;  // Its products count as the progress of a factorization.
};

}  // namespace arborlu::detail
