#include <gtest/gtest.h>
#include <sys/resource.h>

#include <cmath>
#include <csignal>

#include "io/meshes.h"
#include "io/samples.h"
#include "io/scratch.h"

namespace arborlu::detail::io {
namespace {

namespace fs = std::filesystem;
using test::Scratch;

template <class R>
void expect_round_trip(arborlu_scalar scalar, const std::string& name, Array<R> Stored::*values) {
  constexpr Count rows = 5000, stride = 5003, columns = 3;
  const int width = width_of(scalar), exponents = std::numeric_limits<R>::max_exponent;
  Random random;
  Array<R> x(stride * columns * width), packed;
  for (R& value : x)
    value = std::ldexp(static_cast<R>(random.uniform(-1, 1)), random.below(2 * exponents) - exponents);
  for (Count j = 0; j < columns; ++j)
    packed.insert(packed.end(), &x[j * stride * width], &x[(j * stride + rows) * width]);
  const Scratch scratch;
  write_dense(scratch.path(name), scalar, rows, {x.data(), columns, stride, ARBORLU_HOST_MEMORY});
  EXPECT_TRUE(read_dense(nullptr, scratch.path(name), scalar, rows).*values == packed) << scalar;
}

TEST(Write, ColumnsReadBackToTheSameBits) {
  expect_round_trip(ARBORLU_FLOAT, "x.mtx", &Stored::singles);
  expect_round_trip(ARBORLU_COMPLEX_FLOAT, "x.mtx.gz", &Stored::singles);
  expect_round_trip(ARBORLU_DOUBLE, "x.mtx.gz", &Stored::doubles);
  expect_round_trip(ARBORLU_COMPLEX_DOUBLE, "x.mtx", &Stored::doubles);
}

TEST(Write, AFailureLeavesTheEarlierFileAndNothingElse) {
  const Scratch scratch;
  const std::string path = scratch.write("x", "earlier");
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit small{100, before.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  const std::string message = refusal([&] { write_text(path, std::string(1000, 'x')); }, ARBORLU_IO_FAILURE);
  setrlimit(RLIMIT_FSIZE, &before);
  std::signal(SIGXFSZ, handler);
  EXPECT_EQ(message, path + ": cannot write: File too large");
  EXPECT_EQ(scratch.read("x"), "earlier");
  EXPECT_EQ(scratch.files(), 1);
}

TEST(Write, LinksAndPermissionsSurvive) {
  const Scratch scratch;
  const auto owner_only = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(scratch.write("x", "earlier"), owner_only);
  fs::create_symlink("x", scratch.path("link"));
  write_text(scratch.path("link"), "later");
  EXPECT_TRUE(fs::is_symlink(scratch.path("link")));
  EXPECT_EQ(scratch.read("x"), "later");
  EXPECT_EQ(fs::status(scratch.path("x")).permissions(), owner_only);
}

}  // namespace
}  // namespace arborlu::detail::io
