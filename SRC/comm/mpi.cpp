// The transport on MPI. Every MPI call of the library is in this file.
#include <dlfcn.h>

#include <array>
#include <memory>
#include <mutex>
#include <string_view>

#include "base/error.h"
#include "comm/finalize.h"
#include "comm/transport.h"

namespace arborlu::detail::transport {
namespace {

void check(int result) {
  if (result == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(result, text.data(), &length);
  fail(ARBORLU_INTERNAL_ERROR, "MPI failed: {}", text.data());
}

bool is_initialised() {
  int initialised = 0;
  MPI_Initialized(&initialised);
  return initialised != 0;
}

bool is_finalised() {
  int finalised = 0;
  MPI_Finalized(&finalised);
  return finalised != 0;
}

// The program's MPI takes the library's calls too. Open MPI and the MPICH family have different types of
// handle, so only calls that pass no handle are safe until the two are known to agree.
void require_matching_abi() {
#ifdef OPEN_MPI
  constexpr std::array others{"MPICH", "MVAPICH", "Intel(R) MPI"};
#else
  constexpr std::array others{"Open MPI"};
#endif
  std::array<char, 1 << 14> text{};  // Longer than MPI_MAX_LIBRARY_VERSION_STRING in either family.
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  const std::string_view all = text.data(), first_line = all.substr(0, all.find('\n'));
  for (const char* other : others)
    if (first_line.find(other) != std::string_view::npos)
      fail(ARBORLU_INVALID_INPUT, "the program uses {}, but ArborLU was built with another MPI", other);
}

// An extension of MPI, or null. The library that runs need not be the one that was built with.
template <class Symbol>
Symbol* extension(const char* name) {
  return reinterpret_cast<Symbol*>(dlsym(RTLD_DEFAULT, name));
}

int run_attribute(MPI_Comm /*self*/, int /*key*/, void* work, void* /*state*/) {
  const std::unique_ptr<std::function<void()>> owned(static_cast<std::function<void()>*>(work));
  (*owned)();
  return MPI_SUCCESS;
}

}  // namespace

void require_running() {
  if (!is_initialised()) fail(ARBORLU_INVALID_INPUT, "MPI is not initialised");
  if (is_finalised())
    fail(ARBORLU_INVALID_INPUT, "MPI_Finalize has been called, so the ranks cannot communicate");
}

// MPICH 3 has both queries, but Open MPI's aborts there. In Open MPI 4 that query tells only how the library
// was built, and a GPU's pointer crashes it if its parameter opal_cuda_support is off.
bool is_cuda_aware() {
  if (!is_initialised() || is_finalised()) return false;
  if (auto* const query = extension<int(int, int*)>("MPIX_GPU_query_support")) {
    constexpr int cuda = 0;  // MPIX_GPU_SUPPORT_CUDA
    int supported = 0;
    return query(cuda, &supported) == MPI_SUCCESS && supported != 0;
  }
  auto* const query = extension<int()>("MPIX_Query_cuda_support");
  const auto* const enabled = extension<bool>("opal_cuda_support");
  return query != nullptr && query() != 0 && (enabled == nullptr || *enabled);
}

// MPI_Finalize begins by deleting the attributes of MPI_COMM_SELF.
void before_finalize(const std::function<void()>& work) {
  static std::once_flag once;
  std::call_once(once, [&] {
    if (Dl_info library; dladdr(&once, &library) != 0)
      dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
    int key = 0;
    check(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, run_attribute, &key, nullptr));
    check(MPI_Comm_set_attr(MPI_COMM_SELF, key, new std::function(work)));
    check(MPI_Comm_free_keyval(&key));
  });
}

Handle null_handle() noexcept { return MPI_COMM_NULL; }

Handle from_fortran(int communicator) {
  require_matching_abi();
  require_running();
  return MPI_Comm_f2c(communicator);
}

Handle duplicate(Handle given) {
  require_matching_abi();
  require_running();
  if (given == MPI_COMM_NULL) fail(ARBORLU_INVALID_INPUT, "the communicator is null");
  int between_groups = 0;
  check(MPI_Comm_test_inter(given, &between_groups));
  if (between_groups != 0) fail(ARBORLU_INVALID_INPUT, "the communicator is an intercommunicator");
  Handle copy = MPI_COMM_NULL;
  check(MPI_Comm_dup(given, &copy));
  MPI_Comm_set_errhandler(copy, MPI_ERRORS_RETURN);
  return copy;
}

Handle split_by_node(Handle ranks) {
  Handle node = MPI_COMM_NULL;
  check(MPI_Comm_split_type(ranks, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node));
  return node;
}

void release(Handle handle) noexcept {
  if (handle != MPI_COMM_NULL && !is_finalised()) MPI_Comm_free(&handle);
}

int rank(Handle ranks) {
  int result = 0;
  check(MPI_Comm_rank(ranks, &result));
  return result;
}

int size(Handle ranks) {
  int result = 0;
  check(MPI_Comm_size(ranks, &result));
  return result;
}

void minimum(Handle ranks, std::span<Count> values) {
  check(MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_INT64_T, MPI_MIN,
                      ranks));
}

void sum(Handle ranks, std::span<Count> values) {
  check(MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_INT64_T, MPI_SUM,
                      ranks));
}

void all_to_all(Handle ranks, std::span<Count> values) {
  check(MPI_Alltoall(MPI_IN_PLACE, 1, MPI_INT64_T, values.data(), 1, MPI_INT64_T, ranks));
}

void merge_bits(Handle ranks, void* data, int bytes) {
  check(MPI_Allreduce(MPI_IN_PLACE, data, bytes, MPI_BYTE, MPI_BOR, ranks));
}

void broadcast(Handle ranks, void* data, int bytes, int root) {
  check(MPI_Bcast(data, bytes, MPI_BYTE, root, ranks));
}

void allgather(Handle ranks, const void* own, void* all, int bytes) {
  check(MPI_Allgather(own, bytes, MPI_BYTE, all, bytes, MPI_BYTE, ranks));
}

void allgatherv(Handle ranks, void* whole, const int* lengths, const int* starts) {
  check(MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_BYTE, whole, lengths, starts, MPI_BYTE, ranks));
}

Request start_barrier(Handle ranks) {
  Request request = MPI_REQUEST_NULL;
  check(MPI_Ibarrier(ranks, &request));
  return request;
}

void send(Handle ranks, const void* data, int bytes, int to, int tag, Request& request) {
  check(MPI_Isend(data, bytes, MPI_BYTE, to, tag, ranks, &request));
}

void receive(Handle ranks, void* data, int bytes, int from, int tag, Request& request) {
  check(MPI_Irecv(data, bytes, MPI_BYTE, from, tag, ranks, &request));
}

bool test(Request& request) {
  int done = 0;
  check(MPI_Test(&request, &done, MPI_STATUS_IGNORE));
  return done != 0;
}

void wait(std::span<Request> requests) {
  for (Request& request : requests) check(MPI_Wait(&request, MPI_STATUS_IGNORE));
}

}  // namespace arborlu::detail::transport
