#include "solver/member_analysis.h"

#include <algorithm>

#include "base/error.h"
#include "solver/call.h"
#include "solver/device_matrix.h"
#include "solver/placement.h"

namespace arborlu::detail {
namespace {

// The members go through the levels together, so they share the cost of one.
CostModel shared_costs(std::span<const arborlu_matrix> matrices, Index count, const Options& options) {
  arborlu_matrix whole = matrices.front();
  whole.entries = 0;
  for (const arborlu_matrix& a : matrices) whole.entries += a.entries * (count / length(matrices));
  CostModel costs = likely_costs(options, whole);
  costs.level /= count;
  return costs;
}

// Values that are not finite are reported by the factorization. Until then the pattern will do.
template <class T>
Array<double> usable_magnitudes(const Canonical& matrix, const arborlu_matrix& a, Symmetry symmetry) {
  if (a.values == nullptr) return {};
  try {
    return magnitudes_of(matrix, static_cast<const T*>(a.values), is_hermitian(symmetry), a.base);
  } catch (const Error&) {
    return {};
  }
}

template <class Work>
void naming_member(const BatchInput& input, Index k, Work work) {
  try {
    work();
  } catch (const Error& error) {
    fail(error.status(), "member {}: {}", input.first + k + (input.matrices->base == 1 ? 1 : 0),
         error.what());
  }
}

}  // namespace

std::span<const arborlu_matrix> checked_matrices(const BatchInput& input) {
  const Index count = narrow(input.count, "the number of members");
  if (count == 0) return {};
  if (input.matrices == nullptr) fail(ARBORLU_INVALID_INPUT, "the pointer to the matrices is null");
  const std::span matrices(input.matrices, input.uniform ? 1 : count);
  const arborlu_matrix& first = matrices.front();
  const Count copies = input.uniform ? count : 1;
  const bool without_values = std::any_of(matrices.begin(), matrices.end(), lacks_values);
  Count rows = 0, entries = 0;
  for (Index k = 0; k < length(matrices); ++k)
    naming_member(input, k, [&] {
      const arborlu_matrix& a = matrices[k];
      if (a.symmetry != first.symmetry || a.base != first.base)
        fail(ARBORLU_INVALID_INPUT, "its symmetry or its base differs from the first member's");
      if (without_values && a.entries > 0 && a.values != nullptr)
        fail(ARBORLU_INVALID_INPUT, "it has values, and another member has none");
      rows += copies * narrow(a.n, "the order n");
      entries += copies * narrow(a.entries, "the number of entries");
    });
  narrow(rows, "the number of rows of all members");
  narrow(entries, "the number of entries of all members");
  return matrices;
}

template <class T>
Members analyse_members(const BatchInput& input, std::span<const arborlu_matrix> matrices,
                        const Options& options, Statistics& statistics) {
  const auto count = static_cast<Index>(input.count);
  if (count == 0) return {};
  std::vector<std::unique_ptr<HostMatrix>> hosts(matrices.size());
  for (Index k = 0; k < length(matrices); ++k)
    naming_member(input, k,
                  [&] { hosts[k] = std::make_unique<HostMatrix>(matrices[k], sizeof(T), options.stream); });

  const Symmetry symmetry = symmetry_of<T>(matrices.front().symmetry);
  const AnalysisRequest request{
      is_symmetric(symmetry),
      symmetry == Symmetry::definite ? ARBORLU_NEVER : options.matching,
      {options.ordering, options.user_order, shared_costs(matrices, count, options)},
      false};
  Members members(matrices.size());
  for_members(length(matrices), [&](Index k) {
    naming_member(input, k, [&] {
      const arborlu_matrix& a = hosts[k]->get();
      Member& member = members[k];
      member.matrix = std::make_shared<const Canonical>(canonicalise(a));
      check_user_order(options, a.n);
      Analysis analysis =
          analyse(member.matrix->pattern, usable_magnitudes<T>(*member.matrix, a, symmetry), request);
      member.tree = member.analysed_tree = std::make_shared<const Tree>(std::move(analysis.tree));
      member.matched = analysis.matched;
      if (k > 0) return;
      statistics.set(ARBORLU_STAT_ORDERING, analysis.ordering);
      statistics.set(ARBORLU_STAT_MATCHED, analysis.matched);
    });
  });
  members.resize(count, Member(members.front()));
  line_up(members);
  return members;
}

#define INSTANTIATE(T)                                                                                    \
  template Members analyse_members<T>(const BatchInput&, std::span<const arborlu_matrix>, const Options&, \
                                      Statistics&);
ARBORLU_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace arborlu::detail
