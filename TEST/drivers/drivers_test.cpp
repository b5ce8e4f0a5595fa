// The drivers as a script sees them: exit statuses, messages, the report and the solution file.
#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>

#include "drivers/drivers.h"

namespace arborlu::test {
namespace {

TEST_F(Drivers, WriteTheSolution) {
  files.write("two.mtx", dense("2 2\n4\n6\n-2\n1\n"));
  ASSERT_EQ(run("pddrive a.mtx --rhs two.mtx --out x.mtx --quiet"), 0) << errors;
  EXPECT_EQ(out + errors, "");
  std::istringstream x(files.read("x.mtx").substr(dense("").size()));
  for (const double expected : {2.0, 2.0, 1.0, 2.0, 0.5, -1.0}) {
    double value = 0;
    ASSERT_TRUE(x >> value);
    EXPECT_NEAR(value, expected, 1e-14);
  }
}

TEST_F(Drivers, ReportTheDeterminantAndTheCondition) {
  const Json report = report_of("pddrive a.mtx --determinant --condition");
  EXPECT_NEAR(report["log_abs_determinant"], std::log(8.0), 1e-14);
  EXPECT_EQ(report["determinant_phase"], Json({-1.0, 0.0}));
  EXPECT_NEAR(report["condition_estimate"], 2.5, 1e-14);
  EXPECT_EQ(report_of("pddrive --generate cd2d-9 --mixed")["mixed"], true);
}

TEST_F(Drivers, CompressWithOrWithoutATolerance) {
  EXPECT_EQ(report_of("pddrive --compress a.mtx")["compression"]["tolerance"], 1e-4);
  const Json report = report_of("pzdrive --generate helm3d-16 --compress=1e-3");
  EXPECT_EQ(report["compression"]["tolerance"], 1e-3);
  EXPECT_GT(report["compression"]["largest_rank"], 0);
  EXPECT_FALSE(report_of("pddrive a.mtx --no-compress").contains("compression"));
  for (const std::string flags : {"--compress=2", "--compress=tight", "--compress --no-compress"})
    EXPECT_EQ(run("pddrive a.mtx " + flags), 2) << flags;
}

TEST_F(Drivers, SaveASolverAndStartFromIt) {
  ASSERT_EQ(run("pddrive a.mtx --rhs b.mtx --save a.lu --out first.mtx --quiet && pddrive a.mtx --dry-run "
                "--save order.lu"),
            0)
      << errors;
  for (const std::string start : {"--load a.lu", "a.mtx --load a.lu", "a.mtx --load order.lu"}) {
    ASSERT_EQ(run("pddrive --rhs b.mtx --out again.mtx " + start), 0) << errors;
    EXPECT_EQ(files.read("again.mtx"), files.read("first.mtx"));
  }
  files.write("new.mtx", sparse("real general", "2 2 3\n1 2 5\n2 1 3\n2 2 7\n"));
  EXPECT_LT(report_of("pddrive new.mtx --load a.lu")["forward_error"], 1e-14);
  files.write("cut.lu", files.read("a.lu").substr(0, 100));
  for (const auto& [command, words] : {std::pair("pddrive --load order.lu", "an analysis alone"),
                                       {"pddrive ones.mtx --load a.lu", "not those that were saved"},
                                       {"pzdrive --load a.lu", "scalars are double"},
                                       {"pddrive --load cut.lu", "truncated"},
                                       {"pddrive --load a.lu --out a.lu", "is an input"},
                                       {"pddrive a.mtx --save a.mtx", "is an input"}}) {
    EXPECT_EQ(run(command), 2) << command;
    EXPECT_TRUE(contains(errors, words)) << errors;
  }
  EXPECT_EQ(run("pddrive a.mtx --save absent/a.lu"), 4);
}

TEST_F(Drivers, SolveLeastSquaresProblems) {
  files.write("line.mtx", sparse("real general", "3 2 5\n1 1 1\n2 1 1\n2 2 1\n3 1 1\n3 2 2\n"));
  files.write("heights.mtx", dense("3 1\n1\n2\n6\n"));
  const Json report = report_of("pddrive line.mtx --least-squares --rhs heights.mtx --out x.mtx");
  EXPECT_EQ(Json({report["rows"], report["n"], report["rank"]}), Json({3, 2, 2}));
  std::istringstream x(files.read("x.mtx").substr(dense("2 1").size()));
  for (const double expected : {0.5, 2.5}) {
    double value = 0;
    ASSERT_TRUE(x >> value);
    EXPECT_NEAR(value, expected, 1e-14);
  }
  EXPECT_LT(report_of("pzdrive line.mtx --least-squares --nrhs 2")["forward_error"], 1e-14);
  EXPECT_EQ(report_of("pddrive ones.mtx --least-squares --rhs b.mtx")["rank"], 1);
  EXPECT_EQ(run("pddrive line.mtx"), 2);
}

TEST_F(Drivers, SolveABatchAndWriteItsFirstSolution) {
  const Json report = report_of("pddrive3d -b 5 -s 2 --generate cd2d-9 --repeat 1");
  EXPECT_EQ(report["nnz"], 5 * report_of("pddrive3d --generate cd2d-9")["nnz"].get<int>());
  EXPECT_LT(report["forward_error"], 1e-12);
  ASSERT_EQ(run("pddrive3d a.mtx --nrhs 2 --out one.mtx && pddrive3d -b 3 a.mtx --nrhs 2 --out batch.mtx"),
            0);
  EXPECT_EQ(files.read("batch.mtx"), files.read("one.mtx"));
  EXPECT_EQ(run("pddrive3d -b 2 ones.mtx --rhs b.mtx"), 3);
  EXPECT_EQ(run("pddrive3d -b 2 a.mtx --condition"), 2);
}

TEST_F(Drivers, ABatchGivesTheInertiaAndTheDeterminantOfOneCopy) {
  EXPECT_EQ(report_of("pddrive3d -b 3 --generate kkt-16")["inertia"], Json({33, 16, 0}));
  const Json report = report_of("pddrive3d -b 2 a.mtx --determinant");
  EXPECT_NEAR(report["log_abs_determinant"], std::log(8.0), 1e-14);
  EXPECT_EQ(report["determinant_phase"], Json({-1.0, 0.0}));
}

TEST_F(Drivers, TakeTheToleranceThePivotThresholdAndTheRepairLimit) {
  const std::string hopeless = "pddrive --generate cd2d-9 --tolerance 1e-30";
  EXPECT_GT(report_of(hopeless, 3)["searches"], 1);
  for (const int limit : {0, 1})
    EXPECT_EQ(report_of(hopeless + " --repair-limit " + std::to_string(limit), 3)["searches"], limit);
  EXPECT_GT(report_of("pddrive --generate kkt-400 --pivot-threshold 0.5")["delayed_pivots"],
            report_of("pddrive --generate kkt-400")["delayed_pivots"]);
}

TEST_F(Drivers, ManyExpectedFactorizationsGetAnOrderWithFewerFlops) {
  const std::string problem = "pddrive --generate cd2d-90 --ordering dissection --factorizations ";
  EXPECT_LT(report_of(problem + "1000000")["flops"], report_of(problem + "1")["flops"]);
}

TEST_F(Drivers, AllEightRecoverAKnownSolution) {
  for (const std::string name : {"psdrive", "pddrive", "pcdrive", "pzdrive"})
    for (const char* form : {"", "3d"}) {
      const bool single = name == "psdrive" || name == "pcdrive",
                 complex = name == "pcdrive" || name == "pzdrive";
      ASSERT_EQ(run(name + form + " --nrhs 2 --generate " + (complex ? "helm3d-5" : "spd3d-5")), 0) << errors;
      EXPECT_LT(number_after("||X - Xtrue|| / ||X|| = "), single ? 1e-2 : 1e-10) << name << form;
    }
}

TEST_F(Drivers, TakeSuperLuFlagsAndPrintItsLabels) {
  const Json report =
      report_of("pddrive3d -r 1 -c 1 -d -1 -p 0 -q 2 -i 0 -e 1 -l 10 -s 3 -b 0 --generate cd2d-9");
  EXPECT_EQ(report["ordering"], "amd");
  EXPECT_EQ(report["nrhs"], 3);
  for (const char* label : {"EQUIL time", "ROWPERM time", "COLPERM time", "SYMBFACT time", "DISTRIBUTE time",
                            "FACTOR time", "Factor flops", "SOLVE time", "REFINEMENT time"})
    EXPECT_GE(number_after(label), 0) << label;
}

TEST_F(Drivers, ReportEveryField) {
  const Json report =
      report_of("pddrive --generate cd2d-10 --device cpu --threads 1 --ordering natural --repeat 2");
  EXPECT_EQ(report["status"], "success");
  EXPECT_EQ(report["device"], "cpu");
  EXPECT_EQ(report["ordering"], "natural");
  EXPECT_EQ(report["threads"], 1);
  EXPECT_EQ(report["n"], 100);
  EXPECT_EQ(report["nnz"], 460);
  EXPECT_EQ(report["delayed_pivots"], 0);
  EXPECT_LE(report["backward_error"].get<double>(), 1e-12);
  EXPECT_FALSE(report.contains("inertia"));
  for (const char* field : {"factor_entries", "flops", "peak_bytes"})
    EXPECT_GT(report[field].get<double>(), 460) << field;
  for (const char* phase : {"read", "analysis", "factor", "refactor", "solve"})
    EXPECT_TRUE(report["seconds"][phase].is_number()) << phase;
}

TEST_F(Drivers, ReportIsJsonForAnyName) {
  const std::string name = "q\"\\\n{}%s \xc3\xa9";
  const Json report = report_of("pddrive '" + name + "\xff.mtx'", 2);
  EXPECT_EQ(report["matrix"], name + "\xef\xbf\xbd.mtx");
  EXPECT_PRED2(contains, report["message"].get<std::string>(), "cannot open");
  EXPECT_TRUE(report["backward_error"].is_null());
}

TEST_F(Drivers, SymmetricMatricesGiveTheirInertiaDefiniteOrNot) {
  EXPECT_EQ(report_of("pddrive --generate spd3d-4 --symmetry spd")["symmetry"], "spd");
  EXPECT_EQ(report_of("pzdrive --generate spd3d-4")["inertia"], Json({64, 0, 0}));
  EXPECT_EQ(report_of("pddrive --generate spd3d-4 --symmetry general")["symmetry"], "general");
  EXPECT_EQ(report_of("pddrive --generate kkt-16")["inertia"], Json({33, 16, 0}));
  // Its minors of order one and two are positive, and its determinant is negative.
  files.write("hidden.mtx", sparse("real symmetric", "3 3 5\n1 1 1\n2 2 1\n3 3 1\n2 1 .9\n3 2 .9\n"));
  const Json report = report_of("pddrive hidden.mtx");
  EXPECT_EQ(report["symmetry"], "symmetric");
  EXPECT_EQ(report["inertia"], Json({2, 1, 0}));
  EXPECT_LT(report["forward_error"].get<double>(), 1e-12);
  EXPECT_EQ(run("pddrive hidden.mtx --symmetry spd"), 3);
}

TEST_F(Drivers, FailuresHaveAStatusAndACauseAndKeepTheEarlierSolution) {
  files.write("nan.mtx", sparse("real general", "1 1 1\n1 1 NaN\n"));
  files.write("z.mtx", sparse("complex symmetric", "2 2 1\n2 1 1 1\n"));
  files.write("skewed.mtx", sparse("real general", "2 2 2\n1 2 1\n2 1 3\n"));
  files.write("hole.mtx", sparse("real general", "2 2 1\n1 1 1\n"));
  struct Case {
    const char* command;
    int status;
    const char* cause;
  };
  for (const auto& [command, status, cause] : std::initializer_list<Case>{
           {"pddrive", 2, "--generate"},
           {"pddrive a.mtx --bogus", 2, "--bogus"},
           {"pddrive a.mtx --device tpu", 2, "cpu"},
           {"pddrive a.mtx --threads -3", 2, "--threads"},
           {"pddrive a.mtx --tolerance nan", 2, "tolerance"},
           {"pddrive a.mtx --pivot-threshold 0.6", 2, "threshold"},
           {"pddrive a.mtx --repair-limit -2", 2, "--repair-limit"},
           {"pddrive a.mtx --rhs ''", 2, "empty"},
           {"pddrive a.mtx --generate cd2d-3", 2, "excludes"},
           {"pddrive a.mtx -r 0", 2, "-r"},
           {"pddrive none.mtx", 2, "none.mtx: cannot open"},
           {"pddrive nan.mtx", 2, "nan.mtx, line 3: the value is NaN"},
           {"pddrive z.mtx", 2, "pzdrive"},
           {"pzdrive z.mtx --symmetry spd", 2, "Hermitian"},
           {"pddrive skewed.mtx --symmetry symmetric", 2, "symmetric"},
           {"pddrive --generate cd2d-3 --rhs b.mtx", 2, "b.mtx: there are 2 rows"},
           {"pddrive x.mtx", 2, "would be overwritten"},
           {"pddrive a.mtx --report ./x.mtx", 2, "same file"},
           {"pddrive hole.mtx", 3, "row 2"},
           {"pddrive ones.mtx --rhs b.mtx", 3, "singular"},
           {"pddrive --generate cd3d-12 --memory-limit 1.5kB", 4, "need"},
           {"CUDA_VISIBLE_DEVICES= pddrive a.mtx --device gpu", 4, "GPU"},
           {"pddrive a.mtx --report none/report.json", 4, "cannot write"},
           {"pddrive a.mtx --report /dev/full", 4, "cannot write"},
           {"ulimit -f 1 && pddrive --generate cd2d-30 --quiet", 4, "x.mtx: cannot write"}}) {
    files.write("x.mtx", "earlier");
    EXPECT_EQ(run(command + std::string(" --out x.mtx")), status) << command;
    EXPECT_PRED2(contains, errors, cause) << command;
    EXPECT_FALSE(contains(out, "Solved")) << command;
    EXPECT_EQ(files.read("x.mtx"), "earlier") << command;
  }
}

TEST_F(Drivers, AFailedWriteIsInTheReport) {
  EXPECT_PRED2(contains, report_of("pddrive a.mtx --out /dev/full", 4)["message"].get<std::string>(),
               "cannot write");
}

TEST_F(Drivers, ASummaryThatCannotBeWrittenIsAFailure) {
  EXPECT_EQ(run("(pddrive a.mtx --out x.mtx --report report.json >/dev/full)"), 4);
  EXPECT_PRED2(contains, errors, "standard output: cannot write");
  EXPECT_EQ(Json::parse(files.read("report.json"))["status"], "write failure");
  EXPECT_FALSE(std::filesystem::exists(files.path("x.mtx")));
  EXPECT_EQ(run("(pddrive a.mtx >&-)"), 4);
  EXPECT_EQ(run("(pddrive --help >/dev/full)"), 4);
  EXPECT_EQ(run("(pddrive ones.mtx --rhs b.mtx >/dev/full)"), 3);
}

TEST_F(Drivers, ADanglingOutputLinkIsJudgedByItsTarget) {
  ASSERT_EQ(run("ln -s x.mtx link && ln -s none/x.mtx lost"), 0);
  EXPECT_EQ(run("pddrive a.mtx --out link --report x.mtx"), 2);
  EXPECT_EQ(run("pddrive a.mtx --out lost"), 4);
  EXPECT_EQ(out, "");  // It failed before the work.
  EXPECT_EQ(run("pddrive a.mtx --out link && test -L link && test -s x.mtx"), 0);
}

// Opening the pipe waits until the driver reads it. The file stands for a draft on NFS, which has a name.
TEST_F(Drivers, ASignalRemovesANamedDraft) {
  run("(mkfifo pipe; pddrive pipe --out x.mtx & exec 3>pipe; touch .arborlu-$!-0.part; kill $!; wait $!; "
      "echo status $?; ls -A)");
  EXPECT_PRED2(contains, out, "status 143");
  EXPECT_FALSE(contains(out, ".part"));
}

TEST_F(Drivers, AResultOnStandardOutputStandsAlone) {
  EXPECT_EQ(run("(pddrive a.mtx --report /dev/stdout && echo ' ')"), 0);
  EXPECT_EQ(Json::parse(out)["n"], 2);
}

TEST_F(Drivers, HelpSucceeds) {
  EXPECT_EQ(run("pcdrive3d --help"), 0);
  EXPECT_PRED2(contains, out, "--symmetry");
}

TEST_F(Drivers, ShowProgressOnATerminalWhileTheyWait) {
  const int terminal = posix_openpt(O_RDWR | O_NOCTTY);
  if (terminal < 0 || unlockpt(terminal) != 0) GTEST_SKIP() << "no pseudo-terminal";
  FILE* input =
      popen(in_folder(std::string("pddrive /dev/stdin >stdout 2>") + ptsname(terminal)).c_str(), "w");
  std::array<char, 64> shown{};
  EXPECT_GT(read(terminal, shown.data(), shown.size() - 1), 0);
  EXPECT_PRED2(contains, shown.data(), "Reading: 1 s");
  std::fputs(files.read("a.mtx").c_str(), input);
  EXPECT_EQ(pclose(input), 0);
  close(terminal);
}

}  // namespace
}  // namespace arborlu::test
