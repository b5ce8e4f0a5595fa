// The analysis of a system, or of each member of a batch, on the host.
#pragma once

#include <optional>

#include "plan/front.h"
#include "system/members.h"
#include "system/partition.h"

namespace arborlu::detail {

struct Analysed;
struct Grid;

// The caller's matrices.
struct Input {
  enum Kind { system, batch, uniform_batch };  // The last has one matrix for all its members.
  Kind kind;
  const arborlu_matrix* matrices;
  Count count;
  Count first = 0;  // The number of the first member, in messages.
  // If this is set, it gives the members a saved analysis, and none is made.
  const std::function<void(Analysed&)>* adopt = nullptr;
  // If this is set, the one matrix has only the entries of this rank's block. See read_own_rows for the flag.
  const RowBlocks* blocks = nullptr;
  bool one_of_each_pair = false;
};

struct Analysed {
  Members members;  // With a partition, the one member is its interior.
  std::optional<Partition> partition;
  Symmetry symmetry;  // As declared.
  int base;
  bool may_be_definite;  // Declared indefinite, but with a positive diagonal, so Cholesky is tried first.
  AnalysisRequest request;
  Array<Index> user_order;  // The request refers to it. Only rank 0 has it.
  MappingRequest mapping;
  std::shared_ptr<const Route<EntryIndex>> images;  // See OwnRows.
};

// The input's matrices. Throws unless their sizes are within the limits, and they agree in all that members
// must share.
std::span<const arborlu_matrix> checked_matrices(const Input& input);

// A fault of a pattern is thrown, and so is a system's value that is not finite.
template <class T>
std::unique_ptr<Analysed> analyse_members(const Input& input, const Options& options, bool for_gpu,
                                          const Grid& grid);

// Collective. Moves the arrays of the analysis's scaling to `scaling`.
std::shared_ptr<const Analysis> analyse_member(const Grid& grid, const Member& member,
                                               const Exponents& exponents, const AnalysisRequest& request,
                                               const MappingRequest& mapping, Scaling& scaling);

}  // namespace arborlu::detail
