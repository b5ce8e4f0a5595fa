// The survey in a build without CUDA, which makes no such device.
#include "CplusplusFactor/cuda/survey.h"

#include "base/scalar.h"

namespace arborlu::detail::cuda {

template <class T>
std::optional<SurveyedMatrix> survey_matrix(Device& /*device*/, const arborlu_matrix& /*a*/,
                                            bool /*always_matched*/) {
  return std::nullopt;
}

ARBORLU_INSTANTIATE(survey_matrix);

}  // namespace arborlu::detail::cuda
