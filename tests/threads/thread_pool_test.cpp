#include "scheduler/threads/thread_pool.hpp"

#include <gmock/gmock.h>
#include <sched.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <filesystem>
#include <fstream>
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

// In a process of its own, whose pool has no workers yet.
TEST(ThreadPool, WorkersInheritNothingFromTheFirstCaller) {
  const auto count_unlike_threads = [] {
    std::jthread([] {
      cpu_set_t one{};
      CPU_SET(sched_getcpu(), &one);
      const sched_param priority{};
      if (sched_setaffinity(0, sizeof one, &one) != 0 ||
          sched_setscheduler(0, SCHED_BATCH, &priority) != 0)
        std::_Exit(99);
      run_kernel(CountingKernel(1000, true, 3), {}, 3);
    }).join();
    int workers = 0;
    int unlike = 0;
    for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
      std::string name;
      std::getline(std::ifstream(task.path() / "comm"), name);
      if (name != "tercet worker") continue;
      const pid_t id = std::stoi(task.path().filename());
      cpu_set_t own;
      sched_getaffinity(id, sizeof own, &own);
      const auto cores = static_cast<std::size_t>(CPU_COUNT(&own));
      ++workers;
      unlike +=
          cores < usable_cores().big.size() || sched_getscheduler(id) != sched_getscheduler(0);
    }
    std::_Exit(workers == 2 ? unlike : 98);
  };
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(count_unlike_threads(), ::testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace tercet
