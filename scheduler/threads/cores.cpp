#include "scheduler/threads/cores.hpp"

#include <algorithm>
#include <cmath>
#include <fstream>

#include "core/base/fail.hpp"
#include "scheduler/threads/own_threads.hpp"

namespace tercet {
namespace {

namespace fs = std::filesystem;

template <class T>
T first_value_in(const fs::path& file) {
  T value{};
  std::ifstream(file) >> value;
  return value;
}

// In cores, or infinity. No quota is "max" in version 2 of cgroups, and -1 in version 1.
double quota_of(const fs::path& group) {
  double quota = 0;
  double period = 0;
  if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
    quota = first_value_in<double>(group / "cpu.cfs_quota_us");
    period = first_value_in<double>(group / "cpu.cfs_period_us");
  }
  return quota > 0 && period > 0 ? quota / period : INFINITY;
}

// The least of the process's group and all above it. In a container, only the top one may be there.
double cpu_quota(const fs::path& root) {
  double least = INFINITY;
  std::ifstream memberships(root / "proc/self/cgroup");
  std::string number;
  std::string controllers;
  for (std::string path; std::getline(memberships, number, ':') &&
                         std::getline(memberships, controllers, ':') &&
                         std::getline(memberships, path);) {
    if (!controllers.empty() && ("," + controllers + ",").find(",cpu,") == std::string::npos)
      continue;
    fs::path group = root / "sys/fs/cgroup" / (controllers.empty() ? "" : "cpu");
    for (const fs::path& name : "." / fs::path(path).relative_path())
      least = std::min(least, quota_of(group /= name));
  }
  return least;
}

}  // namespace

std::vector<int> pick_big_cores(std::span<const Core> cores) {
  const auto [slowest, fastest] = std::minmax_element(
      cores.begin(), cores.end(), [](Core a, Core b) { return a.capacity < b.capacity; });
  std::vector<int> big;
  for (const Core core : cores) {
    const bool is_little =
        core.capacity == slowest->capacity && core.capacity * 5 < fastest->capacity * 4;
    if (!is_little) big.push_back(core.id);
  }
  return big;
}

Cores describe_cores(std::vector<int> allowed, const fs::path& root) {
  const auto folder_of = [&](int id) {
    return root / fmt::format("sys/devices/system/cpu/cpu{}", id);
  };
  std::vector<Core> speeds;
  speeds.reserve(allowed.size());
  for (const int id : allowed)
    speeds.push_back({id, first_value_in<int>(folder_of(id) / "cpu_capacity")});
  Cores cores{std::move(allowed), pick_big_cores(speeds)};
  cores.default_threads =
      static_cast<int>(std::min<double>(cores.big.size(), std::ceil(cpu_quota(root))));
  for (const int id : cores.big) {
    cores.identity +=
        fmt::format("{} {} {};", id,
                    first_value_in<std::string>(folder_of(id) / "regs/identification/midr_el1"),
                    first_value_in<std::string>(folder_of(id) / "cpufreq/cpuinfo_max_freq"));
  }
  return cores;
}

const Cores& usable_cores() {
  // Never destroyed, so that kernels may run during exit.
  static const auto* const cores = new Cores(describe_cores(cores_at_load(), "/"));
  return *cores;
}

}  // namespace tercet
