// The way to a GPU. This header needs no CUDA, and the CPU-only build has its own definitions, which refuse.
#pragma once

#include "device/device.h"

namespace arborlu::detail::cuda {

// Whether this process has already paid for starting CUDA. Does not start it.
bool is_started();

// Takes the calling thread's current GPU. If the application has neither selected nor used a GPU on this
// thread, a rank's place on its node chooses one, modulo their number. Throws a device failure that says why,
// if the GPU cannot be used.
std::unique_ptr<Device> make_device(Index place = none);

// The flops per second that large fronts reach on a device that make_device gave.
double flop_rate(const Device& gpu, bool single);

// A function that makes this device's GPU current on a thread that has none. It may outlive the device.
std::function<void()> selector_of(const Device& gpu);

// Throws unless a GPU can reach this address.
void check_device_pointer(const void* pointer, const char* name);

// Whether the array lies on a GPU other than the current one.
bool is_on_another_gpu(const void* pointer);

// Device::copy_rows for a solver that has no GPU of its own. Follows the stream, and is complete on return.
void transfer(void* to, Count to_pitch, const void* from, Count from_pitch, Count bytes, Count rows,
              void* stream);

}  // namespace arborlu::detail::cuda
