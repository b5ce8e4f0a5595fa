// The CPU's solve kernels.
#pragma once

#include "CplusplusFactor/backend.h"

namespace arborlu::detail::cpu {

template <class T>
std::unique_ptr<Sweeper<T>> make_sweeper(const Plan& plan);

}  // namespace arborlu::detail::cpu
