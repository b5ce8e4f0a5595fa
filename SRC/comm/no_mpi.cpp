// The transport of a build without MPI. A Communicator of one process needs none of these operations.
#include "base/error.h"
#include "comm/finalize.h"
#include "comm/transport.h"

namespace arborlu::detail::transport {
namespace {

[[noreturn]] void refuse() { fail(ARBORLU_INVALID_INPUT, "ArborLU was built without MPI"); }

}  // namespace

bool is_cuda_aware() { return false; }
Handle null_handle() noexcept { return 0; }
void release(Handle /*handle*/) noexcept {}

void before_finalize(const std::function<void()>& /*work*/) { refuse(); }
void require_running() { refuse(); }
Handle from_fortran(int /*communicator*/) { refuse(); }
Handle duplicate(Handle /*given*/) { refuse(); }
Handle split_by_node(Handle /*ranks*/) { refuse(); }
int rank(Handle /*ranks*/) { refuse(); }
int size(Handle /*ranks*/) { refuse(); }
void minimum(Handle /*ranks*/, std::span<Count> /*values*/) { refuse(); }
void sum(Handle /*ranks*/, std::span<Count> /*values*/) { refuse(); }
void all_to_all(Handle /*ranks*/, std::span<Count> /*values*/) { refuse(); }
void merge_bits(Handle /*ranks*/, void* /*data*/, int /*bytes*/) { refuse(); }
void broadcast(Handle /*ranks*/, void* /*data*/, int /*bytes*/, int /*root*/) { refuse(); }
void allgather(Handle /*ranks*/, const void* /*own*/, void* /*all*/, int /*bytes*/) { refuse(); }
void allgatherv(Handle /*ranks*/, void* /*whole*/, const int* /*lengths*/, const int* /*starts*/) {
  refuse();
}
Request start_barrier(Handle /*ranks*/) { refuse(); }
void send(Handle /*ranks*/, const void* /*data*/, int /*bytes*/, int /*to*/, int /*tag*/,
          Request& /*request*/) {
  refuse();
}
void receive(Handle /*ranks*/, void* /*data*/, int /*bytes*/, int /*from*/, int /*tag*/,
             Request& /*request*/) {
  refuse();
}
bool test(Request& /*request*/) { refuse(); }
void wait(std::span<Request> /*requests*/) { refuse(); }

}  // namespace arborlu::detail::transport
