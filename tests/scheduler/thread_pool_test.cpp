#include "scheduler/threads/thread_pool.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <set>
#include <thread>

#include "scheduler/threads/cores.hpp"

namespace tercet {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;

// Counts the runs of each item. A run waits until `company` threads have come, or a long time.
class CountingKernel final : public DeviceKernel {
 public:
  CountingKernel(std::int64_t items, bool is_parallelisable, std::size_t company)
      : DeviceKernel({"counting", items, 1, 100, is_parallelisable}),
        runs(items),
        company_(company) {}

  void run(const Bindings& /*bindings*/, Window window,
           std::span<std::byte> scratch) const override {
    std::unique_lock lock(mutex_);
    EXPECT_EQ(scratch.size(), 100U);
    scratches.insert(scratch.data());
    windows.push_back(window);
    for (std::int64_t item = window.begin; item < window.end; ++item) ++runs[item];
    arrived_.notify_all();
    arrived_.wait_for(lock, std::chrono::seconds(20), [&] { return scratches.size() >= company_; });
  }

  mutable std::vector<int> runs;
  mutable std::vector<Window> windows;
  mutable std::set<std::byte*> scratches;

 private:
  std::size_t company_;
  mutable std::mutex mutex_;
  mutable std::condition_variable arrived_;
};

TEST(ThreadPool, RunsEachItemOnceOnAsManyThreadsAsAsked) {
  for (const int threads : {5, 1, 2, 3}) {
    const CountingKernel kernel(100003, true, threads);
    run_kernel(kernel, {}, threads);
    EXPECT_THAT(kernel.runs, Each(1));
    EXPECT_EQ(std::ssize(kernel.scratches), threads);
  }
}

TEST(ThreadPool, DoesNotSplitAKernelThatIsNotParallelisable) {
  const CountingKernel kernel(1000, false, 1);
  run_kernel(kernel, {}, 4);
  EXPECT_THAT(kernel.windows, ElementsAre(Window{0, 1000}));
}

TEST(ThreadPool, ServesSeveralCallersAtOnce) {
  const auto call_often = [] {
    for (int call = 0; call < 300; ++call) {
      const CountingKernel kernel(50, true, 1);
      run_kernel(kernel, {}, 3);
      ASSERT_THAT(kernel.runs, Each(1));
    }
  };
  const std::array callers{std::jthread(call_often), std::jthread(call_often),
                           std::jthread(call_often)};
}

TEST(Cores, OnlyAClearlySlowerClassIsLeftOut) {
  const auto big = [](const std::vector<int>& capacities) {
    std::vector<Core> cores;
    cores.reserve(capacities.size());
    for (const int capacity : capacities)
      cores.push_back({static_cast<int>(cores.size()), capacity});
    return pick_big_cores(cores);
  };
  EXPECT_THAT(big({414, 414, 414, 414, 1024, 1024, 1002, 1002}), ElementsAre(4, 5, 6, 7));
  EXPECT_THAT(big({160, 160, 500, 500, 1024}), ElementsAre(2, 3, 4));
  EXPECT_THAT(big({1002, 1024}), ElementsAre(0, 1));
  EXPECT_THAT(big({0, 0}), ElementsAre(0, 1));
}

}  // namespace
}  // namespace tercet
