#include "enums.h"

#include <arborlu_factors.h>

#include <initializer_list>
#include <utility>

namespace arborlu::python {
namespace {

template <class Enum>
void bind(nanobind::module_& module, const char* name,
          std::initializer_list<std::pair<const char*, Enum>> members) {
  nanobind::enum_<Enum> type(module, name);
  for (const auto& [member, value] : members) type.value(member, value);
}

}  // namespace

void bind_enums(nanobind::module_& module) {
  bind<arborlu_status>(module, "Status",
                       {{"success", ARBORLU_SUCCESS},
                        {"invalid_input", ARBORLU_INVALID_INPUT},
                        {"singular", ARBORLU_SINGULAR},
                        {"inaccurate", ARBORLU_INACCURATE},
                        {"not_positive_definite", ARBORLU_NOT_POSITIVE_DEFINITE},
                        {"out_of_memory", ARBORLU_OUT_OF_MEMORY},
                        {"device_failure", ARBORLU_DEVICE_FAILURE},
                        {"io_failure", ARBORLU_IO_FAILURE},
                        {"internal_error", ARBORLU_INTERNAL_ERROR},
                        {"cancelled", ARBORLU_CANCELLED}});
  bind<arborlu_scalar>(module, "Scalar",
                       {{"float32", ARBORLU_FLOAT},
                        {"float64", ARBORLU_DOUBLE},
                        {"complex64", ARBORLU_COMPLEX_FLOAT},
                        {"complex128", ARBORLU_COMPLEX_DOUBLE}});
  bind<arborlu_format>(module, "Format",
                       {{"csr", ARBORLU_CSR}, {"csc", ARBORLU_CSC}, {"coo", ARBORLU_TRIPLETS}});
  bind<arborlu_symmetry>(module, "Symmetry",
                         {{"general", ARBORLU_GENERAL},
                          {"symmetric", ARBORLU_SYMMETRIC},
                          {"hermitian", ARBORLU_HERMITIAN},
                          {"positive_definite", ARBORLU_POSITIVE_DEFINITE}});
  bind<arborlu_operation>(
      module, "Operation",
      {{"N", ARBORLU_NO_TRANSPOSE}, {"T", ARBORLU_TRANSPOSE}, {"H", ARBORLU_CONJUGATE_TRANSPOSE}});
  bind<arborlu_device>(
      module, "Device",
      {{"auto", ARBORLU_DEVICE_AUTO}, {"cpu", ARBORLU_DEVICE_CPU}, {"gpu", ARBORLU_DEVICE_GPU}});
  bind<arborlu_ordering>(module, "Ordering",
                         {{"auto", ARBORLU_ORDERING_AUTO},
                          {"dissection", ARBORLU_ORDERING_DISSECTION},
                          {"metis", ARBORLU_ORDERING_METIS},
                          {"amd", ARBORLU_ORDERING_AMD},
                          {"natural", ARBORLU_ORDERING_NATURAL},
                          {"user", ARBORLU_ORDERING_USER}});
  bind<arborlu_choice>(module, "Choice",
                       {{"auto", ARBORLU_AUTO}, {"never", ARBORLU_NEVER}, {"always", ARBORLU_ALWAYS}});
  bind<arborlu_phase>(module, "Phase",
                      {{"analysis", ARBORLU_PHASE_ANALYSIS},
                       {"search", ARBORLU_PHASE_SEARCH},
                       {"factor", ARBORLU_PHASE_FACTOR},
                       {"solve", ARBORLU_PHASE_SOLVE}});
  bind<arborlu_factor_part>(module, "Part",
                            {{"L", ARBORLU_FACTOR_L},
                             {"D", ARBORLU_FACTOR_D},
                             {"U", ARBORLU_FACTOR_U},
                             {"cholesky", ARBORLU_FACTOR_CHOLESKY}});
  bind<arborlu_contents>(module, "Contents",
                         {{"analysis", ARBORLU_SAVE_ANALYSIS}, {"factors", ARBORLU_SAVE_FACTORS}});
  bind<arborlu_option>(module, "Option",
                       {{"device", ARBORLU_OPTION_DEVICE},
                        {"threads", ARBORLU_OPTION_THREADS},
                        {"ordering", ARBORLU_OPTION_ORDERING},
                        {"matching", ARBORLU_OPTION_MATCHING},
                        {"memory_limit", ARBORLU_OPTION_MEMORY_LIMIT},
                        {"mixed", ARBORLU_OPTION_MIXED},
                        {"repair_limit", ARBORLU_OPTION_REPAIR_LIMIT},
                        {"factorizations", ARBORLU_OPTION_FACTORIZATIONS},
                        {"row_major", ARBORLU_OPTION_ROW_MAJOR},
                        {"compress", ARBORLU_OPTION_COMPRESS}});
  bind<arborlu_real_option>(module, "RealOption",
                            {{"tolerance", ARBORLU_REAL_OPTION_TOLERANCE},
                             {"pivot_threshold", ARBORLU_REAL_OPTION_PIVOT_THRESHOLD},
                             {"compression_tolerance", ARBORLU_REAL_OPTION_COMPRESSION_TOLERANCE}});
  bind<arborlu_statistic>(module, "Statistic",
                          {{"device", ARBORLU_STAT_DEVICE},
                           {"ordering", ARBORLU_STAT_ORDERING},
                           {"matched", ARBORLU_STAT_MATCHED},
                           {"threads", ARBORLU_STAT_THREADS},
                           {"order", ARBORLU_STAT_ORDER},
                           {"entries", ARBORLU_STAT_ENTRIES},
                           {"singletons", ARBORLU_STAT_SINGLETONS},
                           {"fronts", ARBORLU_STAT_FRONTS},
                           {"levels", ARBORLU_STAT_LEVELS},
                           {"largest_front", ARBORLU_STAT_LARGEST_FRONT},
                           {"factor_entries", ARBORLU_STAT_FACTOR_ENTRIES},
                           {"factor_bytes", ARBORLU_STAT_FACTOR_BYTES},
                           {"flops", ARBORLU_STAT_FLOPS},
                           {"predicted_bytes", ARBORLU_STAT_PREDICTED_BYTES},
                           {"peak_bytes", ARBORLU_STAT_PEAK_BYTES},
                           {"searches", ARBORLU_STAT_SEARCHES},
                           {"delayed_pivots", ARBORLU_STAT_DELAYED_PIVOTS},
                           {"null_pivots", ARBORLU_STAT_NULL_PIVOTS},
                           {"backward_error", ARBORLU_STAT_BACKWARD_ERROR},
                           {"normwise_error", ARBORLU_STAT_NORMWISE_ERROR},
                           {"refinements", ARBORLU_STAT_REFINEMENTS},
                           {"gmres_iterations", ARBORLU_STAT_GMRES_ITERATIONS},
                           {"seconds_scaling", ARBORLU_STAT_SECONDS_SCALING},
                           {"seconds_ordering", ARBORLU_STAT_SECONDS_ORDERING},
                           {"seconds_planning", ARBORLU_STAT_SECONDS_PLANNING},
                           {"seconds_analysis", ARBORLU_STAT_SECONDS_ANALYSIS},
                           {"seconds_factor", ARBORLU_STAT_SECONDS_FACTOR},
                           {"seconds_search", ARBORLU_STAT_SECONDS_SEARCH},
                           {"seconds_solve", ARBORLU_STAT_SECONDS_SOLVE},
                           {"seconds_refinement", ARBORLU_STAT_SECONDS_REFINEMENT},
                           {"spilled_bytes", ARBORLU_STAT_SPILLED_BYTES},
                           {"mixed", ARBORLU_STAT_MIXED},
                           {"members", ARBORLU_STAT_MEMBERS},
                           {"lone_members", ARBORLU_STAT_LONE_MEMBERS},
                           {"blocks", ARBORLU_STAT_BLOCKS},
                           {"compression_tolerance", ARBORLU_STAT_COMPRESSION_TOLERANCE},
                           {"mean_rank", ARBORLU_STAT_MEAN_RANK},
                           {"largest_rank", ARBORLU_STAT_LARGEST_RANK},
                           {"saved_bytes", ARBORLU_STAT_SAVED_BYTES}});
}

}  // namespace arborlu::python
