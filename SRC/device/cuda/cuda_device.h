// One GPU: its memory, its streams and its graphs.
#pragma once

#include <array>

#include "device/cuda/memory.h"
#include "device/cuda/recording.h"
#include "device/cuda/staging.h"
#include "device/message_device.h"
#include "device/stream_ordered.h"

namespace arborlu::detail::cuda {

class CudaDevice final : public Device, public StreamOrdered, public MessageDevice {
 public:
  // A lane is a stream. Work that runs side by side is dealt to `wide` lanes, and work that forks again
  // within one of those to `nested` lanes.
  static constexpr int wide = 8, nested = 3, lane_count = wide * nested;

  explicit CudaDevice(Index place);
  ~CudaDevice() override;

  bool is_gpu() const override { return true; }
  void enter(void* stream) override;
  void leave() noexcept override;
  void copy_rows(void* to, Count to_pitch, const void* from, Count from_pitch, Count bytes,
                 Count rows) override;
  void zero(void* to, Count bytes) override;
  void synchronize() override;
  void pin(void* host, Count bytes) noexcept override;
  void unpin(void* host) noexcept override;
  void concurrently(Index count, const std::function<void(Index)>& work) override;
  std::function<void()> record(std::function<void()> work) override;
  void begin_range(const char* name) override;
  void end_range() noexcept override;

  void use_allocator(const arborlu_allocator& allocator) override { memory_.use(allocator); }
  void hold() override;
  void end_hold() noexcept override;
  bool is_held() const override { return memory_.is_held(); }
  void set_enqueuing(bool enqueuing) noexcept override { enqueuing_ = enqueuing; }
  bool is_enqueuing() const override { return enqueuing_; }

  Count mark() override;
  bool has_passed(Count mark) override;
  bool has_exportable_memory() const override { return !memory_.has_allocator(); }

  int ordinal() const { return ordinal_; }
  int multiprocessors() const { return multiprocessors_; }
  bool overlaps() const { return overlaps_; }
  Queue queue() { return {this}; }
  void launch(const Shape& shape, const void* kernel, std::span<const Argument> arguments);
  void enqueue(Call call);

  // The lane of the Call that is running.
  int lane() const { return lane_; }

  // Keeps an object until the work of this call into the library is complete.
  void keep_until_idle(std::shared_ptr<void> object) { kept_.push_back(std::move(object)); }

 private:
  struct Lane {
    Stream stream = make_stream();
    Event event = make_event();
  };
  using Lanes = std::array<Lane, lane_count>;

  // What enqueued work may use at any time, and so no other solver may borrow.
  struct Hold {
    std::shared_ptr<Lanes> lanes;  // The caller's stream takes the place of the first.
    std::vector<std::shared_ptr<void>> objects{};
    Event done = make_event();  // Follows the enqueued work that was not captured.
  };

  void* try_allocate(Count bytes) override;
  void deallocate(void* block) noexcept override;
  Count hardware_available() const override;
  Lanes& lanes();
  cudaStream_t stream_of(int lane) { return enqueuing_ && lane == 0 ? callers_ : lanes()[lane].stream.get(); }
  cudaStream_t stream() { return stream_of(lane_); }
  void enter_to_enqueue();
  void require_blocking(const char* doing) const;
  template <class Work>
  void with_idle_lane(Work work) noexcept;
  void follow(int lane, int leader);
  void wait_for_lanes() const noexcept;
  void run_on_lanes(Index count, int used, const std::function<void(Index)>& work);
  void record_branches(Index count, int used, const std::function<void(Index)>& work);
  void replay(const Steps& steps);

  int ordinal_ = 0, multiprocessors_ = 1, urgent_priority_ = 0;
  bool overlaps_ = false;         // Whether the GPU can start a kernel while the one before it runs.
  std::shared_ptr<Lanes> lanes_;  // Null while the device has no work.
  int lane_ = 0, depth_ = 0;
  Steps* recording_ = nullptr;       // Where work goes instead of a stream.
  std::unique_ptr<GpuScope> scope_;  // From enter to leave.
  std::vector<std::shared_ptr<void>> kept_;
  std::weak_ptr<Staging> staging_;
  Memory memory_;
  std::optional<Hold> hold_;
  // The marks take these events in turn. An old mark whose event has been taken again passes with the new
  // one.
  std::array<Event, 64> mark_events_;
  Count marks_ = 0;
  cudaStream_t callers_ = nullptr;
  bool enqueuing_ = false, capturing_ = false;
};

}  // namespace arborlu::detail::cuda
