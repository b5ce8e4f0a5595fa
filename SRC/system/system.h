// An analysed block diagonal system with its values and factors, and the repairs that replace the factors.
#pragma once

#include "matrix/passes.h"
#include "refine/refinement.h"
#include "system/evidence.h"
#include "system/factor_store.h"
#include "system/member_analysis.h"

namespace arborlu::detail {

template <class T>
class System;

// Other factors that take the place of some members' own. They are the last repair.
template <class T>
class Fallback {
 public:
  virtual ~Fallback() = default;
  virtual const MemberList& members() const = 0;
  virtual void refactor(System<T>& system) = 0;
  // Overwrites those members' rows of x.
  virtual void apply(System<T>& system, arborlu_operation operation, Columns<const T> b, Columns<T> x,
                     Index columns) = 0;
};

template <class T>
using MakeFallback = std::unique_ptr<Fallback<T>> (*)(System<T>&, MemberList, const AnalysisOptions&);

using Symptoms = std::vector<Symptom>;  // One for each member.

struct MemberRepair {
  Index member;
  Repair repair;
  bool is_counted;  // Against the limit.
};

template <class T>
class System final : public FactoredOperator<T> {
 public:
  // All that it refers to must outlive it. A null make_fallback leaves out the last repair.
  System(std::unique_ptr<Analysed> analysed, Backend<T>& backend, Grid& grid, const AnalysisOptions& options,
         const CheckOptions& checks, Statistics& statistics, MakeFallback<T> make_fallback);

  // Takes the analysed values, if there are any, and makes the plan. Values are in memory that the device
  // reaches.
  void prepare(const T* values, bool has_values);
  void load(const T* values);

  // Factors all the members that can be, and leaves the others with their faults.
  void factor();
  // Adds the structurally singular members, for what can be read from their factors.
  void factor_singular_members();
  void admit_singular_members();  // The same, and solves then judge them as any other singular members.
  void release_factors();

  // Whether factor() has returned since the values changed or the factors were released.
  bool has_promised_factors() const { return promised_; }
  // The store, with factors. Makes them again if a repair, or a failure during one, has lost them.
  FactorStore<T>& factored();
  FactorStore<T>& store() { return store_; }

  DeviceMatrix<T>& matrix() override { return matrix_; }
  DeviceMatrix<T>& whole() { return border_ ? border_->whole : matrix_; }  // With the Schur unknowns.
  void apply(arborlu_operation operation, Columns<const T> b, Columns<T> x, Index columns) override;

  Repair next_repair(Index member, Symptom symptom) const;
  std::vector<MemberRepair> choose_repairs(const Symptoms& symptoms) const;
  void repair(std::vector<MemberRepair> repairs);
  void promote();  // The factors are exact and have full precision from now on, until the next analysis.
  // For results that nothing refines, and which the caller expects to have full precision.
  void end_unasked_compression() {
    store_.compression().is_unasked() ? promote() : store_.compression().bar();
  }

  // Orders the listed members as whole matrices, with no block triangular form, until the next analysis.
  // Loses the factors if any had one.
  void join_blocks(const MemberList& list);
  void join_all_parts();                        // The same for all members, and without singletons too.
  std::shared_ptr<const Tree> tree_for_grid();  // The tree that a grid would take for a single system.

  // Searches again wherever a lax threshold was used, and keeps later searches firm. That delays a few more
  // pivots, and spares the others much cancellation. Does nothing the second time.
  void end_lax_searches();

  const Analysed& analysed() const { return *analysed_; }
  const Members& members() const { return analysed_->members; }
  Index member_count() const { return length(members()); }
  MemberList sound_members() const {
    return members_where(member_count(), [&](Index k) { return !members()[k].fault.failed(); });
  }
  Evidence<T>& evidence(Index member) { return evidence_[member]; }
  // Whether the factorization left a pivot of rounding size that it did not fix, as far as that is known.
  bool has_unfixed_null_pivot(Index member);
  void learn_rank(Index member, Rank<T> rank);

  // The last that came with regular members, for any values.
  double& verified_cancellation() { return verified_cancellation_; }

  // Whether the caller has seen a single factor since it last asked for a factorization.
  bool& has_shown_factors() { return has_shown_factors_; }

  Index order() const { return matrix_.order(); }  // The rows that are here.
  const Halo& halo() const { return matrix_.halo(); }
  const Communicator& ranks() const { return matrix_.ranks(); }
  Symmetry factored_symmetry() const { return symmetry_; }
  Device& device() const { return matrix_.device(); }
  Grid& grid() const { return grid_; }
  Border<T>* border() { return border_.get(); }
  const CheckOptions& checks() const { return checks_; }
  Statistics& statistics() const { return statistics_; }

  // Device columns that outlast a call, so that the next need not allocate. Asking for either loses what it
  // held.
  T* workspace(Count columns) { return workspace_.reserve(device(), columns * order()); }
  Buffer<T>& staging() { return staging_; }  // For the caller's arrays.

  PassCost pass_cost(bool checked);  // Needs factors.
  Count bytes_to_solve() const;      // For one column, beyond what is held and apart from the factors.

 private:
  Count bytes_to_check(Index columns) const;
  Members& own_members() { return analysed_->members; }
  Count count_members(bool (*test)(const Member&)) const {
    return std::count_if(members().begin(), members().end(), test);
  }

  const T* with_images(const T* values);
  void find_invalid_values();
  void find_asymmetric_members();
  void find_singular_structures();
  void make_factors();
  bool may_factor_ahead() const;
  typename DeviceMatrix<T>::Loaded load_and_factor(const T* values);
  Symptoms diagnose(int flags);
  void plan();
  void describe_factors();
  void count_null_pivots(int flags);

  void rescale(const MemberList& list, ScalingMethod method = ScalingMethod::automatic);
  void search(const MemberList& list, const Repair& repair);
  void join(const MemberList& list);
  void augment(MemberList list);
  void adopt_analyses(const MemberList& list, const AnalysisRequest& request);

  std::unique_ptr<Analysed> analysed_;
  Grid& grid_;
  AnalysisOptions options_;
  const CheckOptions& checks_;
  Statistics& statistics_;
  MakeFallback<T> make_fallback_;
  DeviceMatrix<T> matrix_;
  std::unique_ptr<Border<T>> border_;
  std::optional<EntryRoute> images_;  // See OwnRows.
  std::optional<Courier<T>> courier_;
  Buffer<T> workspace_, staging_, given_;
  FactorStore<T> store_;
  std::unique_ptr<Fallback<T>> augmented_;
  Symmetry symmetry_;  // As factored.
  std::vector<Evidence<T>> evidence_;
  Array<Index> null_pivots_;  // For the statistics: each member's, or none where they are yet to be counted.
  Count factor_bytes_ = 0;
  double verified_cancellation_ = 0;
  bool promised_ = false, has_shown_factors_ = false, may_be_lax_ = !is_single<T>;
};

}  // namespace arborlu::detail
