#include "system/member_analysis.h"

#include <algorithm>

#include "base/parallel.h"
#include "comm/grid.h"
#include "matrix/caller_columns.h"
#include "matrix/host_matrix.h"
#include "sparse/fields.h"
#include "system/divided_member.h"
#include "system/gpu_survey.h"

namespace arborlu::detail {
namespace {

template <class Work>
void naming_member(const Input& input, Index k, Work work) {
  try {
    work();
  } catch (const Error& error) {
    if (input.kind == Input::system) throw;
    fail(error.status(), "member {}: {}", input.first + k + (input.matrices->base == 1 ? 1 : 0),
         error.what());
  }
}

template <class T>
Symmetry symmetry_of(arborlu_symmetry declared) {
  if (declared == ARBORLU_GENERAL) return Symmetry::general;
  if (declared == ARBORLU_POSITIVE_DEFINITE) return Symmetry::definite;
  return declared == ARBORLU_SYMMETRIC && is_complex<T> ? Symmetry::symmetric : Symmetry::hermitian;
}

// Collective.
template <class T>
ValueSummary summarise_own_values(const Canonical& matrix, const Halo& halo, const Route<EntryIndex>* images,
                                  arborlu_matrix a, void* stream) {
  const Communicator& ranks = halo.ranks();
  if (ranks.any(lacks_values(a))) return {};
  Array<T> values;
  if (images != nullptr) {
    values.resize(a.entries + images->legs.arriving);
    CallerColumns({const_cast<void*>(a.values), 1, 0, a.memory}, a.entries, sizeof(T), "the values")
        .read_to_host(stream, 1, values.data(), a.entries);
    images->fetch(values.data(), values.data() + a.entries);
    std::tie(a.values, a.entries, a.memory) =
        std::tuple(values.data(), std::ssize(values), ARBORLU_HOST_MEMORY);
  }
  ValueSummary summary =
      summarise_values<T>(matrix, a, is_hermitian(symmetry_of<T>(a.symmetry)), stream, &halo);
  summary.positive_diagonal = !ranks.any(!summary.positive_diagonal);
  return summary;
}

// In a batch, values that are not finite are reported by the factorization. Until then the pattern will do.
template <class T>
ValueSummary usable_values(const Input& input, const Analysed& analysed, const Member& member,
                           const arborlu_matrix& a, void* stream) {
  if (member.halo)
    return summarise_own_values<T>(*member.matrix, *member.halo, analysed.images.get(), a, stream);
  if (a.values == nullptr) return {};
  try {
    return summarise_values<T>(*member.matrix, a, is_hermitian(symmetry_of<T>(a.symmetry)), stream);
  } catch (const Error& error) {
    if (input.kind == Input::system || error.status() != ARBORLU_INVALID_INPUT) throw;
    return {};
  }
}

// Rank 0 checks a saved analysis against the whole pattern.
void adopt_divided(const std::function<void(Analysed&)>& adopt, Analysed& analysed) {
  Member own = analysed.members.front();
  const Communicator& ranks = own.halo->ranks();
  analysed.members.front() = {
      std::make_shared<const Canonical>(Canonical{gather_rows(own.matrix->pattern, *own.halo).pattern, {}})};
  if (ranks.rank() == 0) adopt(analysed);
  for (bool* flag : {&analysed.may_be_definite, &analysed.request.singletons}) ranks.broadcast(*flag);
  scatter_member(analysed.members.front(), analysed.mapping, own);
  analysed.members.front() = std::move(own);
}

}  // namespace

std::span<const arborlu_matrix> checked_matrices(const Input& input) {
  const Index count = narrow(input.count, "the number of members");
  if (count == 0) return {};
  if (input.matrices == nullptr) fail(ARBORLU_INVALID_INPUT, "the pointer to the matrices is null");
  const std::span matrices(input.matrices, input.kind == Input::uniform_batch ? 1 : count);
  const arborlu_matrix& first = matrices.front();
  const Count copies = input.kind == Input::uniform_batch ? count : 1;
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
      entries += copies * narrow_entries(a.entries, "the number of entries");
    });
  narrow(rows, "the number of rows of all members");
  narrow_entries(entries, "the number of entries of all members");
  return matrices;
}

std::shared_ptr<const Analysis> analyse_member(const Grid& grid, const Member& member,
                                               const Exponents& exponents, const AnalysisRequest& request,
                                               const MappingRequest& mapping, Scaling& scaling) {
  Analysis analysis = member.halo ? analyse_divided(grid, member, exponents, request, mapping)
                                  : analyse(member.matrix->pattern, exponents, request);
  scaling = std::move(analysis.scaling);
  return std::make_shared<const Analysis>(std::move(analysis));
}

template <class T>
std::unique_ptr<Analysed> analyse_members(const Input& input, const Options& options, bool for_gpu,
                                          const Grid& grid) {
  const std::span<const arborlu_matrix> matrices = checked_matrices(input);
  const bool partitioned = !options.schur_unknowns.empty(),
             by_user = options.analysis.ordering == ARBORLU_ORDERING_USER;
  if (partitioned && input.kind != Input::system)
    fail(ARBORLU_INVALID_INPUT, "a batch cannot have Schur unknowns");
  auto result = std::make_unique<Analysed>();
  if (matrices.empty()) return result;
  // The members of a batch are analysed on other threads, which cannot read a GPU's memory.
  const bool alone = length(matrices) == 1;
  void* const stream = options.resources.stream;
  std::optional<SurveyedMatrix> surveyed;
  if (alone && !partitioned && input.adopt == nullptr && input.blocks == nullptr)
    naming_member(input, 0, [&] { surveyed = survey_on_gpu<T>(matrices[0], options); });
  std::vector<HostMatrix> hosts;
  for (Index k = 0; k < length(matrices) && input.blocks == nullptr && !surveyed; ++k) {
    arborlu_matrix needed = matrices[k];
    if (alone) needed.values = nullptr;
    naming_member(input, k, [&] { hosts.emplace_back(needed, sizeof(T), stream); });
  }
  Analysed& r = *result;
  r.members.resize(matrices.size());
  for_members(length(matrices), [&](Index k) {
    naming_member(input, k, [&] {
      if (input.blocks != nullptr) {
        OwnRows own = read_own_rows(matrices[0], *input.blocks, input.one_of_each_pair, stream);
        std::tie(r.members[0].matrix, r.members[0].halo, r.images) =
            std::tie(own.matrix, own.halo, own.images);
      } else {
        r.members[k].matrix = std::make_shared<const Canonical>(surveyed ? std::move(surveyed->matrix)
                                                                         : canonicalise(hosts[k].get()));
      }
      if (by_user && (input.blocks == nullptr || grid.ranks.rank() == 0) &&
          length(options.user_order) != matrices[k].n)
        fail(ARBORLU_INVALID_INPUT, "the user's ordering has {} unknowns, but the matrix has {}",
             length(options.user_order), matrices[k].n);
    });
  });
  if (alone) hosts.clear();
  r.symmetry = symmetry_of<T>(matrices.front().symmetry);
  r.base = matrices.front().base;
  if (input.blocks != nullptr) grid.ranks.broadcast(r.base);
  r.mapping = {grid.shape, is_symmetric(r.symmetry), options.analysis.tile_size};
  if (by_user) r.user_order = options.user_order;
  if (partitioned) {
    // This names a bad value in the numbers of the whole.
    Member& member = r.members[0];
    usable_values<T>(input, r, member, matrices[0], stream);
    const OwnRows interior =
        r.partition.emplace(member.matrix, member.halo, options.schur_unknowns, r.base).interior_matrix();
    std::tie(member.matrix, member.halo) = std::tie(interior.matrix, interior.halo);
    r.user_order = r.partition->interior_order(r.user_order);
  }
  CostModel costs = for_gpu ? gpu_costs() : cpu_costs(omp_get_max_threads());
  costs.level /= static_cast<double>(input.count);  // The members go through the levels together.
  if (options.analysis.tile_size > 0)
    costs.stage = 0;  // So that tests reach the block triangular form with small matrices.
  r.request = {.symmetric = is_symmetric(r.symmetry),
               .matching = r.symmetry == Symmetry::definite ? ARBORLU_NEVER : options.analysis.matching,
               .ordering = {options.analysis.ordering, r.user_order, costs,
                            options.analysis.factorizations > 0 ? options.analysis.factorizations
                                                                : usual_factorizations},
               .singletons = !partitioned,
               .blocks = !partitioned && grid.ranks.size() == 1,
               .orders_singular = partitioned || input.kind != Input::system};
  if (input.adopt != nullptr) {
    input.blocks != nullptr ? adopt_divided(*input.adopt, r) : (*input.adopt)(r);
    return result;
  }

  std::atomic<bool> may_be_definite = r.symmetry == Symmetry::hermitian;
  for_members(length(matrices), [&](Index k) {
    advance_to(0.9 * k / length(matrices));
    Member& member = r.members[k];
    const ValueSummary values =
        surveyed ? ValueSummary{std::move(surveyed->exponents), surveyed->positive_diagonal}
                 : usable_values<T>(input, r, member, alone ? matrices[0] : hosts[k].get(), stream);
    AnalysisRequest request = r.request;
    if (surveyed) request.survey = &surveyed->survey;
    std::optional<ProgressScope> unwatched;  // One member's ordering says little of the whole batch.
    if (length(matrices) > 1) unwatched.emplace(Watcher{});
    naming_member(input, k, [&] {
      member.adopt(analyse_member(grid, member, values.exponents, request, r.mapping, member.scaling));
    });
    member.ever_scaled = member.history.scaled =
        !options.analysis.only_equilibrates &&
        !grid.ranks.any(!surveyed && std::ssize(values.exponents) != member.matrix->pattern.entries());
    if (!member.ever_scaled || member.scaling.weak_diagonal || !values.positive_diagonal)
      may_be_definite = false;
  });
  r.may_be_definite = may_be_definite;
  const Member& first = r.members.front();
  r.members.resize(input.count,
                   Member{.matrix = first.matrix, .analysis = first.analysis, .tree = first.tree});
  return result;
}

ARBORLU_INSTANTIATE(analyse_members);

}  // namespace arborlu::detail
