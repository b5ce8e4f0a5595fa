// The way to a GPU in a build without CUDA.
#include "device/no_cuda/absent.h"

#include "base/error.h"
#include "device/gpu.h"
#include "device/transpose.h"

namespace arborlu::detail::cuda {

void refuse() { fail(ARBORLU_DEVICE_FAILURE, "no usable GPU: ArborLU was built without CUDA"); }

bool is_started() { return false; }
bool is_on_another_gpu(const void* /*pointer*/) { return false; }
std::unique_ptr<Device> make_device(Index /*place*/) { refuse(); }
double flop_rate(const Device& /*gpu*/, bool /*single*/) { refuse(); }
std::function<void()> selector_of(const Device& /*gpu*/) { refuse(); }
void check_device_pointer(const void* /*pointer*/, const char* /*name*/) { refuse(); }
void transpose(Device& /*device*/, const Transposition& /*arrays*/) { refuse(); }
void transfer(void* /*to*/, Count /*to_pitch*/, const void* /*from*/, Count /*from_pitch*/, Count /*bytes*/,
              Count /*rows*/, void* /*stream*/) {
  refuse();
}

}  // namespace arborlu::detail::cuda
