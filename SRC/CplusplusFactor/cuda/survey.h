// The passes of the analysis over all the entries of a matrix in a GPU's memory. This header needs no CUDA.
#pragma once

#include <optional>

#include "analysis/survey.h"
#include "device/device.h"
#include "sparse/canonical.h"

namespace arborlu::detail {

struct SurveyedMatrix {
  Canonical matrix;
  Exponents exponents;  // Empty unless a matching may need them.
  bool positive_diagonal;
  Survey survey;
};

namespace cuda {

// The matrix is in CSR form, with valid fields and with arrays that the device's kernels can read. There is
// no result if it is faulty or not in canonical order: the host then names the fault, or sorts it.
template <class T>
std::optional<SurveyedMatrix> survey_matrix(Device& device, const arborlu_matrix& a, bool always_matched);

}  // namespace cuda
}  // namespace arborlu::detail
