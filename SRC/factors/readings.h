// What is kept beside a plan for those who read its factors. The FactorStore drops it with the plan.
#pragma once

#include "CplusplusFactor/results/selected_inverse.h"
#include "factors/whole_matrix.h"

namespace arborlu::detail {

// Factors that one device has whole and in full precision: the store's own, or else a copy of them. A copy is
// for factors that are spread over a grid, or that the GPU cannot work on. Only rank 0 has it.
template <class T>
class WholeFactors {
 public:
  WholeFactors(System<T>& system, bool on_host);  // Collective.

  bool is_here() const { return stored_.has_value(); }
  // A copy is of one factorization, since its back end may derive more from it.
  bool is_outdated(const FactorStore<T>& store) const {
    return copied_ != 0 && copied_ != store.factorizations();
  }

  // These need is_here().
  const StoredFactors<T>& stored() const { return *stored_; }
  Device& device() const { return stored_->backend.device(); }
  ScaledMatrix<T> matrix() const { return a_->scaled(); }
  const Pattern& pattern() const { return a_->host().pattern; }
  const ResidentFactors<T>& resident();  // The factors must not be spilled.

 private:
  std::unique_ptr<Device> host_;
  std::unique_ptr<Backend<T>> host_backend_;
  std::optional<DeviceMatrix<T>> copy_of_a_;
  const DeviceMatrix<T>* a_;
  FactorsPointer<T> copy_;
  std::optional<StoredFactors<T>> stored_;
  std::optional<ResidentFactors<T>> resident_;
  Count copied_ = 0;  // The factorization that was copied, if any.
};

template <class T>
struct Readings {
  struct Inverse {
    Inverse(const ResidentFactors<T>& factors, const Pattern& pattern)
        : entries(factors, pattern), mirror(factors.backend.device()) {}

    SelectedInverse<T> entries;
    Count factorization = 0;  // That it was computed from.
    double error = 0;
    Mirrors mirror;
    const Index *given_rows = nullptr, *given_columns = nullptr;
  };

  std::optional<Tree> tree;  // See whole_tree.
  std::optional<WholeFactors<T>> near, on_host;
  std::optional<Triplets> given;
  std::optional<Inverse> inverse;  // Of the factors on the host, if there are any.
  bool is_shown = false;           // The caller has had a factor, or a half solve.
};

// Those of the present plan.
template <class T>
Readings<T>& readings_of(System<T>& system);

// Collective: the tree of the present plan. On a grid only rank 0 gets its orders, lists and kinds.
template <class T>
const Tree& whole_tree(System<T>& system);

// Collective.
template <class T>
WholeFactors<T>& whole_factors(System<T>& system, bool on_host = false);

// Whether the factors are those of all of A, with no singletons and no blocks, and in full precision.
template <class T>
bool has_plain_factors(System<T>& system);

// Makes the factors so, and verifies them. Throws for a singular matrix. If `needs_pivots` is false, the last
// repair may have taken their place.
template <class T>
void make_plain_factors(System<T>& system, bool needs_pivots);

// Throws the failure of a member.
template <class T>
void require_member(System<T>& system, Index member, const MemberReport& report);

template <class T>
bool is_augmented(const System<T>& system) {
  return std::ranges::any_of(system.members(), [](const Member& member) { return member.history.augmented; });
}

}  // namespace arborlu::detail
