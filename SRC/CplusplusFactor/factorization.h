// Factors as the solver sees them, wherever they lie.
#pragma once

#include <optional>
#include <span>

#include "CplusplusFactor/backend.h"
#include "CplusplusFactor/device_slots.h"
#include "arborlu.h"

namespace arborlu::detail {

// A's values on the device, and the scaling under which they are factored.
template <class T>
struct ScaledMatrix {
  const T* values;
  const Index *rows, *columns;  // Of each entry.
  EntryIndex entries;
  const double *row_scale, *column_scale;

  void fill_slots(Backend<T>& backend, const EntryIndex* slots, T* scaled) const {
    backend.for_each(entries, 1, FillSlots<T>{values, rows, columns, slots, row_scale, column_scale, scaled});
  }
};

// The rounding errors that a zero pivot collects in a scaled matrix of this order stay below this.
template <class T>
double null_level(Index order) {
  return std::min(16 * epsilon<T> * std::sqrt(std::max(order, 1)), std::sqrt(epsilon<T>));
}

// The shape of one factorization, and what it runs.
struct FactorCounts {
  Count levels = 0, factor_bytes = 0, spilled_bytes = 0;
  Count fused_fronts = 0, marshalled = 0, batched_lu = 0, batched_trsm = 0, batched_gemm = 0;
  Count dense_factors = 0, dense_products = 0;

  // Of compressed factors. Until they are made, every tile counts as dense.
  Count saved_bytes = 0;    // That the same scalar type would take beyond factor_bytes.
  Count pending_bytes = 0;  // That the tiles may take beyond bytes_needed().
  Count low_rank_tiles = 0, rank_sum = 0, largest_rank = 0;
};

template <class T>
struct PivotValues {
  Array<T> diagonal,
      subdiagonal;  // By position, as in Pivoting. The second is empty if the tree has no kinds.
};

template <class T>
struct AnyStoredFactors;

// Takes a plan's factors out of the arena as they are made, and solves with what it keeps of them.
template <class T>
class CompressedFactors : public Sweeper<T> {
 public:
  virtual Count bytes_to_take() const = 0;  // The least that a factorization adds to what is held now.
  virtual void take(const FrontView<T>& view, Index level) = 0;  // Each level in turn. Waits for the device.
  virtual void describe(FactorCounts& counts) const = 0;
};

// Empty for exact factors. The plan must outlive the result.
template <class T>
using Compressor = std::function<std::shared_ptr<CompressedFactors<T>>(const Plan&)>;

template <class T>
Tuning tuning_for(const Backend<T>& backend, const Compressor<T>& compressor) {
  Tuning tuning = backend.tuning();
  tuning.compresses = static_cast<bool>(compressor);
  return tuning;
}

// The factors of one tree, in its pivot order.
template <class T>
class Factorization {
 public:
  virtual ~Factorization() = default;

  virtual FactorCounts counts() const = 0;

  // What factoring, and then solving for `columns` at once, will take beyond what is held now.
  virtual Count bytes_needed(Index columns) const = 0;

  // Before the first factorization: tries to need this much less, by keeping the factors in host memory.
  virtual void spill(Count /*bytes*/) {}

  // Returns the PivotFlag bits. The factors are complete whatever they say.
  virtual int factor(const ScaledMatrix<T>& a) = 0;

  // Queues the same for new values under the scaling of the last factorization, and returns where on the
  // device the flags will be. Factors that cannot do so queue nothing, and return null.
  virtual int* queue_refactor(const ScaledMatrix<T>& /*a*/) { return nullptr; }

  // x := op(A)^-1 b, for at most most_columns, in the rows and columns of the tree. x may be b.
  virtual void apply(const ScaledMatrix<T>& a, arborlu_operation operation, Columns<const T> b, Columns<T> x,
                     Index columns) = 0;

  // On a grid this is collective, and gives those for which the rank answers: see TreeShare.
  virtual PivotValues<T> pivots() = 0;

  // Takes the memory of the factors, if no factorization has done so yet. It is not collective.
  virtual AnyStoredFactors<T> stored() = 0;

  // The same on the device. Its pointers are null unless this device holds all the pivots, as T.
  virtual Pivoting<T> pivots_in_place() const { return {}; }

  // Of Hermitian factors: see MeasureCancellation. Infinity unless this device holds all of them, as T.
  virtual double cancellation() { return INFINITY; }

  // Memory of the device that the caller may use until its next call of this object.
  virtual std::span<std::byte> idle_memory() { return {}; }

  // Whether this device has kept its part of the update of the tree's last front, as T.
  virtual bool has_update() const { return false; }
  // That update, scaled as A is. On a grid this is collective, and only rank 0 gets it.
  virtual Columns<const T> last_update() { return {nullptr, 0}; }
};

struct SearchRequest {
  Symmetry symmetry;
  Thresholds thresholds;
  double growth;          // The search is abandoned once delays have multiplied the work by this.
  bool may_skip = false;  // The largest fronts may keep their order unsearched, if those below them all did.
};

struct SearchResult {
  Tree tree;
  Count delayed;            // Pivots that left their own front.
  bool is_complete = true;  // No front was skipped.
};

// Makes factorizations and searches for their pivots: in one process, or on a grid of them.
template <class T>
class Engine {
 public:
  virtual ~Engine() = default;
  virtual std::unique_ptr<Factorization<T>> plan(std::shared_ptr<const Tree> tree, const Pattern& a,
                                                 EntryLines lines, Symmetry symmetry) = 0;
  virtual std::optional<SearchResult> search(const Tree& tree, const Pattern& pattern,
                                             const ScaledMatrix<T>& a, const SearchRequest& request) = 0;
};

// The back end must outlive it. Without `find_slots`, the host places the entries of A in the fronts.
template <class T>
std::unique_ptr<Engine<T>> make_local_engine(Backend<T>& backend, FindSlots find_slots = nullptr,
                                             Compressor<T> compressor = {});

}  // namespace arborlu::detail
