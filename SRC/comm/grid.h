// The process grid, and this process's place on its node.
#pragma once

#include <optional>

#include "arborlu_grid.h"
#include "base/host_memory.h"
#include "comm/communicator.h"

namespace arborlu::detail {

// Owns a communicator, which is a duplicate of the caller's so that the solver's messages meet no others.
class PrivateCommunicator {
 public:
  PrivateCommunicator() = default;
  explicit PrivateCommunicator(transport::Handle given) : handle_(transport::duplicate(given)) {}
  PrivateCommunicator& operator=(PrivateCommunicator&& other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~PrivateCommunicator() { transport::release(handle_); }

  transport::Handle get() const { return handle_; }

 private:
  transport::Handle handle_ = transport::null_handle();
};

using transport::from_fortran;

// Fills in the dimensions that are 0, so that the product is `ranks`. Throws if that cannot be.
arborlu_grid complete_shape(arborlu_grid shape, int ranks);

// The threads of a rank that borrows the cores of the others on its node, of which there are `node_ranks` in
// all.
int pooled_threads(int node_ranks);

// Layer z is the ranks from z * rows * columns on.
struct Grid {
  Grid() = default;                                                    // One process by itself.
  Grid(const Communicator& communicator, const arborlu_grid& wanted);  // Collective.

  Communicator ranks;
  arborlu_grid shape{1, 1, 1};
  int node_rank = 0, node_ranks = 1;
  int cores = 1;                       // This rank's part of the cores that it may run on.
  Count memory = host_memory();        // This rank's part of the node's memory, in bytes.
  std::optional<arborlu_share> share;  // This rank's part of the present factorization, if that is divided.
};

}  // namespace arborlu::detail
