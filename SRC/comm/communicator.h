// The ranks of one solver, with collective operations in which all ranks fail if one does.
//
// A rank may throw anywhere but in the middle of an exchange. So before each exchange, once its buffers are
// allocated, all ranks check in with one reduction. A rank that has thrown checks in with its error, and then
// all ranks throw it.
#pragma once

#include <numeric>
#include <span>

#include "base/array.h"
#include "base/error.h"
#include "comm/transport.h"

namespace arborlu::detail {

constexpr Count longest_message = Count{1} << 30;  // Bytes. MPI counts in int, so more goes in pieces.

// An error that every rank is throwing.
class AgreedError : public Error {
 public:
  AgreedError(arborlu_status status, const std::string& message, bool unanimous)
      : Error(status, message), unanimous_(unanimous) {}
  bool unanimous() const { return unanimous_; }  // Whether every rank met this status itself.

 private:
  bool unanimous_;
};

// What the ranks are about to do. Ranks that check in with different purposes get an error, not a deadlock.
enum class Collective { call, minimum, broadcast, gather, wait, factor, solve, search, end };

struct Extent {
  Count first, count;
};

// Sets each extent to start where the one before it ends.
void line_up(std::span<Extent> extents);

// Does not own its MPI communicator.
class Communicator {
 public:
  Communicator() = default;  // One process by itself, which makes no MPI call.
  explicit Communicator(transport::Handle handle);

  transport::Handle handle() const { return handle_; }
  int rank() const { return rank_; }
  int size() const { return size_; }

  // Returns the least of the ranks' values.
  Count check_in(Collective purpose, Count value = 0) const;
  Count minimum(Count value) const { return check_in(Collective::minimum, value); }
  bool any(bool value) const { return minimum(value ? 0 : 1) == 0; }

  // Collective: from now on, messages may lie in a GPU's memory if every rank says that its MPI is
  // CUDA-aware.
  void agree_on_cuda(bool aware) { cuda_aware_ = !any(!aware); }
  bool is_cuda_aware() const { return cuda_aware_; }

  // Every rank gets the ranks' values, merged in the order of the ranks and so with the same bits.
  template <class Plain, class Merge>
  Plain fold(const Plain& own, Merge merge) const {
    if (size_ == 1) return own;
    const Array<Plain> all = allgather(own);
    return std::accumulate(all.begin() + 1, all.end(), all.front(), merge);
  }
  template <class Number>
  Number sum(Number own) const {
    return fold(own, std::plus());
  }
  template <class Number>
  void add_in_order(Array<Number>& values) const {
    if (size_ == 1) return;
    const Array<Number> all = concatenate(values);
    for (std::size_t k = 0; k < all.size(); ++k)
      values[k % values.size()] = k < values.size() ? all[k] : values[k % values.size()] + all[k];
  }
  // These work in place. The first takes numbers that are not negative, and counts NaN as the largest.
  void find_maxima(std::span<double> values) const;
  void add_up(std::span<Count> values) const;
  double maximum(double value) const {
    find_maxima({&value, 1});
    return value;
  }
  // Entry r goes to rank r, and gives way to what rank r has for this one.
  void swap_counts(std::span<Count> counts) const;
  // The text of the rank whose key is least.
  std::string first_text(Count key, const std::string& text) const;

  // Runs `work`. If that throws on any rank, all throw the same AgreedError.
  template <class Work>
  void together(Work&& work) const {
    try {
      work();
    } catch (const AgreedError&) {
      throw;
    } catch (const std::exception& error) {
      reduce_status(Collective::end, 0, &error);
    }
    check_in(Collective::end);
  }

  // A barrier that sleeps if the wait is long. It does not check in, so the ranks must have done so, and
  // none may have thrown since.
  void wait_idly() const;

  // Gives every rank the value, or the array, of rank 0.
  template <class Plain>
  void broadcast(Plain& value) const {
    static_assert(std::is_trivially_copyable_v<Plain>);
    broadcast_bytes(&value, sizeof(Plain));
  }
  template <class Plain>
  void broadcast(Array<Plain>& values) const {
    values.resize(minimum(rank_ == 0 ? static_cast<Count>(values.size()) : INT64_MAX));
    if (!values.empty()) broadcast_bytes(values.data(), bytes_of(values));
  }

  // Sets each bit on all ranks that is set on any.
  void merge_bits(void* data, Count bytes) const;

  // Rank r has the items extents[r] of `whole`, and gets all the others.
  void allgatherv(void* whole, Count item_bytes, std::span<const Extent> extents) const;

  // Every rank's value, or values, in the order of the ranks.
  template <class Plain>
  Array<Plain> allgather(const Plain& own) const {
    Array<Plain> all(size_);
    allgather_bytes(&own, all.data(), sizeof(Plain));
    return all;
  }
  template <class Plain>
  Array<Plain> concatenate(const Array<Plain>& own) const {
    Array<Extent> extents = allgather(Extent{0, static_cast<Count>(own.size())});
    line_up(extents);
    Array<Plain> all(extents.back().first + extents.back().count);
    std::copy(own.begin(), own.end(), all.begin() + extents[rank_].first);
    allgatherv(all.data(), sizeof(Plain), extents);
    return all;
  }

 private:
  Count reduce_status(Collective purpose, Count value, const std::exception* error) const;
  void broadcast_bytes(void* data, Count bytes) const;
  void allgather_bytes(const void* own, void* all, int bytes) const;

  transport::Handle handle_ = transport::null_handle();
  int rank_ = 0, size_ = 1;
  bool cuda_aware_ = false;
};

// Sends and receives in flight. Those between two ranks with one tag are matched in the order of posting.
class Requests {
 public:
  // A message is sent in pieces, of at least `shortest` bytes but for the last. With no help from the kernel
  // or the network, each MPI call advances every message by only a few buffers, so many short messages arrive
  // sooner than a long one.
  static constexpr Count host_piece = 128 << 10;  // Open MPI moves this much at once within a node.
  static Count piece_bytes(Count bytes, Count shortest);
  static Count pieces(Count bytes) { return divide_up(bytes, piece_bytes(bytes, host_piece)); }

  // After this, posting that many pieces allocates nothing.
  void reserve(Count pieces) { pending_.reserve(pieces); }

  // Both ends must give the same lengths.
  void send(const Communicator& ranks, const void* data, Count bytes, int to, int tag,
            Count shortest = host_piece);
  void receive(const Communicator& ranks, void* data, Count bytes, int from, int tag,
               Count shortest = host_piece);
  bool poll();  // Lets MPI move data, which it may do only inside its calls. True if all is done.
  void wait();
  // Of the pieces posted since the last wait, a poll has found this many of the first complete.
  Count completed() const { return static_cast<Count>(done_); }

 private:
  std::vector<transport::Request> pending_;
  std::size_t done_ = 0;
};

}  // namespace arborlu::detail
