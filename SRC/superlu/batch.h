// pxgssvx3d_csc_batch: many systems on one rank.
#pragma once

#include <numeric>

#include "superlu/drivers.h"

namespace arborlu::superlu {

// The driver's arrays, each with an element for every system.
template <class T>
struct Batch {
  int count, nrhs;
  const handle_t* matrices;
  T* const* b;
  const int* ldb;
  T* const* x;
  const int* ldx;
  Real<T>* const* berr;
  int* const* perm_r;
  int* const* perm_c;
};

template <class T>
struct Member {
  Block<T> a;
  Columns<T> b, x;
  Real<T>* berr;
};

// No factors leave this driver, so it describes none: the permutations become the identity.
template <class T>
Member<T> checked_member(const Batch<T>& batch, int k) {
  const Block<T> a = block_of<T>(reinterpret_cast<const SuperMatrix*>(batch.matrices[k]), SLU_NC);
  check_pattern(a);
  for (int* const* permutations : {batch.perm_r, batch.perm_c})
    if (permutations != nullptr) std::iota(permutations[k], permutations[k] + a.n, 0);
  if (batch.nrhs == 0) return {a, {}, {}, nullptr};
  const Member<T> member{a,
                         {batch.b[k], a.n, batch.ldb[k], batch.nrhs},
                         {batch.x[k], a.n, batch.ldx[k], batch.nrhs},
                         batch.berr != nullptr ? batch.berr[k] : nullptr};
  check_columns(member.b);
  check_columns(member.x);
  return member;
}

template <class T>
void copy_columns(const Columns<T>& from, const Columns<T>& to) {
  for (int j = 0; j < from.count && from.rows > 0; ++j) std::memmove(to[j], from[j], from.rows * sizeof(T));
}

// One batched factorization and solve. Returns the members that it did not solve.
template <class T>
std::vector<Member<T>> solve_together(const superlu_dist_options_t& options,
                                      const std::vector<Member<T>>& members, int nrhs, SuperLUStat_t* stat) {
  std::vector<arborlu_matrix> matrices;
  std::vector<std::int64_t> first{0};
  for (const Member<T>& member : members) {
    matrices.push_back(member.a.matrix());
    first.push_back(first.back() + member.a.n);
  }
  std::vector<T> stacked(first.back() * nrhs);
  const auto rows_of = [&](std::size_t k) {
    return Columns<T>{stacked.data() + first[k], members[k].a.n, first.back(), nrhs};
  };
  for (std::size_t k = 0; k < members.size(); ++k) copy_columns(members[k].b, rows_of(k));

  arborlu_solver* created = nullptr;
  if (arborlu_create(&created, scalar_of<T>()) != ARBORLU_SUCCESS) return members;
  const Solver<T> owner(created);
  apply(options, nullptr, 0, created);
  if (arborlu_analyse_batch(created, std::ssize(matrices), matrices.data()) != ARBORLU_SUCCESS)
    return members;
  record_analysis(created, stat);
  const auto is_by_member = [](arborlu_status status) {
    return status == ARBORLU_SUCCESS || status == ARBORLU_SINGULAR || status == ARBORLU_INACCURATE;
  };
  if (!is_by_member(arborlu_factor(created))) return members;
  record_factorization(created, MPI_COMM_SELF, stat);
  report(describe_factors(created, {1, 1, 1}));
  const Dense<T> x(stacked.data(), nrhs);
  if (nrhs > 0 && !is_by_member(arborlu_solve(created, operation_of(options.Trans), &x, &x))) return members;
  if (nrhs > 0) record_solve(created, is_complex<T>, nrhs, MPI_COMM_SELF, stat);

  std::vector<arborlu_status> statuses(members.size(), ARBORLU_INTERNAL_ERROR);
  std::vector<double> errors(members.size());
  arborlu_get_members(created, statuses.data(), errors.data());
  std::vector<Member<T>> rest;
  for (std::size_t k = 0; k < members.size(); ++k)
    if (statuses[k] == ARBORLU_SUCCESS) {
      copy_columns(rows_of(k), members[k].x);
      write_errors(options, std::vector(nrhs, errors[k]), members[k].berr);
    } else {
      rest.push_back(members[k]);
    }
  return rest;
}

// The other drivers' rules decide what a hard member's info is.
template <class T>
void solve_alone(const superlu_dist_options_t& options, const Member<T>& member) {
  Factors<T> factors;
  factors.factor(options, member.a, nullptr, {MPI_COMM_SELF, {1, 1, 1}}, nullptr);
  if (member.b.count == 0) return;
  copy_columns(member.b, member.x);
  write_errors(options, factors.solve(options, member.x, MPI_COMM_SELF, nullptr), member.berr);
}

// Throws the info of the first system that fails, once the others are solved.
template <class T>
void drive_batch(const superlu_dist_options_t* given, const Batch<T>& batch, SuperLUStat_t* stat) {
  check(given);
  require(batch.count >= 0, bad_matrix, "batchCount is negative");
  superlu_dist_options_t options = *given;
  if (options.ColPerm == MY_PERMC) options.ColPerm = METIS_AT_PLUS_A;
  std::vector<Member<T>> members;
  members.reserve(batch.count);
  for (int k = 0; k < batch.count; ++k) members.push_back(checked_member(batch, k));
  int first = 0;
  for (const Member<T>& member : solve_together(options, members, batch.nrhs, stat))
    if (const int info = info_of([&] { solve_alone(options, member); }); first == 0) first = info;
  require(first == 0, first, "");
}

}  // namespace arborlu::superlu
