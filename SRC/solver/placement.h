// The choice of back end.
#pragma once

#include <future>

#include "CplusplusFactor/backend.h"
#include "analysis/symbolic.h"
#include "solver/settings.h"

namespace arborlu::detail {

template <class T>
Symmetry symmetry_of(arborlu_symmetry declared) {
  if (declared == ARBORLU_GENERAL) return Symmetry::general;
  if (declared == ARBORLU_POSITIVE_DEFINITE) return Symmetry::definite;
  return declared == ARBORLU_SYMMETRIC && is_complex<T> ? Symmetry::symmetric : Symmetry::hermitian;
}

// The work of one scalar operation of an LU factorization, in real double-precision flops.
template <class T>
double flop_weight(Symmetry symmetry) {
  return (is_complex<T> ? 4.0 : 1.0) / (is_single<T> ? 2 : 1) / (is_symmetric(symmetry) ? 2 : 1);
}

// Throws if the options have the user's ordering, for another number of unknowns.
void check_user_order(const Options& options, Count n);

// The costs to analyse under, before the tree and so the choice of device is known.
CostModel likely_costs(const Options& options, const arborlu_matrix& a);

// Where a GPU is likely to get large fronts, loads its libraries on another thread until the result is
// destroyed. A failure is left for their first use to report.
std::future<void> anticipate_gpu(const Options& options, const arborlu_matrix& a);

// With the device on auto, takes a GPU that works unless the CPU is predicted to finish first. Data that is
// on a GPU stays there. See flop_weight.
std::unique_ptr<Device> choose_device(const Options& options, arborlu_memory memory, const Tree& tree,
                                      double weight);

template <class T>
std::unique_ptr<Backend<T>> make_backend(Device& device, const Options& options);

}  // namespace arborlu::detail
