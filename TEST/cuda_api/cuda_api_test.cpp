// Device pointers, streams and the caller's CUDA state.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <future>
#include <thread>

#include "cuda_api/fixture.h"

namespace arborlu::test {
namespace {

class DeviceBytes {
 public:
  explicit DeviceBytes(const Bytes& host) : size_(host.size()) {
    void* block = nullptr;
    check(cudaMalloc(&block, size_));
    block_.reset(block);
    check(cudaMemcpy(block, host.data(), size_, cudaMemcpyHostToDevice));
    check(cudaStreamSynchronize(nullptr));
  }
  void* data() const { return block_.get(); }
  Bytes read() const {
    Bytes host(size_);
    check(cudaMemcpy(host.data(), data(), size_, cudaMemcpyDeviceToHost));
    return host;
  }

 private:
  std::size_t size_;
  std::unique_ptr<void, decltype(&cudaFree)> block_{nullptr, cudaFree};
};

struct DeviceInput {
  explicit DeviceInput(const Input& host)
      : rows(host.rows), columns(host.columns), values(host.values), fields(host.fields) {
    fields.rows = rows.data();
    fields.columns = columns.data();
    fields.values = values.data();
    fields.memory = ARBORLU_DEVICE_MEMORY;
  }

  DeviceBytes rows, columns, values;
  arborlu_matrix fields;
};

void expect_solves_from_device_memory(arborlu_device device, arborlu_scalar scalar, Layout layout) {
  const System first = shuffled(saddle_point(40, 25, 1), 1), second = rounded(scaled(first, 1, 1, 1), scalar);
  const DeviceInput input(Input(first, scalar, layout));
  const arborlu_matrix& a = input.fields;
  const CheckedSolver solver(scalar, device);
  ASSERT_TRUE(solver.gave(arborlu_analyse(solver.handle(), &a)));
  ASSERT_TRUE(solver.gave(arborlu_factor(solver.handle())));
  const DeviceBytes new_values(Input(second, scalar, layout).values);
  ASSERT_TRUE(solver.gave(arborlu_refactor(solver.handle(), new_values.data(), ARBORLU_DEVICE_MEMORY)));

  Bytes b = pack(random_values(std::size_t{3} * first.n, 1), scalar), x(b.size());
  const DeviceBytes b_there(b), x_there(x);
  const arborlu_dense b_host{b.data(), 3, 0, ARBORLU_HOST_MEMORY},
      b_device{b_there.data(), 3, 0, ARBORLU_DEVICE_MEMORY};
  const arborlu_dense x_host{x.data(), 3, 0, ARBORLU_HOST_MEMORY},
      x_device{x_there.data(), 3, 0, ARBORLU_DEVICE_MEMORY};
  ASSERT_TRUE(solver.gave(arborlu_solve(solver.handle(), ARBORLU_NO_TRANSPOSE, &b_device, &x_host)));
  EXPECT_LE(backward_error(second, unpack(x, scalar), unpack(b, scalar), ARBORLU_NO_TRANSPOSE, scalar),
            tolerance_of(scalar));
  ASSERT_TRUE(solver.gave(arborlu_solve(solver.handle(), ARBORLU_NO_TRANSPOSE, &b_host, &x_device)));
  EXPECT_TRUE(x_there.read() == x && b_there.read() == b &&
              input.values.read() == Input(first, scalar, layout).values);
  ASSERT_TRUE(solver.gave(arborlu_solve(solver.handle(), ARBORLU_NO_TRANSPOSE, &b_device, &b_device)));
  EXPECT_TRUE(b_there.read() == x);
}

// With this option even a small matrix in canonical order is read by the GPU, and not by the host.
TEST_F(Cuda, AMatrixThatTheGpuReadsIsSolvedOrHasItsFaultNamed) {
  for (const arborlu_scalar scalar : all_scalars)
    for (System system : {convection(20, 20), saddle_point(90, 40, 1), positive_definite(5, 5, 5, 1)}) {
      const auto place = [](const Entry& entry) { return std::pair(entry.row, entry.column); };
      std::ranges::stable_sort(system.entries, {}, place);
      system = rounded(system, scalar);
      const CheckedSolver solver(scalar, ARBORLU_DEVICE_GPU);
      arborlu_set_option(solver.handle(), ARBORLU_OPTION_TILE_SIZE, 16);
      const auto analyse = [&] {
        const Input input(system, scalar, {ARBORLU_CSR});
        const DeviceInput there(input);
        return arborlu_analyse(solver.handle(), &there.fields);
      };
      ASSERT_TRUE(solver.gave(analyse()));
      ASSERT_TRUE(solver.gave(arborlu_factor(solver.handle())));
      Bytes b = pack(random_values(system.n, 1), scalar), x(b.size());
      const arborlu_dense given{b.data(), 1, 0, ARBORLU_HOST_MEMORY},
          solved{x.data(), 1, 0, ARBORLU_HOST_MEMORY};
      ASSERT_TRUE(solver.gave(arborlu_solve(solver.handle(), ARBORLU_NO_TRANSPOSE, &given, &solved)));
      EXPECT_LE(backward_error(system, unpack(x, scalar), unpack(b, scalar), ARBORLU_NO_TRANSPOSE, scalar),
                tolerance_of(scalar));
      system.entries.front().value = INFINITY;
      EXPECT_EQ(analyse(), ARBORLU_INVALID_INPUT);
      EXPECT_NE(std::string(arborlu_message(solver.handle())).find("row 0, column 0"), std::string::npos);
    }
}

TEST_F(Cuda, EveryArrayMayBeInDeviceMemory) {
  std::size_t turn = 0;
  for (const Layout layout : all_layouts())
    expect_solves_from_device_memory(ARBORLU_DEVICE_GPU, all_scalars[turn++ % all_scalars.size()], layout);
  expect_solves_from_device_memory(ARBORLU_DEVICE_AUTO, ARBORLU_DOUBLE, {});
}

// So many values come to the host in several pieces.
TEST_F(Cuda, AValueInDeviceMemoryThatIsNotFiniteIsNamedWhereverItLies) {
  constexpr int n = 2500000;
  System diagonal = identity(n);
  diagonal.entries[n - 2].value = NAN;
  const DeviceInput input(Input(diagonal, ARBORLU_DOUBLE));
  const arborlu_matrix& a = input.fields;
  const CheckedSolver solver(ARBORLU_DOUBLE, ARBORLU_DEVICE_GPU);
  EXPECT_EQ(arborlu_analyse(solver.handle(), &a), ARBORLU_INVALID_INPUT);
  EXPECT_STREQ(arborlu_message(solver.handle()),
               "the entry of A in row 2499998, column 2499998 is NaN or infinite");
}

// The right-hand side arrives late on the stream.
void expect_follows(cudaStream_t stream, const System& a) {
  CheckedSolver solver(ARBORLU_DOUBLE, ARBORLU_DEVICE_GPU);
  ASSERT_TRUE(solver.gave(arborlu_set_stream(solver.handle(), stream)));
  ASSERT_TRUE(solver.loads_and_solves(a));
  const Values b = solver.right_hand_side();
  const Bytes packed = pack(b, ARBORLU_DOUBLE);
  const DeviceBytes source(packed), x(Bytes(packed.size()));
  check(cudaLaunchHostFunc(
      stream, [](void*) { std::this_thread::sleep_for(std::chrono::milliseconds(30)); }, nullptr));
  check(cudaMemcpyAsync(x.data(), source.data(), packed.size(), cudaMemcpyDeviceToDevice, stream));
  const arborlu_dense both{x.data(), 1, 0, ARBORLU_DEVICE_MEMORY};
  const arborlu_status status = arborlu_solve(solver.handle(), ARBORLU_NO_TRANSPOSE, &both, &both);
  EXPECT_TRUE(solver.accepts({status, unpack(x.read(), ARBORLU_DOUBLE)}, b));
}

TEST_F(Cuda, TwoSolversOnTwoThreadsFollowTheirOwnStreams) {
  const auto first = make_stream(), second = make_stream();
  auto other = std::async(std::launch::async, expect_follows, first.get(), convection(16, 16, 16));
  expect_follows(second.get(), saddle_point(400, 300, 1));
  other.get();
}

TEST_F(Cuda, ASolverFollowsTheNullStream) { expect_follows(nullptr, convection(9, 9, 9)); }

// With one GPU this shows only that the current device is kept.
TEST_F(Cuda, TheCallerMayChangeTheCurrentDevice) {
  int devices = 0, current = -1;
  check(cudaGetDeviceCount(&devices));
  CheckedSolver solver(ARBORLU_DOUBLE, ARBORLU_DEVICE_GPU);
  ASSERT_TRUE(solver.loads_and_solves(convection(9, 9, 9)));
  check(cudaSetDevice(devices - 1));
  EXPECT_TRUE(solver.refactors_and_solves(convection(9, 9, 9)));
  check(cudaGetDevice(&current));
  EXPECT_EQ(current, devices - 1);
  check(cudaSetDevice(0));
}

TEST_F(Cuda, DeviceMemoryStaysFlat) {
  constexpr std::size_t granule = std::size_t{2} << 20;  // The driver takes memory in pieces of this size.
  const System a = saddle_point(200, 150, 1);
  const auto cycle = [&] { return CheckedSolver(ARBORLU_DOUBLE, ARBORLU_DEVICE_GPU).loads_and_solves(a); };
  CheckedSolver solver(ARBORLU_DOUBLE, ARBORLU_DEVICE_GPU);
  ASSERT_TRUE(solver.loads_and_solves(a) && solver.refactors_and_solves(a) && cycle());
  const std::size_t before = free_device_bytes();
  for (int k = 0; k < 1000; ++k) ASSERT_TRUE(solver.gave(solver.refactor(a)));
  for (int k = 0; k < leak_cycles(ARBORLU_DEVICE_GPU); ++k) ASSERT_TRUE(cycle());
  EXPECT_GE(free_device_bytes() + granule, before);
}

}  // namespace
}  // namespace arborlu::test
