#include "scheduler/threads/cores.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <string>

namespace tercet {
namespace {

Cores find_cores() {
  cpu_set_t allowed;
  if (sched_getaffinity(getpid(), sizeof allowed, &allowed) != 0) return {{0}};
  std::vector<Core> cores;
  for (int id = 0; id < CPU_SETSIZE; ++id) {
    if (!CPU_ISSET(id, &allowed)) continue;
    Core& core = cores.emplace_back(Core{id});
    std::ifstream("/sys/devices/system/cpu/cpu" + std::to_string(id) + "/cpu_capacity") >>
        core.capacity;
  }
  Cores found{pick_big_cores(cores)};
  found.has_little = found.big.size() < cores.size();
  return found;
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

const Cores& usable_cores() {
  static const Cores cores = find_cores();
  return cores;
}

}  // namespace tercet
