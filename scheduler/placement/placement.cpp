#include "scheduler/placement/placement.hpp"

#include <algorithm>
#include <cmath>

#include "core/base/fail.hpp"
#include "scheduler/placement/min_cut.hpp"

namespace tercet {
namespace {

// The CPU's side of the cut is the source's.
constexpr int kCpu = MinCut::kSource;

std::int64_t nanoseconds(double seconds) {
  constexpr double kAnHour = 3600;  // So that no sum reaches kNever.
  return std::llround(std::min(seconds, kAnHour) * 1e9);
}

double seconds_for(const Task& task, const DeviceCosts& costs) {
  double total = 0;
  for (const Launch& launch : task.launches) total += costs.of(launch.spec);
  return total;
}

// Returns whether something other than cost decides where the task runs.
bool place_by_rule(Task& task, const PlacementPolicy& policy) {
  const auto pin = task.nodes.empty() ? policy.pins.end() : policy.pins.find(task.nodes[0]);
  const bool is_pinned = pin != policy.pins.end();
  if (task.falls_back) {
    // It is a fallback only if the GPU was asked for.
    task.falls_back = is_pinned ? pin->second == kGpu : !policy.costs;
  } else if (is_pinned) {
    task.side = pin->second;
    task.reason = "the node is pinned";
  } else if (!policy.costs) {
    task.reason = "the device was named";
  } else if (policy.is_verified) {
    task.reason = "the session verifies the GPU";
  } else {
    return false;
  }
  return true;
}

// A value moves at most once, however many read it on the other side. One extra node per direction
// expresses that exactly.
void add_transfers(MinCut& cut, int producer, const std::vector<int>& readers, std::size_t bytes,
                   const DeviceCosts& gpu) {
  const double moving = static_cast<double>(bytes) * gpu.per_transferred_byte;
  const int uploaded = cut.add_node();
  const int downloaded = cut.add_node();
  cut.add_edge(producer, uploaded, nanoseconds(gpu.per_upload + moving));
  cut.add_edge(downloaded, producer, nanoseconds(gpu.per_download + moving));
  for (const int reader : readers) {
    cut.add_edge(uploaded, reader, MinCut::kNever);
    cut.add_edge(reader, downloaded, MinCut::kNever);
  }
}

void place_by_cost(Schedule& schedule, const std::vector<bool>& is_fixed, const Costs& costs) {
  MinCut cut;
  std::vector<int> nodes;
  std::vector<int> producers(schedule.storages.size(), kCpu);
  std::vector<std::vector<int>> readers(schedule.storages.size());
  for (const Task& task : schedule.tasks) {
    const int node = !is_fixed[nodes.size()] ? cut.add_node()
                     : task.side == kHost    ? kCpu
                                             : MinCut::kSink;
    nodes.push_back(producers[task.output] = node);
    for (const int input : task.inputs) readers[input].push_back(node);
    if (node == kCpu || node == MinCut::kSink) continue;
    cut.add_edge(kCpu, node, nanoseconds(seconds_for(task, costs.gpu)));
    cut.add_edge(node, MinCut::kSink, nanoseconds(seconds_for(task, costs.cpu)));
  }
  for (const StoredValue& output : schedule.outputs) readers[output.storage].push_back(kCpu);
  for (std::size_t storage = 0; storage < readers.size(); ++storage) {
    const Storage& source = schedule.storages[storage];
    if (source.constant || source.per_shape >= 0) continue;  // These are uploaded once.
    add_transfers(cut, producers[storage], readers[storage], source.bytes.example(), costs.gpu);
  }

  const std::vector<bool> on_gpu = cut.solve();
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    if (is_fixed[i]) continue;
    Task& task = schedule.tasks[i];
    task.side = on_gpu[nodes[i]] ? kGpu : kHost;
    task.reason = fmt::format(
        "cheapest with transfers counted; by itself about {:.0f} us on the CPU and {:.0f} us on "
        "the GPU",
        1e6 * seconds_for(task, costs.cpu), 1e6 * seconds_for(task, costs.gpu));
  }
}

}  // namespace

void place(Schedule& schedule, const PlacementPolicy& policy, const Backend& device) {
  if (device.is_host()) {
    for (Task& task : schedule.tasks) task.reason = "the session uses no GPU";
    return;
  }
  std::vector<bool> is_fixed;
  is_fixed.reserve(schedule.tasks.size());
  for (Task& task : schedule.tasks) is_fixed.push_back(place_by_rule(task, policy));
  if (!policy.costs) return;
  place_by_cost(schedule, is_fixed, *policy.costs);
  schedule.depends_on_sizes = true;
}

}  // namespace tercet
