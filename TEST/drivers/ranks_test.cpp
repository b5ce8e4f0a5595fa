// The drivers on several ranks, where each holds its own rows, must do what they do in one process.
#include "drivers/drivers.h"

#ifdef MPI_LAUNCHER

namespace arborlu::test {
namespace {

class DriversOnRanks : public Drivers {
 protected:
  static std::string on_three(const std::string& command) { return MPI_LAUNCHER " 3 " + command; }

  std::vector<double> numbers_in(const std::string& name) const {
    std::istringstream text(files.read(name));
    text.ignore(100, '\n');
    return {std::istream_iterator<double>(text), {}};
  }

  Json expect_the_same_solution(const std::string& command) {
    const Json alone = report_of(command + " --out alone.mtx");
    Json divided = report_of(on_three(command + " --out divided.mtx"));
    for (const char* field : {"n", "nnz", "nrhs", "symmetry"})
      EXPECT_EQ(divided[field], alone[field]) << command;
    const std::vector<double> expected = numbers_in("alone.mtx"), found = numbers_in("divided.mtx");
    EXPECT_GT(expected.size(), 2);
    EXPECT_TRUE(std::ranges::equal(found, expected, [](double x, double y) {
      return std::abs(x - y) < 1e-9;
    })) << command;
    return divided;
  }
};

// Both the file and the solution have several pieces, whose ends are not those of a column.
TEST_F(DriversOnRanks, ReadAndWriteInPieces) {
  constexpr int n = 3001, copies = 45;
  std::ostringstream entries;
  for (int k = 0; k < copies * n; ++k) {
    const int i = k % n + 1, j = (k + 7) % n + 1;
    entries << i << ' ' << i << " 3 0\n" << i << ' ' << j << " .5 .25\n";
  }
  files.write("ring.mtx", sparse("complex hermitian", "3001 3001 270090\n" + entries.str()));
  const Json report = expect_the_same_solution("pzdrive ring.mtx --nrhs 176");
  EXPECT_LT(report["forward_error"], 1e-13);
  ASSERT_EQ(report["resident_bytes"].size(), 3);
  for (const double bytes : report["resident_bytes"]) EXPECT_GT(bytes, 2 * 16 * 1000 * 176);
}

TEST_F(DriversOnRanks, SomeHaveNoRows) {
  files.write("two.mtx", sparse("real general", "2 2 3\n2 1 5\n1 2 1\n1 2 2\n"));
  expect_the_same_solution("pddrive a.mtx --rhs two.mtx");
}

TEST_F(DriversOnRanks, GenerateTheirOwnRows) {
  EXPECT_LT(expect_the_same_solution("pddrive --generate spd3d-5 --nrhs 2")["forward_error"], 1e-10);
}

TEST_F(DriversOnRanks, FailTogether) {
  files.write("bad.mtx", dense("2 1\n1\n2,5\n"));
  EXPECT_EQ(run(on_three("pddrive a.mtx --rhs bad.mtx")), 2);
  EXPECT_PRED2(contains, errors, "pddrive: bad.mtx, line 4: the value has a comma");
  EXPECT_EQ(report_of(on_three("pddrive a.mtx --out /dev/full"), 4)["status"], "write failure");
}

}  // namespace
}  // namespace arborlu::test

#endif
