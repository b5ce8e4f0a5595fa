// The operations that the library takes from MPI. mpi.cpp implements them. A build without MPI has no_mpi.cpp
// instead, and only communicators of one process, which never send anything.
#pragma once

#ifdef ARBORLU_MPI
#include <mpi.h>
#endif

#include <span>

#include "base/index.h"

namespace arborlu::detail::transport {

#ifdef ARBORLU_MPI
using Handle = MPI_Comm;
using Request = MPI_Request;
#else
using Handle = int;
using Request = int;
#endif

// Throws unless MPI has been initialised and not yet finalised.
void require_running();

// Whether MPI is running, and says that it takes pointers to the memory of CUDA's GPUs.
bool is_cuda_aware();

Handle null_handle() noexcept;
Handle from_fortran(int communicator);
Handle duplicate(Handle given);  // Throws for a communicator that a solver cannot use.
Handle split_by_node(Handle ranks);
void release(Handle handle) noexcept;  // Does nothing for the null handle, or once MPI has been finalised.
int rank(Handle ranks);
int size(Handle ranks);

// Collective operations. Those with one array work in place, and all lengths are in bytes.
void minimum(Handle ranks, std::span<Count> values);
void sum(Handle ranks, std::span<Count> values);
void all_to_all(Handle ranks, std::span<Count> values);  // One for each rank.
void merge_bits(Handle ranks, void* data, int bytes);
void broadcast(Handle ranks, void* data, int bytes, int root);
void allgather(Handle ranks, const void* own, void* all, int bytes);
void allgatherv(Handle ranks, void* whole, const int* lengths, const int* starts);
Request start_barrier(Handle ranks);

void send(Handle ranks, const void* data, int bytes, int to, int tag, Request& request);
void receive(Handle ranks, void* data, int bytes, int from, int tag, Request& request);
bool test(Request& request);  // Whether it is complete.
void wait(std::span<Request> requests);

}  // namespace arborlu::detail::transport
