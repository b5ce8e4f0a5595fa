// The entry points of arborlu_io.h and arborlu_pieces.h, which the drivers rest on.
#include <gtest/gtest.h>

#include "arborlu_pieces.h"
#include "io/scratch.h"

namespace arborlu::test {
namespace {

TEST(IoApi, AStreamIsReadFromWhereItStandsAndStaysOpen) {
  const Scratch scratch;
  FILE* stream = std::fopen(scratch.write("a", "x2 2 1\n2 1 7\n").c_str(), "rb");
  std::fgetc(stream);
  const arborlu_io_options options{ARBORLU_FILE_TRIPLETS, 1, 0, 0};
  arborlu_matrix a{};
  arborlu_storage* storage = nullptr;
  ASSERT_EQ(arborlu_read_matrix_stream(stream, "a", ARBORLU_FLOAT, &options, &a, &storage), ARBORLU_SUCCESS);
  EXPECT_EQ(std::fclose(stream), 0);
  EXPECT_EQ(a.n, 2);
  EXPECT_EQ(*static_cast<const int32_t*>(a.rows), 1);
  EXPECT_EQ(*static_cast<const float*>(a.values), 7);
  arborlu_free_storage(storage);
}

TEST(IoApi, AFunctionThatFailsEndsTheCallAndLeavesTheEarlierFile) {
  const Scratch scratch;
  const std::string path = scratch.write("a.datnh", "1 1 7\n");
  const auto take = [](void* /*context*/, const arborlu_matrix* /*piece*/) { return ARBORLU_CANCELLED; };
  const auto give = [](void* /*context*/, int64_t /*first*/, int64_t /*count*/, void* /*values*/) {
    return ARBORLU_CANCELLED;
  };
  EXPECT_EQ(arborlu_read_matrix_in_pieces(path.c_str(), ARBORLU_DOUBLE, nullptr, take, nullptr),
            ARBORLU_CANCELLED);
  EXPECT_EQ(arborlu_write_dense_in_pieces(path.c_str(), ARBORLU_DOUBLE, 2, 1, nullptr, give, nullptr),
            ARBORLU_CANCELLED);
  EXPECT_EQ(scratch.read("a.datnh"), "1 1 7\n");
  EXPECT_EQ(scratch.files(), 1);
}

TEST(IoApi, BadArgumentsAreNamedUntilTheNextSuccess) {
  arborlu_matrix a{};
  arborlu_storage* storage = nullptr;
  EXPECT_EQ(arborlu_read_matrix(nullptr, ARBORLU_DOUBLE, nullptr, &a, &storage), ARBORLU_INVALID_INPUT);
  EXPECT_STREQ(arborlu_io_message(), "the name is null");
  EXPECT_EQ(arborlu_generate_matrix("cd2d-2", ARBORLU_DOUBLE, nullptr, &a, nullptr), ARBORLU_INVALID_INPUT);
  const arborlu_row_block beyond{2, 2, 1};
  EXPECT_EQ(arborlu_generate_rows("cd2d-2", ARBORLU_DOUBLE, nullptr, &beyond, &a, &storage),
            ARBORLU_INVALID_INPUT);
  EXPECT_PRED2(contains, arborlu_io_message(), "no block 2 of 2");
  double value = 0;
  const arborlu_dense overlapping{&value, 2, 1, ARBORLU_HOST_MEMORY};
  EXPECT_EQ(arborlu_write_dense("x", ARBORLU_DOUBLE, 2, nullptr, &overlapping), ARBORLU_INVALID_INPUT);
  EXPECT_PRED2(contains, arborlu_io_message(), "leading dimension");
  EXPECT_EQ(arborlu_generate_matrix("cd2d-2", ARBORLU_DOUBLE, nullptr, &a, &storage), ARBORLU_SUCCESS);
  EXPECT_STREQ(arborlu_io_message(), "");
  arborlu_free_storage(storage);
}

}  // namespace
}  // namespace arborlu::test
