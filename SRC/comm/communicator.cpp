#include "comm/communicator.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <thread>

#include "base/stopwatch.h"

namespace arborlu::detail {
namespace {

constexpr double spin_seconds = 2e-3;  // A shorter wait is not worth a sleep.
constexpr std::chrono::microseconds nap{500};

struct Failure {
  arborlu_status status;
  std::array<char, 1000> message;
};

Failure describe(const std::exception* error) {
  Failure failure{ARBORLU_SUCCESS, {}};
  if (error == nullptr) return failure;
  const auto [status, cause] = status_and_cause(*error);
  failure.status = status;
  std::snprintf(failure.message.data(), failure.message.size(), "%s", cause);
  return failure;
}

// Calls visit(offset, bytes) for each piece of a message. The length of a piece must fit an int.
template <class Visit>
void for_pieces(Count bytes, Count piece, Visit visit) {
  for (Count offset = 0; offset < bytes; offset += piece)
    visit(offset, static_cast<int>(std::min(piece, bytes - offset)));
}

}  // namespace

void line_up(std::span<Extent> extents) {
  for (Count end = 0; Extent & extent : extents) extent.first = std::exchange(end, end + extent.count);
}

Communicator::Communicator(transport::Handle handle)
    : handle_(handle), rank_(transport::rank(handle)), size_(transport::size(handle)) {}

Count Communicator::check_in(Collective purpose, Count value) const {
  return reduce_status(purpose, value, nullptr);
}

// A maximum is found as the minimum of the negated values, so that one reduction serves for all.
Count Communicator::reduce_status(Collective purpose, Count value, const std::exception* error) const {
  Failure failure = describe(error);
  if (size_ == 1)
    return error == nullptr ? value : throw AgreedError(failure.status, failure.message.data(), true);
  const Count status = failure.status, aim = static_cast<Count>(purpose);
  std::array<Count, 6> minima{value, error != nullptr ? rank_ : size_, status, -status, aim, -aim};
  transport::require_running();  // Every exchange starts here, and MPI would abort after MPI_Finalize.
  transport::minimum(handle_, minima);
  const auto [least_value, failed_rank, least_status, negated_status, least_aim, negated_aim] = minima;
  if (failed_rank == size_) {
    if (least_aim == -negated_aim) return least_value;
    throw AgreedError(ARBORLU_INTERNAL_ERROR, "the ranks are out of step", false);
  }
  transport::broadcast(handle_, &failure, sizeof(failure), static_cast<int>(failed_rank));
  const bool unanimous = least_status == -negated_status;
  const char* cause = failure.message.data();
  throw AgreedError(failure.status, unanimous ? cause : fmt::format("rank {}: {}", failed_rank, cause),
                    unanimous);
}

// Such doubles are ordered as their bits are.
void Communicator::find_maxima(std::span<double> values) const {
  if (size_ == 1) return;
  Array<Count> negated(values.size());
  std::ranges::transform(values, negated.begin(),
                         [](double x) { return -std::bit_cast<Count>(std::fabs(x)); });
  check_in(Collective::gather);
  transport::minimum(handle_, negated);
  std::ranges::transform(negated, values.begin(), [](Count bits) { return std::bit_cast<double>(-bits); });
}

void Communicator::add_up(std::span<Count> values) const {
  if (size_ == 1) return;
  check_in(Collective::gather);
  transport::sum(handle_, values);
}

void Communicator::swap_counts(std::span<Count> counts) const {
  if (size_ == 1) return;
  check_in(Collective::gather);
  transport::all_to_all(handle_, counts);
}

std::string Communicator::first_text(Count key, const std::string& text) const {
  const bool is_least = minimum(key) == key, is_first = minimum(is_least ? rank_ : size_) == rank_;
  const Array<char> all = concatenate(is_first ? Array<char>(text.begin(), text.end()) : Array<char>());
  return {all.begin(), all.end()};
}

void Communicator::wait_idly() const {
  if (size_ == 1) return;
  transport::Request barrier = transport::start_barrier(handle_);
  const Stopwatch clock;
  while (!transport::test(barrier))
    if (clock.seconds() > spin_seconds) std::this_thread::sleep_for(nap);
}

void Communicator::broadcast_bytes(void* data, Count bytes) const {
  if (size_ == 1) return;
  check_in(Collective::broadcast);
  for_pieces(bytes, longest_message, [&](Count offset, int piece) {
    transport::broadcast(handle_, static_cast<char*>(data) + offset, piece, 0);
  });
}

void Communicator::merge_bits(void* data, Count bytes) const {
  if (size_ == 1) return;
  check_in(Collective::gather);
  for_pieces(bytes, longest_message, [&](Count offset, int piece) {
    transport::merge_bits(handle_, static_cast<char*>(data) + offset, piece);
  });
}

void Communicator::allgather_bytes(const void* own, void* all, int bytes) const {
  if (size_ == 1) return static_cast<void>(std::memcpy(all, own, bytes));
  check_in(Collective::gather);
  transport::allgather(handle_, own, all, bytes);
}

void Communicator::allgatherv(void* whole, Count item_bytes, std::span<const Extent> extents) const {
  if (size_ == 1) return;
  std::vector<int> starts(size_), counts(size_);
  Count items = 0;
  for (const Extent& extent : extents) items = std::max(items, extent.first + extent.count);
  check_in(Collective::gather);
  for_pieces(items * item_bytes, longest_message, [&](Count offset, int piece) {
    const auto within = [&](Count item) {
      return static_cast<int>(std::clamp<Count>(item * item_bytes - offset, 0, piece));
    };
    for (int r = 0; r < size_; ++r) {
      starts[r] = within(extents[r].first);
      counts[r] = within(extents[r].first + extents[r].count) - starts[r];
    }
    transport::allgatherv(handle_, static_cast<char*>(whole) + offset, counts.data(), starts.data());
  });
}

Count Requests::piece_bytes(Count bytes, Count shortest) {
  constexpr Count most_pieces = 128;
  return std::clamp(divide_up(bytes, most_pieces), shortest, longest_message);
}

void Requests::send(const Communicator& ranks, const void* data, Count bytes, int to, int tag,
                    Count shortest) {
  for_pieces(bytes, piece_bytes(bytes, shortest), [&](Count offset, int piece) {
    transport::send(ranks.handle(), static_cast<const char*>(data) + offset, piece, to, tag,
                    pending_.emplace_back());
  });
}

void Requests::receive(const Communicator& ranks, void* data, Count bytes, int from, int tag,
                       Count shortest) {
  for_pieces(bytes, piece_bytes(bytes, shortest), [&](Count offset, int piece) {
    transport::receive(ranks.handle(), static_cast<char*>(data) + offset, piece, from, tag,
                       pending_.emplace_back());
  });
}

bool Requests::poll() {
  constexpr int patience = 6;  // MPI may need several calls to take in all that has arrived.
  for (int idle = 0; done_ < pending_.size() && idle < patience;) {
    const bool done = transport::test(pending_[done_]);
    done_ += done ? 1 : 0;
    idle = done ? 0 : idle + 1;
  }
  return done_ == pending_.size();
}

void Requests::wait() {
  if (pending_.empty()) return;
  transport::wait(pending_);
  pending_.clear();
  done_ = 0;
}

}  // namespace arborlu::detail
