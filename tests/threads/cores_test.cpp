#include "scheduler/threads/cores.hpp"

#include <gmock/gmock.h>

#include "scheduler/placement/costs.hpp"
#include "support/scratch_folder.hpp"

namespace tercet::testing {
namespace {

using ::testing::ElementsAre;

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

TEST(Cores, TheTightestQuotaAboveTheProcessBoundsItsThreads) {
  const ScratchFolder root;
  const auto threads = [&] {
    return describe_cores({0, 1, 2, 3, 4, 5}, root.path()).default_threads;
  };
  EXPECT_EQ(threads(), 6);
  root.write("proc/self/cgroup", "0::/pod/app\n");
  root.write("sys/fs/cgroup/pod/app/cpu.max", "max 100000\n");
  EXPECT_EQ(threads(), 6);
  root.write("sys/fs/cgroup/pod/cpu.max", "250000 100000\n");
  EXPECT_EQ(threads(), 3);
  root.write("sys/fs/cgroup/cpu.max", "20000 100000\n");
  EXPECT_EQ(threads(), 1);

  // Version 1, in a container that sees only its own group.
  root.write("proc/self/cgroup", "5:cpuset:/\n4:cpu,cpuacct:/docker/1f\n");
  root.write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  root.write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
  EXPECT_EQ(threads(), 6);
  root.write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "200000\n");
  EXPECT_EQ(threads(), 2);
}

TEST(Cores, MeasuredCostsHoldForOneKindOfCoreAndOneWeek) {
  const ScratchFolder root;
  const auto key = [&](const char* model, int days) {
    root.write("sys/devices/system/cpu/cpu0/regs/identification/midr_el1", model);
    return costs_key({}, describe_cores({0}, root.path()),
                     std::chrono::sys_days(std::chrono::days(days)));
  };
  constexpr const char* kA55 = "0x00000000412fd050";
  EXPECT_EQ(key(kA55, 0), key(kA55, 6));
  EXPECT_NE(key(kA55, 0), key(kA55, 7));
  EXPECT_NE(key(kA55, 0), key("0x00000000414fd0b0", 0));
}

}  // namespace
}  // namespace tercet::testing
