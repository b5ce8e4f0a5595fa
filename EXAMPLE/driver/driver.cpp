// From the command line to an exit status, and the order in which results are written.
#include "driver.h"

#include <csignal>
#include <cstdio>

#include "arborlu.hpp"
#include "job.h"
#include "outputs.h"
#include "streams.h"

namespace arborlu::driver {
namespace {

int exit_status(arborlu_status status) {
  switch (status) {
    case ARBORLU_SUCCESS: return 0;
    case ARBORLU_INVALID_INPUT: return 2;
    case ARBORLU_SINGULAR:
    case ARBORLU_INACCURATE:
    case ARBORLU_NOT_POSITIVE_DEFINITE: return 3;
    default: return 4;
  }
}

// Runs `work` and says whether it succeeded. Rank 0 prints a failure, and the first is kept in the outcome.
template <class Work>
bool attempt(const Program& program, const World& world, Outcome& outcome, Work work) {
  try {
    work();
    return true;
  } catch (const std::exception& error) {
    const auto [status, message] = describe(error);
    if (world.is_first()) std::fprintf(stderr, "%s: %s\n", program.name, message);
    if (outcome.status == ARBORLU_SUCCESS) {
      outcome.status = status;
      outcome.message = message;
    }
    return false;
  }
}

arborlu_status solve_and_write(const Program& program, const World& world, const Options& options) {
  Job job(program, world, options);
  Outcome& outcome = job.outcome();
  const auto write_report = [&] {
    if (world.is_first() && !options.report.empty())
      check_io(arborlu_write_text(options.report.c_str(), json_report(program, options, outcome).c_str()));
  };
  attempt(program, world, outcome, [&] {
    world.on_first([&] {
      check_writable(options.out);
      check_writable(options.save);
    });
    job.solve();
  });
  // Only status 0 writes a solution, so that comes after all else that can fail. The report is written again
  // if a later step changes the status.
  attempt(program, world, outcome, write_report);
  const arborlu_status reported = outcome.status;
  if (world.is_first() && !options.quiet)
    attempt(program, world, outcome, [&] { print(summary(program, options, outcome)); });
  if (world.from_first(outcome.status) == ARBORLU_SUCCESS && !options.out.empty())
    attempt(program, world, outcome, [&] { job.write_solution(); });
  if (outcome.status != reported) attempt(program, world, outcome, write_report);
  return outcome.status;
}

}  // namespace

int run(const Program& program, int argc, char** argv) {
  // A closed pipe or a limit on file size should fail a write, not end the process in the middle of one.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  const World world(argc, argv);
  Outcome usage;
  attempt(program, world, usage, [&] {
    const Options options = parse_options(program, argc, argv);
    if (!options.answer.empty()) {
      if (world.is_first()) print(options.answer);
      return;
    }
    world.on_first([&] {
      check_nothing_is_lost(options);
      check_writable(options.report);
      remove_drafts_on_signals(options);
    });
    usage.status = solve_and_write(program, world, options);
  });
  return world.from_first(exit_status(usage.status));
}

}  // namespace arborlu::driver
