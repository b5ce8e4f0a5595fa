// Every rank runs every test. Tests use no fatal assertions, since a rank that left one would be waited for.
#include <gtest/gtest.h>
#include <mpi.h>

#include <cstdlib>
#include <new>

#include "mpi/hooks.h"

namespace arborlu::test {
std::atomic<long> countdown{-1};
long sent_bytes = 0, communicators = 0;
}  // namespace arborlu::test

using namespace arborlu::test;

// The standard library's operator delete calls free().
void* operator new(std::size_t bytes, std::align_val_t alignment) {
  void* block = nullptr;
  if (countdown-- == 0 ||
      posix_memalign(&block, std::max(static_cast<std::size_t>(alignment), sizeof block), bytes) != 0)
    throw std::bad_alloc();
  return block;
}
void* operator new(std::size_t bytes) {
  return operator new (bytes, std::align_val_t{alignof(std::max_align_t)});
}

int MPI_Isend(const void* buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
              MPI_Request* request) {
  int size = 0;
  MPI_Type_size(datatype, &size);
  sent_bytes += long{count} * size;
  return PMPI_Isend(buf, count, datatype, dest, tag, comm, request);
}
int MPI_Comm_dup(MPI_Comm comm, MPI_Comm* newcomm) {
  ++communicators;
  return PMPI_Comm_dup(comm, newcomm);
}
int MPI_Comm_split_type(MPI_Comm comm, int split_type, int key, MPI_Info info, MPI_Comm* newcomm) {
  ++communicators;
  return PMPI_Comm_split_type(comm, split_type, key, info, newcomm);
}
int MPI_Comm_free(MPI_Comm* comm) {
  --communicators;
  return PMPI_Comm_free(comm);
}

int main(int argc, char** argv) {
  int provided = 0, rank = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank != 0) GTEST_FLAG_SET(brief, true);
  testing::InitGoogleTest(&argc, argv);
  const int failed = RUN_ALL_TESTS();
  MPI_Finalize();
  return failed;
}
