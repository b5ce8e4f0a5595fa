// The scale factors of A's entries, as a GPU's fronts take them.
#pragma once

#include "CplusplusFactor/device_slots.h"
#include "device/cuda/queue.h"
#include "plan/tasks.h"

namespace arborlu::detail::cuda {

// Sets the exponent of each spot.
void scale_spots(Queue queue, Spot* spots, EntryIndex count, EntryLines lines, const double* row_scale,
                 const double* column_scale);

}  // namespace arborlu::detail::cuda
