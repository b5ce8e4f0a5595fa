// The solve driver: two sweeps over a plan's levels, on the device that holds the factors.
#pragma once

#include <map>

#include "CplusplusFactor/factorization.h"
#include "CplusplusFactor/spill.h"

namespace arborlu::detail {

// A solve is load, forward, backward and store. In between, the roots' contributions can be read from their
// outboxes, and the positions that are not eliminated can be given their values.
template <class T>
class TriangularSolve {
 public:
  // The plan and the view must outlive this. The view need not be complete before the first load. Without
  // a sweeper, the back end makes one.
  TriangularSolve(Backend<T>& backend, const Plan& plan, const FrontView<T>& view, Index order,
                  const Spill<T>& spill, std::shared_ptr<Sweeper<T>> sweeper = nullptr);

  static Index width_for(Index columns) { return columns == 1 ? 1 : round_up(columns, column_group); }
  Count bytes_needed(Index columns) const;
  // The work array holds nothing from one solve to the next.
  std::span<T> work() const { return {work_.data(), static_cast<std::size_t>(work_.size())}; }
  Count work_size(Index width) const { return (plan_.tree->positions() + plan_.inbox_slots) * width; }

  void load(const ScaledMatrix<T>& a, arborlu_operation operation, Columns<const T> b, Index columns);
  void forward();
  void backward();
  void solve(const ScaledMatrix<T>& a);  // Both sweeps. A block triangular form has only this.
  void store(const ScaledMatrix<T>& a, Columns<T> x);

  // The parts of a load and a store, for vectors that come in pieces. The work array's row position[i] is row
  // i of `outside`, multiplied by scale[i] either way. With these, the constructor's `order` may be 0.
  void begin(arborlu_operation operation, Index columns);
  void exchange(Columns<T> outside, Index rows, const Index* position, const double* scale, bool inward);

  // For a solve with one factor: returns the work array, which the caller fills and reads by these positions.
  T* begin(Index columns);
  const Index* positions(bool of_columns) const { return (of_columns ? columns_ : rows_).position; }
  void run_sweep(bool upper, bool forward);

  bool is_transposed() const { return transposed_; }  // Whether the solve in progress starts with U^T.
  Sweep<T> sweep(bool upper) const;  // The result points to the work arrays of the solve in progress.

 private:
  struct Side {
    const Index *list, *inbox_starts, *inbox_slots, *position;
    const Index* targets = nullptr;  // These three are of the Couplings.
    const Count* term_start = nullptr;
    const Coupling* terms = nullptr;
  };
  enum class Part : std::uint8_t { forward, backward, whole };
  struct Recorded {
    Count runs = 0;
    std::function<void()> work;
  };

  void divide();
  void solve_stages(const ScaledMatrix<T>& a, bool transposed);
  void sweep_stage(const Sweep<T>& view, bool forward, Index stage);
  void run_recorded(bool upper, Part part, const std::function<void()>& work);

  Backend<T>& backend_;
  const Plan& plan_;
  const FrontView<T>& view_;
  const Spill<T>& spill_;
  std::optional<Plan> by_stage_;  // What the sweeps follow, if not the plan itself.
  const Front* fronts_ = nullptr;
  const Index* run_start_ = nullptr;
  Array<Index> row_position_, column_position_;
  Mirrors mirror_;
  Side rows_{}, columns_{};
  std::shared_ptr<Sweeper<T>> sweeper_;
  Buffer<T> work_;
  std::map<std::tuple<bool, Part, Index>, Recorded> recorded_;  // By first factor, part and width.

  // These describe the solve in progress.
  bool transposed_ = false, conjugated_ = false;
  Index count_ = 0, width_ = 0;
};

}  // namespace arborlu::detail
