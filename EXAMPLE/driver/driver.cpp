// From the command line to an exit status, and the order in which results are written.
#include "driver.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <filesystem>

#include "arborlu.hpp"
#include "job.h"

namespace arborlu::driver {
namespace {

namespace fs = std::filesystem;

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
  const auto failed = [&](arborlu_status status, const char* message) {
    if (world.is_first()) std::fprintf(stderr, "%s: %s\n", program.name, message);
    if (outcome.status == ARBORLU_SUCCESS) {
      outcome.status = status;
      outcome.message = message;
    }
    return false;
  };
  try {
    work();
    return true;
  } catch (const Exception& error) {
    return failed(error.status(), error.what());
  } catch (const std::bad_alloc&) {
    return failed(ARBORLU_OUT_OF_MEMORY, "out of memory");
  } catch (const std::exception& error) {
    return failed(ARBORLU_INTERNAL_ERROR, error.what());
  }
}

bool would_replace(const std::string& output, const std::string& other) {
  std::error_code error;
  if (output.empty() || other.empty() || fs::is_other(output, error)) return false;
  if (fs::exists(output, error)) return fs::equivalent(output, other, error);
  return fs::absolute(output).lexically_normal() == fs::absolute(other).lexically_normal();
}

void check_nothing_is_lost(const Options& o) {
  for (const std::string& output : {o.out, o.report})
    if (would_replace(output, o.matrix) || would_replace(output, o.rhs))
      throw Exception(ARBORLU_INVALID_INPUT, output + " is an input, and would be overwritten");
  if (would_replace(o.out, o.report))
    throw Exception(ARBORLU_INVALID_INPUT, "--out and --report are the same file");
}

// A mistyped folder should not cost a factorization.
void check_writable(const std::string& path) {
  if (path.empty()) return;
  std::error_code error;
  const fs::path place = fs::exists(path, error) ? fs::path(path) : fs::absolute(path).parent_path();
  const int cause = fs::is_directory(path, error) ? EISDIR : access(place.c_str(), W_OK) == 0 ? 0 : errno;
  if (cause != 0)
    throw Exception(ARBORLU_IO_FAILURE,
                    fmt::format("{}: cannot write: {}", path, std::generic_category().message(cause)));
}

arborlu_status solve_and_tell(const Program& program, const World& world, const Options& options) {
  Job job(program, world, options);
  Outcome& outcome = job.outcome();
  const auto write_report = [&] {
    if (!options.report.empty())
      check_io(arborlu_write_text(options.report.c_str(), json_report(program, options, outcome).c_str()));
  };
  attempt(program, world, outcome, [&] {
    world.on_first([&] { check_writable(options.out); });
    job.solve();
  });
  if (!world.is_first()) return outcome.status;
  // Only status 0 writes a solution, so it comes after all else that can fail.
  attempt(program, world, outcome, write_report);
  if (outcome.status == ARBORLU_SUCCESS && !options.out.empty() &&
      !attempt(program, world, outcome, [&] { job.write_solution(); }))
    attempt(program, world, outcome, write_report);
  if (!options.quiet) std::fputs(summary(program, options, outcome).c_str(), stdout);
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
      if (world.is_first()) std::fputs(options.answer.c_str(), stdout);
      return;
    }
    world.on_first([&] {
      check_nothing_is_lost(options);
      check_writable(options.report);
    });
    usage.status = solve_and_tell(program, world, options);
  });
  return world.from_first(exit_status(usage.status));
}

}  // namespace arborlu::driver
