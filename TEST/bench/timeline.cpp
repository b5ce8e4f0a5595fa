#include "bench/timeline.h"

#include <cuda_runtime_api.h>
#include <cupti.h>
#include <cxxabi.h>
#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <map>
#include <memory>
#include <vector>

namespace arborlu::bench {
namespace {

using Time = std::uint64_t;

struct Kernel {
  Time start, end;
  std::uint32_t call;
  std::string name;
  std::int64_t blocks;
  double share = 0;  // Milliseconds.
};

struct Records {
  std::vector<Kernel> kernels;
  std::map<std::uint32_t, Time> calls;
  std::vector<Time> levels;
} records;

std::string demangled(const char* symbol) {
  const std::unique_ptr<char, decltype(&std::free)> name(
      abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr), std::free);
  std::string text = name ? name.get() : symbol;
  for (const std::string noise : {"void ", "arborlu::detail::", "cuda::", "(anonymous namespace)::", " "})
    for (std::size_t at = 0; (at = text.find(noise, at)) != std::string::npos;) text.erase(at, noise.size());
  return text.substr(0, text.find('('));
}

std::string class_of(const std::string& name) {
  const auto has = [&](const char* part) { return name.find(part) != std::string::npos; };
  if (name.starts_with("gemm_kernel") || name.starts_with("gemm_quarters")) return "gemm";
  for (const char* own :
       {"task", "fused", "diagonal", "trsm", "sweep", "exchange", "product", "pieces", "clear",
        "clear_fronts", "column_warps", "column_strips", "clear_mail", "vector", "search", "search_rounds"})
    if (name.starts_with(std::string(own) + "_kernel")) return own;
  if (has("cub::")) return "marshal";
  return has("gemm") || has("syr") ? "cuBLAS" : "cuSOLVER";
}

void CUPTIAPI lend_buffer(std::uint8_t** buffer, std::size_t* size, std::size_t* most_records) {
  *size = std::size_t{8} << 20;
  *buffer = static_cast<std::uint8_t*>(std::malloc(*size));
  *most_records = 0;
}

void CUPTIAPI read_buffer(CUcontext /*context*/, std::uint32_t /*stream*/, std::uint8_t* buffer,
                          std::size_t /*size*/, std::size_t used) {
  for (CUpti_Activity* record = nullptr;
       cuptiActivityGetNextRecord(buffer, used, &record) == CUPTI_SUCCESS;) {
    if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
      const auto& k = *reinterpret_cast<CUpti_ActivityKernel9*>(record);
      records.kernels.push_back(
          {k.start, k.end, k.correlationId, demangled(k.name), std::int64_t{k.gridX} * k.gridY * k.gridZ});
    } else if (record->kind == CUPTI_ACTIVITY_KIND_MARKER) {
      const auto& marker = *reinterpret_cast<CUpti_ActivityMarker2*>(record);
      if (marker.name != nullptr && std::string(marker.name) == "level")
        records.levels.push_back(marker.timestamp);
    } else {
      const auto& call = *reinterpret_cast<CUpti_ActivityAPI*>(record);
      records.calls[call.correlationId] = call.start;
    }
  }
  std::free(buffer);
}

void share_time(std::vector<Kernel>& kernels) {
  std::map<Time, double> used;  // First the change in running kernels, then one kernel's share so far.
  for (const Kernel& k : kernels) {
    ++used[k.start];
    --used[k.end];
  }
  double running = 0, sum = 0;
  Time before = 0;
  for (auto& [time, value] : used) {
    if (running > 0) sum += static_cast<double>(time - before) / running;
    running += value;
    value = sum;
    before = time;
  }
  for (Kernel& k : kernels) k.share = (used[k.end] - used[k.start]) / 1e6;
}

void print_row(const std::string& title, const std::vector<Kernel>& kernels) {
  if (kernels.empty()) return;
  std::map<std::string, double> classes;
  Time end = 0;
  for (const Kernel& k : kernels) {
    classes[class_of(k.name)] += k.share;
    end = std::max(end, k.end);
  }
  double idle = static_cast<double>(end - kernels.front().start) / 1e6;
  fmt::print("  {:<10} {:8.2f} ms, {:4} kernels:", title, idle, kernels.size());
  for (const auto& [name, ms] : classes) {
    fmt::print(" {} {:.2f}", name, ms);
    idle -= ms;
  }
  fmt::print(" idle {:.2f}\n", std::max(idle, 0.0));
}

}  // namespace

void prepare_timeline() {
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(cuptiActivityEnable), &library);
  setenv("NVTX_INJECTION64_PATH", library.dli_fname, 1);
  cuptiActivityRegisterCallbacks(lend_buffer, read_buffer);
}

void print_timeline(const std::string& title, const std::function<void()>& work, const std::string& path,
                    bool by_level) {
  constexpr std::array kinds{CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MARKER,
                             CUPTI_ACTIVITY_KIND_RUNTIME, CUPTI_ACTIVITY_KIND_DRIVER};
  records = {};
  for (const auto kind : kinds) cuptiActivityEnable(kind);
  work();
  cudaDeviceSynchronize();
  cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  for (const auto kind : kinds) cuptiActivityDisable(kind);

  auto& kernels = records.kernels;
  std::sort(kernels.begin(), kernels.end(),
            [](const Kernel& a, const Kernel& b) { return a.start < b.start; });
  std::sort(records.levels.begin(), records.levels.end());
  share_time(kernels);
  print_row(title, kernels);
  std::vector<std::vector<Kernel>> levels(records.levels.size() + 1);
  for (const Kernel& k : kernels)
    levels[std::upper_bound(records.levels.begin(), records.levels.end(), records.calls[k.call]) -
           records.levels.begin()]
        .push_back(k);
  for (std::size_t l = 1; by_level && l < levels.size(); ++l)
    print_row(fmt::format(" level {}", l - 1), levels[l]);
  if (path.empty()) return;
  std::ofstream out(path, std::ios::app);
  out << "# " << title << ": start and length in microseconds, blocks, kernel\n";
  for (const Kernel& k : kernels)
    out << fmt::format("{:.1f} {:.1f} {} {:.90}\n",
                       static_cast<double>(k.start - kernels.front().start) / 1e3,
                       static_cast<double>(k.end - k.start) / 1e3, k.blocks, k.name);
}

}  // namespace arborlu::bench
