#include "CplusplusFactor/grid/channel.h"

namespace arborlu::detail {
namespace {

// Each piece of a message between GPUs costs a handshake, in which they could have copied megabytes.
constexpr Count gpu_piece = 8 << 20;

// The broadcasts of different roots may overtake each other on their way, so each root has tags of its own.
int tag_of(Tag tag, const RankTree& tree) {
  constexpr int most_kinds = 16;
  return static_cast<int>(tag) + most_kinds * (tree.origin() + 1);
}

}  // namespace

Channel::Channel(Device& device, int rank, Count scalar_bytes)
    : device_(device),
      gpu_(dynamic_cast<MessageDevice*>(&device)),
      rank_(rank),
      scalar_bytes_(scalar_bytes),
      queues_{QueueState(device), QueueState(device), QueueState(device)} {}

Count Channel::bytes_needed() const {
  Count bytes = 0;
  for (const Queue queue : {Queue::receives, Queue::sends, Queue::diagonals}) bytes += bytes_needed(queue, 0);
  return bytes;
}

Count Channel::bytes_needed(Queue queue, Count scalars) const {
  if (gpu_ == nullptr || !gpu_->has_exportable_memory() || !transport::is_cuda_aware()) return 0;
  const QueueState& state = queues_[static_cast<int>(queue)];
  return std::max<Count>(std::max(state.peak.bytes, scalars * scalar_bytes_) - state.staging.size(), 0);
}

void Channel::begin_dry_run() {
  ranks_ = nullptr;
  sent_bytes_ = 0;
}

// A CUDA-aware MPI also takes messages with one end on a host, so the ranks need not stage theirs alike.
void Channel::begin(const Communicator& ranks, Collective purpose, FirstException& failure) {
  const bool between_gpus = gpu_ != nullptr && ranks.is_cuda_aware();
  Count pieces = 0;
  for (QueueState& queue : queues_) {
    queue.receives.reserve(queue.peak.pieces);
    queue.sends.reserve(queue.peak.pieces);
    queue.relays.reserve(queue.peak.pieces);
    if (gpu_ == nullptr) continue;
    queue.uploads.reserve(queue.peak.pieces);
    queue.staging.reserve(queue.peak.bytes, between_gpus && gpu_->has_exportable_memory());
    pieces += queue.peak.pieces;
  }
  held_back_.reserve(pieces);
  ranks.check_in(purpose);
  shortest_piece_ = between_gpus ? gpu_piece : Requests::host_piece;
  ranks_ = &ranks;
  failure_ = &failure;
  sent_bytes_ = 0;
}

// Counts a message that this rank receives and sends so many times, and finds its place.
Channel::Message Channel::admit(QueueState& queue, int tag, Address data, Count count, int receives,
                                int sends) {
  const Count bytes = count * scalar_bytes_, offset = queue.used.bytes;
  queue.used = {queue.used.pieces + (receives + sends) * Requests::pieces(bytes), offset + bytes};
  queue.peak = {std::max(queue.peak.pieces, queue.used.pieces), std::max(queue.peak.bytes, queue.used.bytes)};
  sent_bytes_ += sends * bytes;
  if (ranks_ == nullptr) return {};
  return {gpu_ != nullptr ? queue.staging.data() + offset : locate(data), bytes, tag};
}

// Returns the mark after which the message can be sent.
Count Channel::download(const Message& message, Address data) {
  Count mark = 0;
  if (gpu_ != nullptr)
    failure_->guard([&] {
      device_.copy(message.data, locate(data), message.bytes);
      mark = gpu_->mark();
    });
  return mark;
}

void Channel::expect(QueueState& queue, const Message& message, Address data, int from) {
  queue.expected += divide_up(message.bytes, Requests::piece_bytes(message.bytes, shortest_piece_));
  if (gpu_ != nullptr) queue.uploads.push_back({locate(data), message});
  start({.queue = &queue, .message = message, .peer = from, .is_send = false, .mark = queue.reusable});
}

void Channel::send(Queue queue, Tag tag, Address data, Count count, Ranks to) {
  const int own = index_in(to, rank_), others = to.count - (own != none ? 1 : 0);
  if (count == 0 || others == 0) return;
  QueueState& state = state_of(queue);
  const Message message = admit(state, static_cast<int>(tag), data, count, 0, others);
  if (ranks_ == nullptr) return;
  const Count mark = download(message, data);
  // Each rank begins with the one after it, so that they do not all send to the same one at once.
  for (int k = 1; k <= others; ++k)
    start({.queue = &state,
           .message = message,
           .peer = to.first + (own + k) % to.count * to.step,
           .is_send = true,
           .mark = mark});
}

void Channel::receive(Queue queue, Tag tag, Address data, Count count, int from) {
  if (count == 0) return;
  QueueState& state = state_of(queue);
  const Message message = admit(state, static_cast<int>(tag), data, count, 1, 0);
  if (ranks_ != nullptr) expect(state, message, data, from);
}

void Channel::broadcast(Queue queue, Tag tag, Address data, Count count, int root, Ranks to) {
  const RankTree tree(root, to, rank_);
  const int receives = root == rank_ ? 0 : 1, sends = tree.child_count();
  if (count == 0 || receives + sends == 0) return;
  QueueState& state = state_of(queue);
  const Message message = admit(state, tag_of(tag, tree), data, count, receives, sends);
  if (ranks_ == nullptr) return;
  if (root != rank_) {
    if (sends > 0)
      state.relays.push_back(
          {message, state.expected, Requests::piece_bytes(message.bytes, shortest_piece_), tree});
    return expect(state, message, data, tree.parent());
  }
  const Count mark = download(message, data);
  for (int k = 0; k < sends; ++k)
    start({.queue = &state, .message = message, .peer = tree.child(k), .is_send = true, .mark = mark});
}

void Channel::start(const Transfer& transfer) {
  if (held_back_.empty() && transfer.mark <= passed_) return post(transfer);
  held_back_.push_back(transfer);
  ++transfer.queue->held_back;
}

void Channel::post(const Transfer& transfer) {
  const auto [data, bytes, tag] = transfer.message;
  if (transfer.is_send)
    transfer.queue->sends.send(*ranks_, data, bytes, transfer.peer, tag, shortest_piece_);
  else
    transfer.queue->receives.receive(*ranks_, data, bytes, transfer.peer, tag, shortest_piece_);
}

// After a failure every mark counts as passed, so that no other rank is left waiting.
void Channel::post_ready() {
  auto next = held_back_.begin();
  for (; next != held_back_.end(); ++next) {
    bool ready = true;
    if (next->mark > passed_) failure_->guard([&] { ready = gpu_->has_passed(next->mark); });
    if (!ready) break;
    passed_ = std::max(passed_, next->mark);
    --next->queue->held_back;
    post(*next);
  }
  held_back_.erase(held_back_.begin(), next);
}

void Channel::relay(QueueState& queue) {
  for (auto& [rest, next_piece, piece_bytes, tree] : queue.relays)
    for (; rest.bytes > 0 && next_piece < queue.receives.completed(); ++next_piece) {
      const Count bytes = std::min(piece_bytes, rest.bytes);
      for (int k = 0; k < tree.child_count(); ++k)
        queue.sends.send(*ranks_, rest.data, bytes, tree.child(k), rest.tag, piece_bytes);
      rest = {rest.data + bytes, rest.bytes - bytes, rest.tag};
    }
  std::erase_if(queue.relays, [](const Relay& relay) { return relay.rest.bytes == 0; });
}

void Channel::advance() {
  post_ready();
  for (QueueState& queue : queues_) {
    queue.receives.poll();
    relay(queue);
    queue.sends.poll();
  }
}

// Whether a message depends on later calls of this rank, which must then not block in MPI.
bool Channel::has_duties() const {
  return !held_back_.empty() ||
         std::ranges::any_of(queues_, [](const QueueState& queue) { return !queue.relays.empty(); });
}

void Channel::poll() {
  constexpr double least_seconds = 5e-4;  // Each idle poll yields the core to any rank that shares it.
  if (ranks_ == nullptr) return;
  post_ready();
  if (since_poll_.seconds() < least_seconds) return;
  advance();
  since_poll_ = {};
}

bool Channel::should_wait(Queue queue) {
  if (gpu_ != nullptr) return true;
  QueueState& state = state_of(queue);
  const bool complete = state.receives.poll();
  relay(state);
  return complete;
}

void Channel::wait_for_receives(Queue queue) {
  QueueState& state = state_of(queue);
  while (has_duties() && state.receives.completed() < state.expected) advance();
  state.receives.wait();
  state.expected = 0;
  if (state.uploads.empty()) return;
  failure_->guard([&] {
    for (const auto& [place, staged] : state.uploads) device_.copy(place, staged.data, staged.bytes);
    state.uploaded = gpu_->mark();
  });
  state.uploads.clear();
}

void Channel::wait(Queue queue) {
  wait_for_receives(queue);
  QueueState& state = state_of(queue);
  while (has_duties() && (state.held_back > 0 || !state.sends.poll())) advance();
  state.sends.wait();
  state.used = {};
  state.reusable = state.uploaded;
}

}  // namespace arborlu::detail
