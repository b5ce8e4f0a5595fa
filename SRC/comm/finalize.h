// Work for the start of MPI_Finalize.
#pragma once

#include <functional>

namespace arborlu::detail::transport {

// Only the first call has an effect. It keeps the library loaded from then on.
void before_finalize(const std::function<void()>& work);

}  // namespace arborlu::detail::transport
