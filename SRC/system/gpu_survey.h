// The first part of the analysis of a matrix in a GPU's memory, on that GPU.
#pragma once

#include "CplusplusFactor/cuda/survey.h"
#include "system/settings.h"

namespace arborlu::detail {

// There is no result if the matrix is elsewhere, is small, is faulty, or is not in canonical order.
template <class T>
std::optional<SurveyedMatrix> survey_on_gpu(const arborlu_matrix& a, const Options& options);

}  // namespace arborlu::detail
