// Many runs with changing shapes. TERCET_SOAK_RUNS sets how many.
#include <fmt/core.h>
#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <random>

#include "support/every_device.hpp"

#if TERCET_OPENCL || TERCET_VULKAN
#include "shaders/driver/handle.hpp"
#else
constexpr int live_handles = 0;
#endif

namespace tercet::testing {
namespace {

struct Usage {
  std::int64_t resident_kib = 0;
  std::int64_t heap_kib = 0;
  std::int64_t handles = 0;  // Of the GPU's API.
  std::int64_t files = 0;
  std::int64_t threads = 0;
};

std::int64_t entries_in(const char* folder) {
  return std::distance(std::filesystem::directory_iterator(folder), {});
}

Usage usage_now() {
  std::int64_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  const struct mallinfo2 heap = mallinfo2();
  return {pages * sysconf(_SC_PAGESIZE) / 1024,
          static_cast<std::int64_t>(heap.uordblks + heap.hblkhd) / 1024, live_handles,
          entries_in("/proc/self/fd"), entries_in("/proc/self/task")};
}

Tensor filled(float value, const Dims& shape) {
  return Tensor::from(std::vector(shape.product(), value), shape);
}

// A session and direct calls, with weights, a workspace, checked indices and transfers both ways.
class Workload {
 public:
  Workload(const Device& device, const SessionOptions& options)
      : device_(device),
        session_(Graph::capture(network, {{filled(0, {2, 3, kWidth}), "x", {0, 1}}}), options) {}

  void run(std::int64_t batch, std::int64_t rows) const {
    const Tensor x = filled(1, {batch, rows, kWidth});
    const Tensor y = session_.run({x})[0].to(device_);
    const Tensor last = Tensor::from<std::int64_t>({batch - 1}, {1}).to(device_);
    ASSERT_EQ(gather(-y, last).to_vector<float>(), std::vector<float>(4, -kWidth * rows));
  }

 private:
  static constexpr std::int64_t kWidth = 8;

  static Tensor network(const Tensor& x) {
    return sum(relu(matmul(x, filled(1, {kWidth, 4}))), {1});
  }

  Device device_;
  Session session_;
};

std::vector<TestDevice> back_ends() {
  std::vector<TestDevice> devices = plain_gpus();
  devices.push_back({"cpu"});
  return devices;
}

TERCET_DEVICE_SUITE(Soak, back_ends());

TEST_P(Soak, MemoryAndHandlesStayFlat) {
  constexpr int kStretches = 10;
  const char* const setting = std::getenv("TERCET_SOAK_RUNS");
  const std::int64_t runs = setting == nullptr ? 4000 : std::stoll(setting);
  const Workload workload(device(), strict_options());
  std::mt19937_64 random(1);
  std::vector<Usage> usages;
  for (int stretch = 1; stretch <= kStretches; ++stretch) {
    for (std::int64_t run = 0; run < runs / kStretches && !HasFailure(); ++run) {
      const std::int64_t batch = 1 + random() % 40;
      workload.run(batch, 1 + random() % 100);
    }
    const Usage& now = usages.emplace_back(usage_now());
    if (setting == nullptr) continue;
    fmt::print(
        "{} after {} runs: {} KiB resident, {} KiB of heap, {} handles, {} files, {} threads\n",
        GetParam().name, stretch * runs / kStretches, now.resident_kib, now.heap_kib, now.handles,
        now.files, now.threads);
  }

  // The 32 cached plans hold memory, so it varies with their shapes. A leak raises even the least.
  const auto expect_flat = [&](const char* name, std::int64_t Usage::*part, std::int64_t slack) {
    const std::span all(usages);
    EXPECT_LE(std::ranges::min(all.last(3), {}, part).*part,
              std::ranges::max(all.first(kStretches / 2), {}, part).*part + slack)
        << name;
  };
  expect_flat("resident KiB", &Usage::resident_kib, 4096);
  expect_flat("KiB of heap", &Usage::heap_kib, 512);
  expect_flat("handles", &Usage::handles, 32);
  expect_flat("files", &Usage::files, 0);
  expect_flat("threads", &Usage::threads, 0);
}

}  // namespace
}  // namespace tercet::testing
