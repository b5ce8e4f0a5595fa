#include "options.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cmath>

#include "arborlu.hpp"
#include "names.h"

namespace arborlu::driver {
namespace {

constexpr int most_threads = 4096;
constexpr int largest_count = 1000000;  // Of repeats, repairs, right-hand sides and ranks.

using Words = std::vector<std::string>;

// An option that takes one of `words`, and passes its position to `set`.
CLI::Option* add_words(CLI::App& app, const char* name, const Words& words,
                       const std::function<void(int)>& set, const char* help) {
  const auto choose = [words, set](const std::string& word) {
    set(static_cast<int>(std::find(words.begin(), words.end(), word) - words.begin()));
  };
  return app.add_option_function<std::string>(name, choose, help)
      ->check(CLI::IsMember(words))
      ->option_text(fmt::to_string(fmt::join(words, "|")));
}

template <class Enum, class Names>
void add_enum(CLI::App& app, const char* name, const Names& names, Enum& target, const char* help) {
  add_words(
      app, name, {names.begin(), names.end()}, [&target](int k) { target = static_cast<Enum>(k); }, help);
}

CLI::Option* add_count(CLI::App& app, const char* name, int& target, int least, int most, const char* help) {
  return app.add_option(name, target, help)->check(CLI::Range(least, most).description(""))->option_text("N");
}

// An empty name is refused, because it usually comes from an unset variable in a script.
CLI::Option* add_file(CLI::App& app, const char* name, std::string& target, const char* help) {
  const auto named = [](const std::string& path) {
    return std::string(path.empty() ? "the name is empty" : "");
  };
  return app.add_option(name, target, help)->check(named)->option_text("FILE");
}

void add_files(CLI::App& app, Options& o) {
  CLI::Option* matrix =
      add_file(app, "matrix", o.matrix,
               "Matrix Market, Harwell-Boeing, PETSc, triplets or .bin; also in .gz, .bz2, .xz, .tar, .zip");
  app.add_option("--generate", o.model,
                 "A model problem: cd2d, cd3d, spd3d, helm3d, stokes3d, tet, circuit or kkt")
      ->option_text("FAMILY-SIZE")
      ->excludes(matrix);
  add_enum(app, "--format", format_names, o.format, "The matrix file's format, where its name does not tell");
  CLI::Option* rhs = add_file(app, "--rhs", o.rhs,
                              "Matrix Market, PETSc or a column of numbers (default: A times a known X)");
  add_count(app, "--nrhs", o.columns, 1, largest_count, "Columns of that known X")->excludes(rhs);
  CLI::Option* out = add_file(app, "--out", o.out, "The solution, Matrix Market; written only on success");
  add_file(app, "--report", o.report, "Status, sizes and times as JSON");
  app.add_flag("--dry-run", o.dry_run, "Only predict each rank's share on the grid of -r, -c and -d")
      ->excludes(out);
  CLI::Option* save =
      add_file(app, "--save", o.save, "The solver with its factors, or with --dry-run its analysis");
  CLI::Option* load =
      add_file(app, "--load", o.load, "A saved solver. A matrix beside it gives new values on its pattern");
  app.add_flag("--least-squares", o.least_squares,
               "A may be rectangular: the X of least norm that minimises |B - A X|")
      ->excludes(save, load, "--dry-run");
  app.add_flag("--quiet", o.quiet, "Print only errors");
}

void add_solver_options(CLI::App& app, Options& o) {
  add_enum(app, "--device", device_names, o.device,
           "auto takes a GPU that works, unless the CPU would be quicker");
  add_count(app, "--threads", o.threads, 0, most_threads,
            "Default: OMP_NUM_THREADS, or the cores that this process may use");
  Words symmetries{"auto"};
  symmetries.insert(symmetries.end(), symmetry_names.begin(), symmetry_names.end());
  add_words(
      app, "--symmetry", symmetries,
      [&o](int k) {
        o.symmetry = k == 0 ? std::nullopt : std::optional(static_cast<arborlu_symmetry>(k - 1));
      },
      "auto believes the header, and tries Cholesky before LDL^T");
  add_enum(app, "--ordering", ordering_names, o.ordering, "The fill-reducing ordering");
  add_enum(app, "--matching", choice_names, o.matching, "Permute large entries to the diagonal");
  const std::map<std::string, double> units{{"b", 1},        {"kb", 1e3},     {"mb", 1e6},
                                            {"gb", 1e9},     {"tb", 1e12},    {"kib", 0x1p10},
                                            {"mib", 0x1p20}, {"gib", 0x1p30}, {"tib", 0x1p40}};
  const auto set_limit = [&o](const double& bytes) {
    if (!(bytes >= 0 && bytes < 0x1p63))
      throw CLI::ValidationError("--memory-limit", "the size is out of range");
    o.memory_limit = static_cast<std::int64_t>(std::ceil(bytes));
  };
  app.add_option_function<double>("--memory-limit", set_limit,
                                  "On the device that factors, such as 1.5GB or 512MiB")
      ->transform(CLI::AsNumberWithUnit(units))
      ->option_text("BYTES");
  // The solver refuses these two where they are out of range.
  app.add_option("--tolerance", o.tolerance,
                 "The largest backward error of a success (default: 1e-12, or 1e-4 in float)")
      ->option_text("X");
  app.add_option("--pivot-threshold", o.pivot_threshold,
                 "The least share of its column that a searched pivot has, up to 0.5")
      ->option_text("X");
  add_count(app, "--repair-limit", o.repair_limit, -1, largest_count,
            "The most repairs of the factors (default: -1, no limit)");
  add_count(app, "--factorizations", o.factorizations, 0, largest_count,
            "How many the ordering should expect, which decides its effort (default: 10)");
  add_count(app, "--repeat", o.repeat, 0, largest_count, "More factorizations and solves, for median times");
  app.add_flag("--mixed", o.mixed, "Single-precision factors, for as long as they give checked answers");
  CLI::Option* const compress =
      app.add_flag("--compress{0}")
          ->description("Low-rank factors; --compress=TOL sets their first tolerance (default: 1e-4)")
          ->check(CLI::Number.description(""))
          ->each([&o](const std::string& tolerance) {
            o.compress = ARBORLU_ALWAYS;
            o.compression_tolerance = std::strtod(tolerance.c_str(), nullptr);
          });
  app.add_flag_callback(
         "--no-compress", [&o] { o.compress = ARBORLU_NEVER; },
         "Exact factors, even where they do not fit the device")
      ->excludes(compress);
  app.add_flag("--determinant", o.determinant, "Also find the determinant");
  app.add_flag("--condition", o.condition, "Also estimate the 1-norm condition number");
}

void add_superlu_flags(CLI::App& app, bool is_3d, Options& o) {
  const auto add = [&](const char* name, int least, int most, const std::function<void(int)>& set,
                       const char* help) {
    const auto unless_default = [=](const int& value) {
      if (value != -1 && value < least)
        throw CLI::ValidationError(name, "must be at least " + std::to_string(least));
      if (value != -1) set(value);
    };
    app.add_option_function<int>(name, unless_default, help)
        ->check(CLI::Range(-1, most).description(""))
        ->type_name("N")
        ->group("SuperLU_DIST's flags (-1 keeps the default)");
  };
  static constexpr std::array orderings{ARBORLU_ORDERING_NATURAL, ARBORLU_ORDERING_AMD,
                                        ARBORLU_ORDERING_AMD,     ARBORLU_ORDERING_AMD,
                                        ARBORLU_ORDERING_METIS,   ARBORLU_ORDERING_DISSECTION,
                                        ARBORLU_ORDERING_METIS,   ARBORLU_ORDERING_DISSECTION};
  const auto ignore = [](int /*value*/) {};
  add(
      "-r", 1, largest_count, [&o](int k) { o.grid_rows = k; }, "Rows of the process grid");
  add(
      "-c", 1, largest_count, [&o](int k) { o.grid_columns = k; }, "Columns of the process grid");
  add(
      "-d", 1, largest_count, [&o](int k) { o.grid_layers = k; }, "Layers of the process grid");
  add(
      "-p", 0, 2, [&o](int k) { o.matching = k == 0 ? ARBORLU_NEVER : ARBORLU_AUTO; },
      "0: no matching; 1, 2: where it helps");
  add(
      "-q", 0, orderings.size() - 1, [&o](int k) { o.ordering = orderings.at(k); },
      "0: natural; 1 to 3: amd; 4, 6: metis; 5, 7: dissection");
  add("-i", 0, 2, ignore, "No effect: a solution is refined when it needs it");
  add("-e", 0, 1, ignore, "No effect: the matrix is always scaled");
  add("-l", 0, largest_count, ignore, "No effect: the solver sets the look-ahead");
  if (is_3d)
    add(
        "-s", 1, largest_count, [&o](int k) { o.columns = k; }, "As --nrhs");
  else
    add("-s", 0, 1, ignore, "No effect: the analysis is always threaded");
  if (is_3d)
    add(
        "-b", 0, largest_count, [&o](int k) { o.batch = k; }, "Solve this many copies as one batch");
  else
    add("-b", 0, 0, ignore, "Only 0: the 3d drivers solve batches");
}

}  // namespace

Options parse_options(const Program& program, int argc, char** argv) {
  Options options;
  CLI::App app(std::string("Solves a sparse system A X = B in ") + scalar_names.at(program.scalar) +
                   " and checks the answer.",
               program.name);
  app.footer(
      "Exit status: 0 solved and checked; 2 bad usage or input; 3 singular or inaccurate;\n"
      "4 out of memory, or a device or write failure.");
  app.option_defaults()->take_last();
  app.set_version_flag("--version", std::string("ArborLU ") + arborlu_version() + "\n");
  add_files(app, options);
  add_solver_options(app, options);
  add_superlu_flags(app, program.is_3d, options);
  try {
    app.parse(argc, argv);
    if (options.source().empty()) throw CLI::RequiredError("a matrix file or --generate FAMILY-SIZE");
    if (options.batch > 0 && (options.condition || options.dry_run))
      throw CLI::ValidationError("-b", "a batch has no --condition or --dry-run");
    if (options.batch > 0 && (options.least_squares || !options.save.empty() || !options.load.empty()))
      throw CLI::ValidationError("-b", "a batch has no --save, --load or --least-squares");
    if (options.least_squares && (options.condition || options.determinant ||
                                  options.symmetry.value_or(ARBORLU_GENERAL) != ARBORLU_GENERAL))
      throw CLI::ValidationError("--least-squares", "it has no --condition, --determinant or --symmetry");
  } catch (const CLI::CallForHelp&) {
    options.answer = app.help();
  } catch (const CLI::CallForVersion& version) {
    options.answer = version.what();
  } catch (const CLI::ParseError& error) {
    throw Exception(ARBORLU_INVALID_INPUT, std::string(error.what()) + " (see --help)");
  }
  // A result on standard output must not be mixed with the summary.
  options.quiet |=
      options.out == "/dev/stdout" || options.report == "/dev/stdout" || options.save == "/dev/stdout";
  return options;
}

}  // namespace arborlu::driver
