// What a build without CUDA does in place of any work on a GPU.
#pragma once

namespace arborlu::detail::cuda {

// Throws a device failure that says why.
[[noreturn]] void refuse();

}  // namespace arborlu::detail::cuda
