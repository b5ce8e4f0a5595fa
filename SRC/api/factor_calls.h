// The calls of arborlu_factors.h on a Solver. All must be made inside its collectively().
#pragma once

#include "api/solver.h"
#include "arborlu_factors.h"
#include "saved/sections.h"

namespace arborlu::detail {

// One of the caller's lists of indices.
struct GivenList {
  Count count;
  const void* indices;
  arborlu_index_type type;
  int base;
};

class FactorCalls {
 public:
  explicit FactorCalls(Solver& solver) : solver_(solver), ranks_(solver.grid().ranks) {}

  void report_orders(std::int64_t* row_order, std::int64_t* column_order);
  void export_part(arborlu_factor_part part, arborlu_compressed& out);
  void solve_with_part(arborlu_factor_part part, arborlu_operation operation, const arborlu_dense& b,
                       const arborlu_dense& x);

  void inverse_diagonal(const arborlu_dense& diagonal);
  void inverse_on_pattern(arborlu_operation operation, void* values, arborlu_memory memory);
  void inverse_entries(const GivenList& rows, const GivenList& columns, void* values, arborlu_memory memory);
  void solve_sparse(arborlu_operation operation, const arborlu_sparse* b, Count count, const void* rows,
                    const arborlu_dense* x);

  // Rank 0 calls open(the number of bytes), and writes to what that returns unless it is null. Returns that
  // number.
  Count save(arborlu_contents contents, const std::function<saved::Writer::Sink(Count)>& open);
  // Only rank 0's size and source count.
  void load(Count size, const saved::Reader::Source& source);

  // Sets `a` to triplets that lie in the storage.
  void report_matrix(arborlu_matrix& a, Triplets& triplets, Bytes& values);

  // Lets a factored matrix that is structurally singular be solved as any other singular one.
  void admit_singular_structure();

 private:
  bool is_first() const { return ranks_.rank() == 0; }
  Count order() const;
  void refuse_divided_batch() const {
    if (solver_.is_divided())
      fail(ARBORLU_INVALID_INPUT,
           "this call does not take a batch that is divided among the ranks of a grid");
  }
  CallerColumns operand(const arborlu_dense& dense, const char* name) const {
    refuse_divided_batch();
    return solver_.operand(dense, name);
  }
  void agree_on(arborlu_factor_part part) const;

  // Collective: calls work(the Problem, a scope of its device).
  template <class Work>
  void run(Solver::Call call, Work work) {
    refuse_divided_batch();
    solver_.visit(call, [&](Solver::AnyProblem any, const DeviceScope& scope) {
      std::visit([&]<class T>(Problem<T>* problem) { work(*problem, scope); }, any);
    });
  }

  Solver& solver_;
  const Communicator& ranks_;
};

}  // namespace arborlu::detail
