// The GPU back end. This header needs no CUDA, and the CPU-only build has its own definitions, which refuse.
#pragma once

#include "CplusplusFactor/backend.h"

namespace arborlu::detail::cuda {

// Whether this process has already paid for starting CUDA. Does not start it.
bool is_started();

// Loads cuBLAS and cuSOLVER ahead of their first use, which takes a few tenths of a second. Starts no GPU.
void load_libraries();

// On the calling thread's current GPU, or given a rank's place on its node, on that GPU modulo their number.
// Throws a device failure that says why, if that cannot be used.
std::unique_ptr<Device> make_device(Index place = none);

// The device is one of make_device's. See shrunk() for the tile.
template <class T>
std::unique_ptr<Backend<T>> make_backend(Device& device, Index tile);

// Lets the large single-precision products of such a back end round their operands to 11 bits. Call it first.
template <class T>
void allow_tf32(Backend<T>& backend);

// Throws unless a GPU can reach this address.
void check_device_pointer(const void* pointer, const char* name);

// Than the current one, whose kernels could then not read it.
bool is_on_another_gpu(const void* pointer);

// Device::copy_rows for a solver that has no GPU of its own. Follows the stream, and is complete on return.
void transfer(void* to, Count to_pitch, const void* from, Count from_pitch, Count bytes, Count rows,
              void* stream);

}  // namespace arborlu::detail::cuda
