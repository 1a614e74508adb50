// Measuring costs on a modelled GPU, whose clock follows its load. Nothing here is timed.
#include "scheduler/placement/probes.hpp"

#include <gtest/gtest.h>

#include "planning.hpp"
#include "scheduler/work.hpp"

namespace tercet::testing {
namespace {

// It starts at a fifth of its top clock, and gains a fifth for each 50 ms of work.
class ThrottledGpu final : public Backend {
 public:
  static constexpr double kTopFlops = 1e11;

  const DeviceInfo& info() const override { return info_; }
  DeviceCounters counters() const override { return {}; }
  BufferPtr allocate(std::size_t bytes) override { return allocate_host(bytes); }
  void upload(std::span<const std::byte>, const BufferPtr&, std::size_t) override {}
  void download(const BufferPtr&, std::size_t, std::span<std::byte>) override {}
  void flush() override {}
  void finish() override {}
  Status supports(const KernelSpec&) const override { return {}; }
  Routine prepare(const KernelSpec& spec) override {
    Routine routine;
    routine.kernels.push_back(std::make_unique<Kernel>(*this, work_of(spec).flops));
    return routine;
  }

  double seconds = 0;

 private:
  struct Kernel final : DeviceKernel {
    Kernel(ThrottledGpu& gpu, double flops)
        : DeviceKernel({.name = "modelled"}), gpu(gpu), flops(flops) {}
    void run(const Bindings&, Window, std::span<std::byte>) const override {
      const int fifths = std::min(5, 1 + static_cast<int>(gpu.seconds / 0.05));
      gpu.seconds += flops / (kTopFlops * fifths / 5);
    }

    ThrottledGpu& gpu;
    double flops;
  };

  DeviceInfo info_{"throttled", DeviceKind::Vulkan, "", "", ""};
};

TEST(Probes, FindTheSpeedUnderLoadAndNotAtRest) {
  const auto gpu = std::make_shared<ThrottledGpu>();
  const DeviceCosts costs = measure_costs(
      gpu, cpu_backend(), [&] { return std::chrono::duration<double>(gpu->seconds); });
  EXPECT_NEAR(costs.per_flop[2] * ThrottledGpu::kTopFlops, 1, 0.01);
  EXPECT_NEAR(costs.per_flop[3] * ThrottledGpu::kTopFlops, 1, 0.01);
}

}  // namespace
}  // namespace tercet::testing
