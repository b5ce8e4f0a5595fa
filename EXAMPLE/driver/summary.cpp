// The printed summary. Scripts written for SuperLU_DIST read the number after each of its labels.
#include <fmt/core.h>

#include <algorithm>

#include "names.h"
#include "outcome.h"

namespace arborlu::driver {
namespace {

std::string time_line(const char* label, double seconds, const std::string& note = "") {
  return fmt::format("  {:<16}{:10.3f} s{}{}\n", label, seconds, note.empty() ? "" : "   ", note);
}

std::string size_in_words(double bytes) {
  return bytes < 1e9 ? fmt::format("{:.1f} MB", bytes / 1e6) : fmt::format("{:.2f} GB", bytes / 1e9);
}

std::string counted(double count, const char* noun) {
  return fmt::format("{:.0f} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string analysis_lines(const Outcome& o) {
  const double scaling = o.statistic(ARBORLU_STAT_SECONDS_SCALING),
               ordering = o.statistic(ARBORLU_STAT_SECONDS_ORDERING),
               planning = o.statistic(ARBORLU_STAT_SECONDS_PLANNING);
  const bool matched = o.statistic(ARBORLU_STAT_MATCHED) != 0;  // The matching then gave the scaling too.
  return time_line("EQUIL time", matched ? 0 : scaling) +
         time_line("ROWPERM time", matched ? scaling : 0, matched ? "maximum-product matching" : "") +
         time_line("COLPERM time", ordering,
                   ordering_names.at(static_cast<int>(o.statistic(ARBORLU_STAT_ORDERING)))) +
         time_line("SYMBFACT time", std::max(*o.seconds.analysis - scaling - ordering - planning, 0.0),
                   counted(o.statistic(ARBORLU_STAT_FRONTS), "front") + " on " +
                       counted(o.statistic(ARBORLU_STAT_LEVELS), "level")) +
         time_line("DISTRIBUTE time", planning);
}

std::string factor_lines(const Outcome& o) {
  if (!o.seconds.factor) return "";
  const double flops = o.statistic(ARBORLU_STAT_FLOPS);
  std::string text =
      time_line("FACTOR time", *o.seconds.factor,
                fmt::format("{:.0f} entries, {:.0f} delayed and {:.0f} null pivots, peak {}",
                            o.statistic(ARBORLU_STAT_FACTOR_ENTRIES),
                            o.statistic(ARBORLU_STAT_DELAYED_PIVOTS), o.statistic(ARBORLU_STAT_NULL_PIVOTS),
                            size_in_words(o.statistic(ARBORLU_STAT_PEAK_BYTES))));
  if (o.seconds.refactor) text += time_line("Refactorization", *o.seconds.refactor, "median");
  return text + fmt::format("  {:<16}{:10.3e}     {:.1f} GFLOP/s\n", "Factor flops", flops,
                            flops / 1e9 / o.seconds.refactor.value_or(*o.seconds.factor));
}

std::string solve_lines(const Outcome& o) {
  if (!o.seconds.solve) return "";
  return time_line("SOLVE time", *o.seconds.solve, counted(*o.columns, "column")) +
         time_line(
             "REFINEMENT time", o.statistic(ARBORLU_STAT_SECONDS_REFINEMENT),
             fmt::format("within SOLVE; steps: {:.0f}, GMRES iterations: {:.0f}",
                         o.statistic(ARBORLU_STAT_REFINEMENTS), o.statistic(ARBORLU_STAT_GMRES_ITERATIONS)));
}

std::string share_line(const std::string& label, const arborlu_share& share) {
  return fmt::format("  {:>6}{:12.3e}{:>12}{:>12}{:>12}\n", label, share.flops,
                     size_in_words(share.factor_bytes), size_in_words(share.peak_bytes),
                     size_in_words(share.sent_bytes));
}

std::string grid_lines(const Outcome& o, bool predicted) {
  if (o.shares.size() < (predicted ? 1 : 2)) return "";
  std::string text = fmt::format("{} {} x {} x {} ranks:\n  {:>6}{:>12}{:>12}{:>12}{:>12}\n",
                                 predicted ? "Predicted for" : "On", o.grid.rows, o.grid.columns,
                                 o.grid.layers, "rank", "flops", "factors", "peak", "sent");
  arborlu_share mean{}, most{};
  for (std::size_t rank = 0; rank < o.shares.size(); ++rank) {
    const arborlu_share& share = o.shares[rank];
    if (predicted) text += share_line(std::to_string(rank), share);
    for (const auto field : {&arborlu_share::flops, &arborlu_share::factor_bytes, &arborlu_share::peak_bytes,
                             &arborlu_share::sent_bytes}) {
      mean.*field += share.*field / static_cast<double>(o.shares.size());
      most.*field = std::max(most.*field, share.*field);
    }
  }
  return text + share_line("mean", mean) + share_line("most", most);
}

std::string resident_line(const Outcome& o) {
  const std::vector<double>& bytes = o.resident_bytes;
  if (bytes.size() < 2) return "";
  return fmt::format("Peak resident memory: {} on rank 0, and at most {} on another\n",
                     size_in_words(bytes[0]),
                     size_in_words(*std::max_element(bytes.begin() + 1, bytes.end())));
}

std::string result_lines(const Outcome& o) {
  if (o.status != ARBORLU_SUCCESS || !o.seconds.solve) return "";
  std::string text;
  if (o.rank) text += fmt::format("Least squares on {} x {}: rank {}\n", *o.rows, *o.n, *o.rank);
  if (const auto& counts = o.inertia)
    text +=
        fmt::format("Inertia: {} positive, {} negative, {} zero\n", (*counts)[0], (*counts)[1], (*counts)[2]);
  if (const auto& [re, im] = o.determinant_phase; o.log_abs_determinant)
    text += re == 0 && im == 0 ? "Determinant: 0\n"
            : im == 0
                ? fmt::format("Determinant: {}exp({:.15g})\n", re < 0 ? "-" : "", *o.log_abs_determinant)
                : fmt::format("Determinant: ({:.6f}{:+.6f}i) exp({:.15g})\n", re, im, *o.log_abs_determinant);
  if (o.condition_estimate) text += fmt::format("Condition estimate: {:.2e}\n", *o.condition_estimate);
  if (const double tolerance = o.statistic(ARBORLU_STAT_COMPRESSION_TOLERANCE); tolerance > 0)
    text += fmt::format(
        "The factors are compressed to {:.0e}, which saves {}{}: mean rank {:.1f}, largest {:.0f}\n",
        tolerance, size_in_words(o.statistic(ARBORLU_STAT_SAVED_BYTES)),
        o.shares.size() > 1 ? " on rank 0" : "", o.statistic(ARBORLU_STAT_MEAN_RANK),
        o.statistic(ARBORLU_STAT_LARGEST_RANK));
  else if (o.statistic(ARBORLU_STAT_MIXED) != 0)
    text += "The factors are in single precision\n";
  if (const double members = o.statistic(ARBORLU_STAT_MEMBERS); members > 0)
    text += fmt::format("A batch of {:.0f}: entries, flops and times are those of all\n", members);
  if (o.forward_error) text += fmt::format("||X - Xtrue|| / ||X|| = {:e}\n", *o.forward_error);
  return text + fmt::format("Solved and checked: backward error {:.1e}\n", *o.backward_error);
}

}  // namespace

std::string summary(const Program& program, const Options& options, const Outcome& outcome) {
  if (outcome.solver == nullptr) return "";
  return fmt::format(
             "{}: n = {}, {:.0f} entries, {}, {}\nArborLU {} on the {}, with {}\n", options.source(),
             *outcome.n, outcome.statistic(ARBORLU_STAT_ENTRIES), symmetry_names.at(outcome.symmetry),
             scalar_names.at(program.scalar), arborlu_version(),
             outcome.statistic(ARBORLU_STAT_DEVICE) == static_cast<int>(ARBORLU_DEVICE_GPU) ? "GPU" : "CPU",
             counted(outcome.statistic(ARBORLU_STAT_THREADS), "thread")) +
         time_line("READ time", *outcome.seconds.read) + analysis_lines(outcome) + factor_lines(outcome) +
         solve_lines(outcome) + grid_lines(outcome, options.dry_run) + resident_line(outcome) +
         result_lines(outcome);
}

}  // namespace arborlu::driver
