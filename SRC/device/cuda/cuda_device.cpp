#include "device/cuda/cuda_device.h"

#include <nvtx3/nvToolsExt.h>

#include "base/error.h"
#include "device/cuda/pool.h"
#include "device/gpu.h"

namespace arborlu::detail::cuda {
namespace {

// The first with double-precision tensor cores and asynchronous copies.
constexpr int least_architecture = 8;

// If a kernel with more blocks for each multiprocessor started early, they would wait in places that other
// branches could use.
constexpr Count early_blocks = 2;

// A kernel with no more blocks than this for each multiprocessor leaves the GPU partly idle while later
// kernels wait for it. So in a recording it goes ahead of the large kernels of other branches.
constexpr Count urgent_blocks = 4;

void require_usable(cudaError_t status) {
  if (status == cudaSuccess) return;
  cudaGetLastError();
  fail(ARBORLU_DEVICE_FAILURE, "no usable GPU: {}", cudaGetErrorString(status));
}

bool is_capturing(cudaStream_t stream) {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  check(cudaStreamIsCapturing(stream, &status), "to look at the caller's stream");
  return status != cudaStreamCaptureStatusNone;
}

}  // namespace

CudaDevice::CudaDevice(Index place) {
  int count = 0;
  require_usable(cudaGetDeviceCount(&count));
  require_usable(cudaGetDevice(&ordinal_));
  if (place != none && !thread_has_gpu()) ordinal_ = place % count;
  const GpuScope scope(ordinal_);
  require_usable(scope.status());
  require_usable(cudaDeviceGetAttribute(&multiprocessors_, cudaDevAttrMultiProcessorCount, ordinal_));
  require_usable(cudaDeviceGetStreamPriorityRange(nullptr, &urgent_priority_));
  int major = 0;
  require_usable(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, ordinal_));
  if (major < least_architecture)
    fail(ARBORLU_DEVICE_FAILURE, "no usable GPU: its compute capability is {}.x, and ArborLU needs {}.0",
         major, least_architecture);
  int compiled_for = 0;
  require_usable(query_kernels(&compiled_for));
  overlaps_ = compiled_for >= 90;
}

CudaDevice::~CudaDevice() {
  scope_.reset();
  const GpuScope scope(ordinal_);
  wait_for_lanes();
  mark_events_ = {};
}

// Creating a stream can wait for all the others, so each call into the library borrows its streams.
CudaDevice::Lanes& CudaDevice::lanes() {
  if (enqueuing_) return *hold_->lanes;
  if (!lanes_) {
    const GpuScope scope(ordinal_);
    lanes_ = borrow<Lanes>([] { return new Lanes; });
  }
  return *lanes_;
}

void CudaDevice::enter(void* stream) {
  scope_.reset();
  memory_.set_callers_stream(stream);
  callers_ = callers_stream(stream);
  if (enqueuing_) return enter_to_enqueue();
  int callers_ordinal = 0;
  check(cudaGetDevice(&callers_ordinal), "to find the current GPU");
  // A stream of another GPU cannot record our event, so the host waits for it instead.
  if (callers_ordinal != ordinal_ && has_context(callers_ordinal) == true) {
    const GpuScope callers(callers_ordinal);
    check(cudaStreamSynchronize(callers_stream(stream)), "to follow the caller's stream");
  }
  auto scope = std::make_unique<GpuScope>(ordinal_);
  check(scope->status(), "to select the GPU");
  if (callers_ordinal == ordinal_) {
    if (is_capturing(callers_))
      fail(ARBORLU_INVALID_INPUT,
           "the stream is capturing a graph, which only the calls of arborlu_enqueue.h allow");
    check(cudaEventRecord(lanes()[0].event.get(), callers_), "to follow the caller's stream");
    follow(0, 0);
  }
  if (hold_) check(cudaStreamWaitEvent(this->stream(), hold_->done.get()), "to follow the enqueued work");
  scope_ = std::move(scope);
}

// The caller may have changed its stream since the last work was enqueued. A graph follows only its own
// stream.
void CudaDevice::enter_to_enqueue() {
  auto scope = std::make_unique<GpuScope>(ordinal_);
  check(scope->status(), "to select the GPU");
  capturing_ = is_capturing(callers_);
  if (capturing_)
    memory_.mark_captured();
  else
    check(cudaStreamWaitEvent(callers_, hold_->done.get()), "to follow the enqueued work");
  scope_ = std::move(scope);
}

void CudaDevice::require_blocking(const char* doing) const {
  if (enqueuing_) fail(ARBORLU_INTERNAL_ERROR, "an enqueued call would have to {}", doing);
}

void CudaDevice::hold() {
  if (!hold_) hold_.emplace(Hold{borrow<Lanes>([] { return new Lanes; })});
  std::ranges::move(std::exchange(kept_, {}), std::back_inserter(hold_->objects));
  memory_.hold();
}

void CudaDevice::end_hold() noexcept {
  if (!hold_) return;
  with_idle_lane([&](cudaStream_t lane) {
    cudaEventSynchronize(hold_->done.get());
    cudaStreamSynchronize(lane);
    account(-memory_.end_hold(lane));
    hold_.reset();
  });
}

// After an exception, forked lanes may not have been joined.
void CudaDevice::wait_for_lanes() const noexcept {
  if (!lanes_) return;
  for (int lane = 0; lane < (depth_ > 0 ? lane_count : 1); ++lane)
    cudaStreamSynchronize((*lanes_)[lane].stream.get());
}

void CudaDevice::leave() noexcept {
  if (enqueuing_ && !capturing_) cudaEventRecord(hold_->done.get(), callers_);
  if (!enqueuing_) {
    wait_for_lanes();
    kept_.clear();
  }
  lane_ = depth_ = 0;
  capturing_ = false;
  lanes_.reset();
  scope_.reset();
}

void CudaDevice::launch(const Shape& shape, const void* kernel, std::span<const Argument> arguments) {
  if (shape.blocks.x == 0 || shape.blocks.y == 0) return;
  const Count blocks = divide_up<Count>(Count{shape.blocks.x} * shape.blocks.y, multiprocessors_);
  const bool early = shape.start == Start::early || (shape.start == Start::early_if_recorded &&
                                                     recording_ != nullptr && blocks <= early_blocks);
  const bool urgent = recording_ != nullptr && blocks <= urgent_blocks && shape.start != Start::early;
  Launch launch(shape, kernel, arguments,
                {.early = early && overlaps_, .priority = urgent ? urgent_priority_ : 0});
  recording_ != nullptr ? recording_->push_back({std::move(launch)}) : launch.run(stream());
}

void CudaDevice::enqueue(Call call) {
  recording_ != nullptr ? recording_->push_back({std::move(call)}) : call(stream());
}

void CudaDevice::copy_rows(void* to, Count to_pitch, const void* from, Count from_pitch, Count bytes,
                           Count rows) {
  enqueue([=, this](cudaStream_t stream) {
    std::shared_ptr<Staging> staging = staging_.lock();
    if (!staging) {
      const GpuScope scope(ordinal_);
      staging_ = staging = borrow_staging();
      keep_until_idle(staging);
    }
    staging->copy_rows(stream, to, to_pitch, from, from_pitch, bytes, rows);
  });
}

void CudaDevice::zero(void* to, Count bytes) {
  if (bytes > 0)
    enqueue([=](cudaStream_t stream) { check(cudaMemsetAsync(to, 0, bytes, stream), "to clear memory"); });
}

void CudaDevice::synchronize() {
  require_blocking("wait");
  check(cudaStreamSynchronize(stream()), "in a kernel or a copy");
}

void CudaDevice::pin(void* host, Count bytes) noexcept {
  const GpuScope scope(ordinal_);
  pin_host(host, bytes);
}

void CudaDevice::unpin(void* host) noexcept {
  const GpuScope scope(ordinal_);
  wait_for_lanes();
  unpin_host(host);
}

Count CudaDevice::mark() {
  Event& event = mark_events_[++marks_ % length(mark_events_)];
  if (!event) event = make_event();
  check(cudaEventRecord(event.get(), stream()), "to mark a stream");
  return marks_;
}

bool CudaDevice::has_passed(Count mark) {
  const cudaError_t status = cudaEventQuery(mark_events_[mark % length(mark_events_)].get());
  if (status != cudaErrorNotReady) check(status, "in a kernel or a copy");
  return status == cudaSuccess;
}

void CudaDevice::follow(int lane, int leader) {
  check(cudaStreamWaitEvent(stream_of(lane), lanes()[leader].event.get()), "to order two streams");
}

void CudaDevice::concurrently(Index count, const std::function<void(Index)>& work) {
  const int used = std::min<int>(count, depth_ == 0 ? wide : depth_ == 1 ? nested : 1);
  ++depth_;
  recording_ != nullptr ? record_branches(count, used, work) : run_on_lanes(count, used, work);
  --depth_;
}

void CudaDevice::run_on_lanes(Index count, int used, const std::function<void(Index)>& work) {
  const int parent = lane_, stride = depth_ == 1 ? nested : 1;
  const auto mark = [&](int lane) {
    check(cudaEventRecord(lanes()[lane].event.get(), stream_of(lane)), "to order two streams");
  };
  if (used > 1) mark(parent);
  for (int k = 1; k < used; ++k) follow(parent + k * stride, parent);
  for (Index k = 0; k < count; ++k) {
    lane_ = parent + k % used * stride;
    work(k);
  }
  lane_ = parent;
  for (int k = 1; k < used; ++k) {
    mark(parent + k * stride);
    follow(parent, parent + k * stride);
  }
}

void CudaDevice::record_branches(Index count, int used, const std::function<void(Index)>& work) {
  Steps* const parent = recording_;
  std::vector<Steps> branches(used);
  for (Index k = 0; k < count; ++k) {
    recording_ = &branches[k % used];
    work(k);
  }
  recording_ = parent;
  append_branches(*parent, std::move(branches));
}

std::function<void()> CudaDevice::record(std::function<void()> work) {
  // Graphs take memory, so they are left for a call that may allocate.
  if (enqueuing_)
    return [this, work = std::move(work), recorded = std::function<void()>()]() mutable {
      if (!recorded && !enqueuing_) recorded = record(work);
      recorded ? recorded() : work();
    };
  Steps steps;
  Steps* const outer = std::exchange(recording_, &steps);
  try {
    work();
  } catch (...) {
    recording_ = outer;
    throw;
  }
  recording_ = outer;
  begin_in_turn(steps);
  return [this, whole = with_graphs(std::move(steps), ordinal_)] { replay(whole); };
}

void CudaDevice::replay(const Steps& steps) {
  for (const Step& step : steps) {
    if (const auto* fork = std::get_if<Fork>(&step.what))
      concurrently(length(fork->branches), [&](Index k) { replay(fork->branches[k]); });
    else if (recording_ != nullptr)
      recording_->push_back(step);
    else if (const auto* launch = std::get_if<Launch>(&step.what))
      launch->run(stream());
    else if (const auto* chain = std::get_if<Chain>(&step.what))
      capturing_ ? replay(chain->steps) : chain->launch(stream());  // CUDA cannot capture a graph's launch.
    else
      std::get<Call>(step.what)(stream());
  }
}

void CudaDevice::begin_range(const char* name) { nvtxRangePushA(name); }
void CudaDevice::end_range() noexcept { nvtxRangePop(); }

void* CudaDevice::try_allocate(Count bytes) {
  require_blocking("allocate");
  const GpuScope scope(ordinal_);
  return memory_.allocate(bytes);
}

// Calls work(a stream after which the solver's memory is not in use), also between calls into the library.
template <class Work>
void CudaDevice::with_idle_lane(Work work) noexcept {
  const GpuScope scope(ordinal_);
  if (depth_ > 0) wait_for_lanes();
  const bool between_calls = !lanes_;
  cudaStream_t lane = cudaStreamPerThread;
  try {
    lane = stream();
  } catch (const std::exception&) {
    // With no lanes to be had, there is no work on them either.
  }
  work(lane);
  if (between_calls) lanes_.reset();
}

void CudaDevice::deallocate(void* block) noexcept {
  with_idle_lane([&](cudaStream_t lane) { account(memory_.free(block, lane)); });
}

Count CudaDevice::hardware_available() const {
  const GpuScope scope(ordinal_);
  return memory_.available(held());
}

void launch_kernel(Queue queue, const Shape& shape, const void* kernel, std::span<const Argument> arguments) {
  queue.device->launch(shape, kernel, arguments);
}

void enqueue(Queue queue, std::function<void(cudaStream_t)> call) { queue.device->enqueue(std::move(call)); }

// A multiprocessor of a card for computing does 128 or 256 double-precision flops in a cycle, and one of a
// graphics card 4. Every card does about 256 in single precision.
double flop_rate(const Device& gpu, bool single) {
  constexpr double single_flops = 256, cycles = 1.7e9, efficiency = 0.6;
  const auto& card = static_cast<const CudaDevice&>(gpu);
  int ratio = 0;
  check(cudaDeviceGetAttribute(&ratio, cudaDevAttrSingleToDoublePrecisionPerfRatio, card.ordinal()),
        "to find the GPU's speed");
  return efficiency * cycles * card.multiprocessors() * single_flops / (single || ratio <= 2 ? 1 : ratio);
}

std::function<void()> selector_of(const Device& gpu) {
  return [ordinal = static_cast<const CudaDevice&>(gpu).ordinal()] {
    if (!thread_has_gpu() && has_context(ordinal) == true) cudaSetDevice(ordinal);
  };
}

std::unique_ptr<Device> make_device(Index place) { return std::make_unique<CudaDevice>(place); }

}  // namespace arborlu::detail::cuda
