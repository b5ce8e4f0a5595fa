#include "CplusplusFactor/cuda/verdicts.h"

#include "device/no_cuda/absent.h"

namespace arborlu::detail::cuda {

template <class T>
void judge_cells(Device& /*device*/, Index /*cells*/, const JudgeCells<T>& /*judge*/) {
  refuse();
}

ARBORLU_INSTANTIATE(judge_cells);

}  // namespace arborlu::detail::cuda
