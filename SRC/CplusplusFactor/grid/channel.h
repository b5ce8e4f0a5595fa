// Messages between the devices of a grid. A CPU sends and receives its data in place, and a GPU's data go
// through a StagingArea.
//
// No call waits for a GPU. A message is handed to MPI only when the device has done the work that was queued
// before it, and one that passes through this rank only when it has arrived. Both happen within later calls
// of the channel, so wait for its queues before anything else that waits for other ranks.
#pragma once

#include <array>

#include "CplusplusFactor/grid/kernels.h"
#include "CplusplusFactor/grid/rank_tree.h"
#include "CplusplusFactor/grid/staging_area.h"
#include "base/stopwatch.h"
#include "comm/communicator.h"
#include "device/message_device.h"

namespace arborlu::detail {

// Between two ranks, messages of one kind are received in the order in which they were sent.
enum class Tag { update, diagonal, left_panel, top_panel, sum, solution, column };

// The messages of one queue are waited for together. Any queue takes both sends and receives, so the steps of
// an elimination share the buffers of the first two.
enum class Queue { receives, sends, diagonals, even_steps = receives, odd_steps = sends };

// Each exchange is first made as a dry run, which sends nothing and only measures the buffers. The real
// exchange then allocates nothing, so no rank can run out of memory while others wait for it.
class Channel {
 public:
  Channel(Device& device, int rank, Count scalar_bytes);

  int rank() const { return rank_; }
  Count sent_bytes() const { return sent_bytes_; }       // What the last exchange or dry run sent.
  Count bytes_needed() const;                            // The device's memory that begin() will add.
  Count bytes_needed(Queue queue, Count scalars) const;  // The same for a queue that will take so many.

  void begin_dry_run();
  // Collective: allocates the buffers and starts a real exchange. Failures of the device go to `failure`.
  void begin(const Communicator& ranks, Collective purpose, FirstException& failure);

  // Sends to each of the ranks except this one. The data must not change until the queue has been waited for.
  void send(Queue queue, Tag tag, Address data, Count count, Ranks to);
  void receive(Queue queue, Tag tag, Address data, Count count, int from);

  // The root and each of the ranks call this, and the root's data go to the others along a RankTree. On all
  // of them the data must then not change until the queue has been waited for. Broadcasts with one tag may be
  // under way together if their roots lie in one row or column of a group.
  void broadcast(Queue queue, Tag tag, Address data, Count count, int root, Ranks to);

  void poll();  // Lets messages advance. It limits its own rate, so it may be called often.

  // Whether to wait for the queue's receives now. A CPU should not while they are incomplete, since it has
  // other work. A GPU's host runs ahead of the device, and so does best to wait at once.
  bool should_wait(Queue queue);
  void wait_for_receives(Queue queue);  // The device's later work sees what was received.
  void wait(Queue queue);               // For the sends too.

 private:
  // Where MPI finds a message or puts it, and its tag for MPI.
  struct Message {
    std::byte* data;
    Count bytes;
    int tag;
  };
  struct Upload {
    std::byte* place;
    Message staged;
  };
  // A message that is passed on piece by piece. Its next piece has this number among the queue's receives.
  struct Relay {
    Message rest;
    Count next_piece, piece_bytes;
    RankTree tree;
  };
  struct Usage {
    Count pieces = 0, bytes = 0;
  };
  struct QueueState {
    explicit QueueState(Device& device) : staging(device) {}

    Requests receives, sends;
    Count expected = 0;   // The pieces to receive, posted or not.
    Count held_back = 0;  // The queue's share of held_back_.
    std::vector<Relay> relays;
    StagingArea staging;
    std::vector<Upload> uploads;
    Count uploaded = 0, reusable = 0;  // The marks after the last upload, and the last before a wait.
    Usage used, peak;
  };
  // A send or a receive that may be posted once the device has passed a mark.
  struct Transfer {
    QueueState* queue;
    Message message;
    int peer;
    bool is_send;
    Count mark;
  };

  QueueState& state_of(Queue queue) { return queues_[static_cast<int>(queue)]; }
  std::byte* locate(Address data) const {
    return static_cast<std::byte*>(data.base) + data.offset * scalar_bytes_;
  }
  Message admit(QueueState& queue, int tag, Address data, Count count, int receives, int sends);
  Count download(const Message& message, Address data);
  void expect(QueueState& queue, const Message& message, Address data, int from);
  void start(const Transfer& transfer);
  void post(const Transfer& transfer);
  void post_ready();
  void relay(QueueState& queue);
  void advance();
  bool has_duties() const;

  Device& device_;
  MessageDevice* gpu_;  // This is null for a CPU.
  int rank_;
  Count scalar_bytes_, sent_bytes_ = 0, shortest_piece_ = Requests::host_piece;
  const Communicator* ranks_ = nullptr;  // This is null in a dry run.
  FirstException* failure_ = nullptr;
  std::array<QueueState, 3> queues_;
  std::vector<Transfer>
      held_back_;     // In the order of the calls, which is the order in which MPI matches them.
  Count passed_ = 0;  // The last mark that the device is known to have passed.
  Stopwatch since_poll_;
};

}  // namespace arborlu::detail
