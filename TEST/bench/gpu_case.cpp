#include "bench/gpu_case.h"

#include <cuda_runtime_api.h>

#include <algorithm>
#include <chrono>
#include <stdexcept>

namespace arborlu::bench {
namespace {

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

template <class Value>
std::shared_ptr<void> upload(const std::vector<Value>& host) {
  void* copy = nullptr;
  check(cudaMalloc(&copy, host.size() * sizeof(Value)));
  std::shared_ptr<void> owner(copy, cudaFree);
  check(cudaMemcpy(copy, host.data(), host.size() * sizeof(Value), cudaMemcpyHostToDevice));
  return owner;
}

}  // namespace

GpuCase::GpuCase(Problem given, int columns)
    : problem(std::move(given)),
      start(upload(problem.start)),
      column(upload(problem.column)),
      values(upload(problem.values)),
      host_b_(right_hand_sides(problem, columns)) {
  b = upload(host_b_);
  x = upload(host_b_);
}

arborlu_matrix GpuCase::matrix() const {
  arborlu_matrix a = problem.on_host();
  a.rows = start.get();
  a.columns = column.get();
  a.values = values.get();
  a.memory = ARBORLU_DEVICE_MEMORY;
  return a;
}

std::vector<double> GpuCase::solution(int columns) const {
  std::vector<double> host(static_cast<std::size_t>(problem.n) * problem.doubles() * columns);
  check(cudaMemcpy(host.data(), x.get(), host.size() * sizeof(double), cudaMemcpyDeviceToHost));
  return host;
}

double GpuCase::take_error(int columns) const {
  const std::vector<double> host = solution(columns);
  check(cudaMemset(x.get(), 0xff, host.size() * sizeof(double)));
  return backward_error(problem, host, host_b_, columns);
}

double free_bytes() {
  std::size_t free = 0, total = 0;
  check(cudaMemGetInfo(&free, &total));
  return static_cast<double>(free);
}

double median_ms(int runs, const std::function<void()>& work) {
  std::vector<double> times(runs);
  for (double& time : times) {
    check(cudaDeviceSynchronize());
    const auto begin = std::chrono::steady_clock::now();
    work();
    check(cudaDeviceSynchronize());
    time = std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - begin).count();
  }
  std::sort(times.begin(), times.end());
  return times[runs / 2];
}

}  // namespace arborlu::bench
