// The one place that holds factors, and knows whether there are any.
#pragma once

#include "matrix/device_matrix.h"
#include "matrix/host_matrix.h"
#include "matrix/row_fetch.h"
#include "system/compression.h"
#include "system/members.h"
#include "system/partition.h"
#include "system/repair.h"

namespace arborlu::detail {

// What a system keeps of the whole matrix while it factors only the interior of a Partition.
template <class T>
struct Border {
  // The partition must outlive this.
  Border(Backend<T>& backend, const Partition& parts, bool hermitian, const MappingRequest& request)
      : partition(parts),
        mapping(request),
        whole(backend, parts.whole, hermitian, parts.halo, {0, parts.whole->pattern.order()}),
        mirror(backend.device()),
        interior(mirror(parts.interior)),
        kept(backend, *parts.halo,
             std::span(parts.kept).first(parts.halo->ranks().rank() == 0 ? parts.kept.size() : 0)) {}

  // Follows the interior's scaling.
  void adopt(const Scaling& scaling) {
    whole.adopt(partition.bordered(scaling, whole.has_values()
                                                ? magnitudes_of<T>(whole.download_values())
                                                : Array<double>(whole.host().pattern.entries(), 1.0)));
  }

  const Partition& partition;
  MappingRequest mapping;
  DeviceMatrix<T> whole;
  Mirrors mirror;
  const Index* interior;  // On the device.
  RowFetch<T> kept;       // Rank 0 has the vectors of block 2.
};

struct Grid;
template <class T>
struct Readings;

// The null pivots that were fixed, by their rows and columns in the whole. Member k's begin at start[k].
// Every rank of a grid has all.
struct FixedPivots {
  Array<Index> rows, columns, start;
  Index count(Index member) const { return rows.empty() ? 0 : start[member + 1] - start[member]; }
};

template <class T>
class FactorStore {
 public:
  enum class State {
    empty,    // There is no plan, and no memory is held.
    planned,  // There is a plan, but the values or their scaling are newer than any factors.
    factored,
  };

  // The factors are to leave `more()` bytes for a solve. The border may be null.
  FactorStore(DeviceMatrix<T>& a, Border<T>* border, Grid& grid, const AnalysisOptions& options,
              std::function<Count()> more);

  State state() const { return state_; }
  Count factorizations() const { return factorizations_; }  // With the present plan, for any values.
  void plan(const Members& members, Symmetry symmetry);     // To planned.
  // From planned to factored, or to empty if memory calls for another kind of factors. Returns the PivotFlag
  // bits.
  int factor();
  void outdate() { state_ = std::min(state_, State::planned); }
  void release();  // To empty.
  void promote();  // The same if the factors are mixed. All later ones are exact, and have full precision.

  // To empty, and later factors have this tolerance. 0 ends the compression.
  void compress(double tolerance);
  // Starts the compression, and says so, if the first exact factors of a plan would not fit, or could not be
  // made in place of compressed ones.
  bool compress_if_too_large();
  // Collective: runs work that plans or factors. False if compressed factors have had to give way to exact
  // ones.
  bool fits(const std::function<void()>& work);
  // Only factors in full precision are planned with the border.
  bool holds_complement() const { return !is_mixed() && factors_->has_update(); }
  Compression& compression() { return compression_; }
  const Compression& compression() const { return compression_; }

  // The next factor() with the present plan calls this, if it is set, to put saved numbers in the factors.
  void fill_next(std::function<void()> fill) { fill_ = std::move(fill); }
  // The next factor() takes the factors as they are, with these flags, if the matrix is then still inspected.
  void keep_next(int flags) { kept_flags_ = flags; }
  std::shared_ptr<Readings<T>>& readings() { return readings_; }  // Dropped with the plan.

  bool is_mixed() const { return mixed_ != nullptr; }  // Compressed factors are so too.
  double precision() const { return is_mixed() ? epsilon<float> : epsilon<T>; }
  std::optional<SearchResult> search(const Tree& tree, const SearchRequest& request);

  // These need a plan.
  Factorization<T>& factors() const { return *factors_; }
  const Tree& tree() const { return *tree_; }
  const TreeTotals& totals() const { return totals_; }
  const TreeCost& cost() const { return totals_.cost; }
  // On a grid, those for which the rank answers.
  Range positions(Index member) const { return {first_position_[member], first_position_[member + 1]}; }

  // These need factors, and on a grid are collective.
  const Array<PivotSummary>& summaries();
  const FixedPivots& fixed_pivots();
  // One number for each of those positions: see split_pair. A fixed pivot is 0.
  Array<T> pivot_values();

 private:
  Engine<T>& engine() const { return mixed_ ? *mixed_ : *engine_; }

  DeviceMatrix<T>& a_;
  Border<T>* border_;
  Grid& grid_;
  int ranks_;
  AnalysisOptions options_;
  Compression compression_;
  std::function<Count()> more_;
  std::unique_ptr<Engine<T>> engine_, mixed_;  // The second is null unless it is in use.

  State state_ = State::empty;
  Symmetry symmetry_ = Symmetry::general;
  std::shared_ptr<const Tree> tree_;
  TreeTotals totals_{};
  Array<Index> first_position_;
  Buffer<Index> member_of_position_;  // Made at its first use.
  Count factorizations_ = 0;
  FactorsPointer<T> factors_;
  std::function<void()> fill_;
  int kept_flags_ = none;
  std::shared_ptr<Readings<T>> readings_;

  // Of the present factors, once they have been asked for.
  std::optional<Array<PivotSummary>> summaries_;
  std::optional<FixedPivots> fixed_;
};

}  // namespace arborlu::detail
