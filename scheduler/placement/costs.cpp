#include "scheduler/placement/costs.hpp"

#include <algorithm>
#include <cstring>
#include <map>

#include "core/base/disk_cache.hpp"
#include "core/base/fail.hpp"
#include "core/base/forks.hpp"
#include "scheduler/placement/probes.hpp"
#include "scheduler/work.hpp"

namespace tercet {
namespace {

constexpr int kCacheVersion = 2;

std::size_t rate_number(const Primitive& primitive) {
  if (is_product(primitive)) return is_matmul(primitive) ? 2 : 3;
  if (std::holds_alternative<AttentionPrimitive>(primitive) ||
      std::holds_alternative<BlockQuantizedMatMulPrimitive>(primitive))
    return 2;
  return std::holds_alternative<MapPrimitive>(primitive) ? 0 : 1;
}

}  // namespace

double DeviceCosts::of(const KernelSpec& spec) const {
  const Work work = work_of(spec);
  const double computing = work.flops * per_flop[rate_number(spec.primitive)] +
                           work.elementary_functions * per_elementary_function;
  return work.launches * per_launch + std::max(work.bytes * per_byte, computing);
}

std::string costs_key(const DeviceInfo& device, const Cores& cores,
                      std::chrono::system_clock::time_point now) {
  return fmt::format("costs {}\n{}\n{}\n{}\n{}\n{}\n{}\n{}", kCacheVersion, device.name,
                     device.hardware, device.driver, device.limits, device.threads, cores.identity,
                     std::chrono::floor<std::chrono::weeks>(now.time_since_epoch()).count());
}

DeviceCosts costs_of(const BackendPtr& backend, const BackendPtr& cpu) {
  const std::string key =
      costs_key(backend->info(), usable_cores(), std::chrono::system_clock::now());
  static auto& in_this_process =
      *new std::map<std::string, DeviceCosts>();  // The cache may be off.
  {
    const std::scoped_lock lock(fork_safe_mutex());
    if (const auto known = in_this_process.find(key); known != in_this_process.end())
      return known->second;
  }
  DeviceCosts costs;
  if (const std::optional<std::string> stored = load_cached(key);
      stored && stored->size() == sizeof costs) {
    std::memcpy(static_cast<void*>(&costs), stored->data(), sizeof costs);
    return costs;
  }
  costs = measure_costs(backend, cpu,
                        [] { return std::chrono::steady_clock::now().time_since_epoch(); });
  store_cached(key, {reinterpret_cast<const char*>(&costs), sizeof costs});
  const std::scoped_lock lock(fork_safe_mutex());
  return in_this_process[key] = costs;
}

}  // namespace tercet
