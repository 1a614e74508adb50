// The times of dispatches, and the GPU's events in the trace.
#include <gmock/gmock.h>

#include <algorithm>
#include <array>

#include "core/trace/control.hpp"
#include "driver_fixture.hpp"
#include "shaders/driver/job_driver.hpp"
#include "tercet/tercet.hpp"

namespace tercet::testing {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using ::testing::Each;
using ::testing::ElementsAre;

TEST(DeviceClock, SettlesOnTheShortestDelayAndFollowsARestart) {
  DeviceClock clock;
  const Clock::time_point start(1h);
  const auto times = [&](const Timestamps& stamps, auto submitted, auto found_finished) {
    const GpuTimes found = clock.on_host(stamps, start + submitted, start + found_finished);
    return std::array{found.begin - start, found.end - start};
  };
  // The device's clock reads 5000 at `start`, and work reaches it after 30, 10 and then 40.
  EXPECT_THAT(times({5030ns, 5035ns, 5050ns}, 0ns, 90ns), ElementsAre(5ns, 20ns));
  EXPECT_THAT(times({5110ns, 5115ns, 5130ns}, 100ns, 190ns), ElementsAre(105ns, 120ns));
  EXPECT_THAT(times({5240ns, 5245ns, 5260ns}, 200ns, 290ns), ElementsAre(235ns, 250ns));
  EXPECT_THAT(times({0ns, 5ns, 20ns}, 300ns, 390ns), ElementsAre(305ns, 320ns));
  EXPECT_THAT(times({9000ns, 9005ns, 9020ns}, 400ns, 490ns), ElementsAre(475ns, 490ns));
}

struct ListingTimer final : GpuTimer {
  void ran(const GpuTimes& times) override { list.push_back(times); }

  std::vector<GpuTimes> list;
};

using Timing = DriverTest;
INSTANTIATE_TEST_SUITE_P(, Timing, ::testing::ValuesIn(plain_drivers()),
                         ::testing::PrintToStringParamName());

TEST_P(Timing, TimedDispatchesFollowEachOtherAndUntimedOnes) {
  const std::array bindings{whole(upload(Words(4, 0))), whole(upload(Words(4, 0)))};
  const auto program = driver->compile(kernel_source(driver->info().kind, "y[i] += x[i] + 1u;"));
  const auto timer = std::make_shared<ListingTimer>();
  Clock::time_point previous = Clock::now();
  constexpr std::size_t kRun = 2 * kDispatchesPerJob + 5;
  for (std::size_t i = 0; i < 3 * kRun; ++i) {
    driver->dispatch({program, bindings, {}, 1, i / kRun == 1 ? timer : nullptr});
  }
  EXPECT_THAT(timer->list, ::testing::IsEmpty()) << "the host waited";
  EXPECT_THAT(download(bindings[1].buffer), Each(3 * kRun));

  ASSERT_EQ(timer->list.size(), kRun);
  Clock::duration busy{};
  for (const GpuTimes& times : timer->list) {
    EXPECT_LE(previous, times.begin);
    EXPECT_LE(times.begin, times.end);
    previous = times.end;
    busy += times.end - times.begin;
  }
  EXPECT_GT(busy.count(), 0);
  EXPECT_LE(previous, Clock::now());
}

std::vector<trace::Slice> slices_in(const trace::Recording& recording, trace::Category category) {
  std::vector<trace::Slice> slices;
  for (const trace::Event& event : recording.events()) {
    const auto* slice = std::get_if<trace::Slice>(&event);
    if (slice != nullptr && slice->category == category) slices.push_back(*slice);
  }
  return slices;
}

TEST_P(Timing, TheTraceHasEachKernelOnTheQueueAndEachTransfer) {
  const Device device = Device::open(GetParam().name, {.limits = "mali-g610"});
  const DeviceCounters before = device.counters();
  start_trace();
  const Tensor x = -Tensor::from<float>({1, 2, 3}, {3}).to(device);
  EXPECT_THAT(x.to_vector<float>(), ElementsAre(-1, -2, -3));
  const Tensor never_waited_for = -x;
  stop_trace();

  const trace::Recording recording = trace::snapshot();
  const auto kernels = slices_in(recording, trace::Category::Kernel);
  ASSERT_EQ(kernels.size(), 2);
  for (const trace::Slice& kernel : kernels) {
    EXPECT_EQ(recording.tracks().at(kernel.track).name.data(), device.info().name + " queue");
    EXPECT_EQ(kernel.submitter, trace::Track::of_this_thread().id);
    EXPECT_LE(kernel.called, kernel.begin);
  }
  const auto transfers = slices_in(recording, trace::Category::Transfer);
  ASSERT_EQ(transfers.size(), 2);
  EXPECT_EQ(transfers[0].label->bytes, 12);
  EXPECT_EQ(transfers[1].label->bytes, 12);
  EXPECT_LE(kernels[0].end, transfers[1].end);
  EXPECT_EQ(slices_in(recording, trace::Category::Compile).size(),
            device.counters().compiles - before.compiles);
  EXPECT_EQ(slices_in(recording, trace::Category::Cache).size(),
            device.counters().cache_hits - before.cache_hits);
}

}  // namespace
}  // namespace tercet::testing
