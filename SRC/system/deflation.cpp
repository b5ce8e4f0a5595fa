#include "system/deflation.h"

#include "system/rank.h"
#include "system/scaled_vectors.h"

namespace arborlu::detail {
namespace {

// A residual below this share of b shows that x has no null vector worth removing.
template <class T>
constexpr double clean_share = 256 * epsilon<T>;

constexpr Index most_fixed_pivots = 8;   // Each costs a solve. A floating body has six.
constexpr Index examining_vectors = 32;  // What finding a rank may hold, with the factors' own work.

MemberList members_of(const std::vector<SolvedCell>& cells) {
  MemberList list;
  for (const SolvedCell& cell : cells)
    if (list.empty() || list.back() != cell.member) list.push_back(cell.member);
  return list;
}

// No repair follows here, so a rank that calls for one is forgotten, and is not sought again for this
// purpose.
template <class T>
void find_missing_ranks(System<T>& system, MemberList list) {
  std::erase_if(list, [&](Index k) { return system.evidence(k).rank.has_value(); });
  if (list.empty()) return;
  const Symptoms symptoms = examine_rank(system, list);
  for (const Index k : list)
    if (symptoms[k] != Symptom::none) system.evidence(k).rank.reset();
}

// Applies the factors to B without its share along the left null vectors of the listed members. That leaves x
// small, and the least residual that any x can have.
template <class T>
void solve_in_range(System<T>& system, const MemberList& list, const Equations<T>& equations) {
  const ScaledSystem<T> a(system);
  const bool adjoint = equations.operation != ARBORLU_NO_TRANSPOSE;
  Index width = 0;
  for (const Index k : list) width = std::max(width, system.evidence(k).rank->fixed);
  HostColumns<T> b = a.download(equations), of_fixed = a.fixed_null_vectors(list, !adjoint, width);

  for_members(length(list), [&](Index m) {
    const Index k = list[m];
    const Rank<T>& rank = *system.evidence(k).rank;
    std::vector<std::span<const Wide<T>>> basis;
    const auto project = [&](std::span<Wide<T>> x) {
      for (const auto u : basis) ScaledSystem<T>::subtract(a.dot(u, x), u, x);
    };
    basis.reserve(rank.nullity());
    for (Index j = 0; j < rank.hidden; ++j) basis.push_back(rank.hidden_vector(!adjoint, j));
    for (Index f = 0; f < rank.fixed; ++f) {
      const auto u = a.part(of_fixed, k, f);
      for (int pass = 0; pass < 2; ++pass) project(u);
      a.normalise(u);
      basis.push_back(u);
    }
    for (Index c = 0; c < equations.columns; ++c) project(a.part(b, k, c));
  });
  a.upload(a.solve(adjoint, b, equations.columns), equations);
}

// A huge x may cancel b's share outside the range by chance, so the residual may grow while it stays small.
bool is_cleaner(const Rules& rules, const Errors& next, const Errors& now) {
  return rules.is_precise(next) && next.residual_share <= std::max(now.residual_share, rules.suspect) &&
         (next.scaled_solution < now.scaled_solution / 2 || next.residual_share < now.residual_share / 2);
}

// The share of the way to x at which the trial passes, if its backward error falls as its size grows.
double least_step(const Rules& rules, const Errors& trial, const Errors& x) {
  return 2 * std::max(trial.mixed, trial.significant) / rules.tolerance * trial.scaled_solution /
         x.scaled_solution;
}

}  // namespace

template <class T>
bool is_polluted(System<T>& system, const Rules& rules, const SolvedCell& cell) {
  if (!(cell.errors->residual_share > clean_share<T>)) return false;
  const Evidence<T>& evidence = system.evidence(cell.member);
  if (const std::optional<Rank<T>>& rank = evidence.rank) {
    const bool is_spoilt_by_fixed = rank->fixed > 0 && (cell.may_be_huge || rules.is_suspect(*cell.errors));
    return rank->fixed_are_null && rank->fixed <= most_fixed_pivots &&
           (rank->hidden > 0 || is_spoilt_by_fixed);
  }
  if (evidence.iterated) return false;
  const bool has_tiny_pivot = system.has_unfixed_null_pivot(cell.member);
  if (!has_tiny_pivot && !cell.may_be_huge) return false;
  const Index fixed = system.store().fixed_pivots().count(cell.member);
  return fixed <= most_fixed_pivots && (has_tiny_pivot || fixed > 0);
}

// The backward error may need some of the null vector. So the trial moves from the solution in the range
// towards x, in growing steps, until it passes.
template <class T>
void deflate(System<T>& system, const Rules& rules, const Equations<T>& equations,
             std::vector<SolvedCell> cells) {
  const Index columns = equations.columns;
  DeviceMatrix<T>& a = system.matrix();
  // The answers are right as they are, so a lack of memory must not fail them.
  const Count bytes = Count{a.order()} * (3 * columns + examining_vectors) * Count{sizeof(T)};
  if (system.ranks().any(bytes > system.device().available())) return;
  find_missing_ranks(system, members_of(cells));
  std::erase_if(cells, [&](const SolvedCell& cell) {
    return !system.evidence(cell.member).rank || !is_polluted(system, rules, cell);
  });
  if (cells.empty()) return;

  Buffer<T> buffer;
  const Columns<T> trial{buffer.reserve(a.device(), Count{a.order()} * columns), a.order()};
  solve_in_range(system, members_of(cells), {equations.operation, equations.b, trial, columns});
  const Columns<T> r{system.workspace(columns), a.order()};
  for (double step = 0; step < 0.5;) {
    const Cells<Errors> errors =
        a.residual(equations.operation, equations.b, trial, r, columns, rules.levels());
    Cells<Wide<T>> taken(errors.size(), Wide<T>(0)), moved = taken;
    for (const SolvedCell& cell : cells) {
      if (!is_cleaner(rules, errors[cell.place], *cell.errors)) continue;
      taken[cell.place] = 1;
      *cell.errors = errors[cell.place];
    }
    a.segments().combine(taken, trial, 0, equations.x, columns);
    std::erase_if(cells, [&](const SolvedCell& cell) { return rules.is_precise(errors[cell.place]); });
    if (cells.empty()) return;
    double least = 1;
    for (const SolvedCell& cell : cells)
      least = std::fmin(least, least_step(rules, errors[cell.place], *cell.errors));
    step = std::max({4 * step, least, epsilon<T>});
    for (const SolvedCell& cell : cells) moved[cell.place] = step;
    a.segments().combine(moved, equations.x, 1 - step, trial, columns);
  }
}

ARBORLU_INSTANTIATE(is_polluted);
ARBORLU_INSTANTIATE(deflate);

}  // namespace arborlu::detail
