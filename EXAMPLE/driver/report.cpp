// The JSON report. Every field but the inertia and the compression is always there, and null where the run
// did not get to it.
#include <cmath>
#include <nlohmann/json.hpp>

#include "names.h"
#include "outcome.h"

namespace arborlu::driver {
namespace {

using Json = nlohmann::ordered_json;

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

constexpr std::array<std::pair<const char*, arborlu_statistic>, 13> counts{
    {{"threads", ARBORLU_STAT_THREADS},
     {"nnz", ARBORLU_STAT_ENTRIES},
     {"fronts", ARBORLU_STAT_FRONTS},
     {"levels", ARBORLU_STAT_LEVELS},
     {"factor_entries", ARBORLU_STAT_FACTOR_ENTRIES},
     {"flops", ARBORLU_STAT_FLOPS},
     {"searches", ARBORLU_STAT_SEARCHES},
     {"delayed_pivots", ARBORLU_STAT_DELAYED_PIVOTS},
     {"null_pivots", ARBORLU_STAT_NULL_PIVOTS},
     {"refinements", ARBORLU_STAT_REFINEMENTS},
     {"gmres_iterations", ARBORLU_STAT_GMRES_ITERATIONS},
     {"predicted_bytes", ARBORLU_STAT_PREDICTED_BYTES},
     {"peak_bytes", ARBORLU_STAT_PEAK_BYTES}}};

Json count(const Outcome& outcome, arborlu_statistic which) {
  constexpr double largest_exact = 0x1p53;
  if (outcome.solver == nullptr) return {};
  const double value = outcome.statistic(which);
  return value < largest_exact ? Json(std::llround(value)) : Json(value);
}

template <class Names>
Json word(const Outcome& outcome, arborlu_statistic which, const Names& names) {
  return outcome.solver != nullptr ? Json(names.at(static_cast<int>(outcome.statistic(which)))) : Json();
}

}  // namespace

std::string json_report(const Program& program, const Options& options, const Outcome& outcome) {
  Json report;
  report["status"] = arborlu_status_name(outcome.status);
  report["message"] = outcome.message;
  report["version"] = arborlu_version();
  report["matrix"] = options.source();
  report["scalar"] = scalar_names.at(program.scalar);
  report["symmetry"] = outcome.n ? Json(symmetry_names.at(outcome.symmetry)) : Json();
  report["device"] = word(outcome, ARBORLU_STAT_DEVICE, device_names);
  report["ordering"] = word(outcome, ARBORLU_STAT_ORDERING, ordering_names);
  report["n"] = or_null(outcome.n);
  report["rows"] = or_null(outcome.rows ? outcome.rows : outcome.n);
  report["rank"] = or_null(outcome.rank);
  report["nrhs"] = or_null(outcome.columns);
  for (const auto& [name, which] : counts) report[name] = count(outcome, which);
  report["backward_error"] = or_null(outcome.backward_error);
  report["forward_error"] = or_null(outcome.forward_error);
  report["log_abs_determinant"] = or_null(outcome.log_abs_determinant);
  report["determinant_phase"] = outcome.log_abs_determinant ? Json(outcome.determinant_phase) : Json();
  report["condition_estimate"] = or_null(outcome.condition_estimate);
  report["mixed"] = outcome.solver != nullptr ? Json(outcome.statistic(ARBORLU_STAT_MIXED) != 0) : Json();
  if (outcome.solver != nullptr && outcome.statistic(ARBORLU_STAT_COMPRESSION_TOLERANCE) > 0)
    report["compression"] = {{"tolerance", outcome.statistic(ARBORLU_STAT_COMPRESSION_TOLERANCE)},
                             {"saved_bytes", count(outcome, ARBORLU_STAT_SAVED_BYTES)},
                             {"mean_rank", outcome.statistic(ARBORLU_STAT_MEAN_RANK)},
                             {"largest_rank", count(outcome, ARBORLU_STAT_LARGEST_RANK)}};
  report["batch"] = options.batch;
  if (outcome.inertia) report["inertia"] = *outcome.inertia;
  report["dry_run"] = options.dry_run;
  report["grid"] = {outcome.grid.rows, outcome.grid.columns, outcome.grid.layers};
  Json& ranks = report["ranks"];
  for (const arborlu_share& share : outcome.shares)
    ranks.push_back({{"flops", share.flops},
                     {"factor_bytes", std::llround(share.factor_bytes)},
                     {"peak_bytes", std::llround(share.peak_bytes)},
                     {"sent_bytes", std::llround(share.sent_bytes)}});
  Json& resident = report["resident_bytes"];
  for (const double bytes : outcome.resident_bytes) resident.push_back(std::llround(bytes));
  Json& seconds = report["seconds"];
  seconds["read"] = or_null(outcome.seconds.read);
  seconds["analysis"] = or_null(outcome.seconds.analysis);
  seconds["factor"] = or_null(outcome.seconds.factor);
  seconds["refactor"] = or_null(outcome.seconds.refactor);
  seconds["solve"] = or_null(outcome.seconds.solve);
  // NaN is written as null, and bytes of a name that are not UTF-8 as U+FFFD.
  return report.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace arborlu::driver
