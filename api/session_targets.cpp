#include "api/session_targets.hpp"

#include <algorithm>

#include "api/backends.hpp"
#include "core/base/fail.hpp"
#include "core/base/forks.hpp"

namespace tercet {
namespace {

DeviceOptions device_options(const SessionOptions& options) {
  return {options.threads, options.limits, options.tuning_file, options.tune};
}

std::vector<std::string> hardware_gpus() {
  std::vector<std::string> names;
  for (const DeviceInfo& info : list_devices()) {
    if (info.kind != DeviceKind::Cpu && !info.is_software) names.push_back(info.name);
  }
  return names;
}

// A yardstick between GPUs, or between one GPU's two drivers: a small convolutional network.
double seconds_for_a_network(const DeviceCosts& costs) {
  return 60 * costs.per_launch + 5e7 * costs.per_byte + 1e9 * costs.per_flop.back();
}

// The GPU that a pin names, or else the fastest real one, or else the CPU.
void choose_by_cost(RunSettings& settings, const SessionOptions& options) {
  const auto pin = std::find_if(options.pins.begin(), options.pins.end(),
                                [](const Pin& each) { return each.device != "cpu"; });
  const bool is_named = pin != options.pins.end();
  const BackendPtr& host = settings.targets.cpu;
  settings.targets.device = host;
  if (!is_named && !can_use_gpu_drivers())
    settings.warnings.emplace_back("no GPU is used, since the drivers were loaded before fork()");
  std::optional<Costs>& best = settings.placement.costs;
  for (const std::string& name : is_named ? std::vector{pin->device} : hardware_gpus()) {
    try {
      const BackendPtr gpu = open_backend(name, {.limits = options.limits});
      const DeviceCosts costs = costs_of(gpu, host);
      if (best && seconds_for_a_network(best->gpu) <= seconds_for_a_network(costs)) continue;
      best = Costs{costs_of(host, host), costs};
      settings.targets.device = gpu;
    } catch (const Error& error) {
      if (is_named) throw;
      settings.warnings.push_back(fmt::format("{} is not used: {}", name, error.what()));
    }
  }
  // Only now, so that the probes are not tuned, and a bad file is not taken for a bad GPU.
  BackendPtr& chosen = settings.targets.device;
  if (!chosen->is_host()) chosen = open_backend(chosen->info().name, device_options(options));
}

Side side_of(const Pin& pin, const Backend& device) {
  if (pin.device == "cpu") return kHost;
  const std::string& name = device.info().name;
  if (name != pin.device && !name.starts_with(pin.device + ":")) {
    reject("node {} is pinned to {}, but the session runs on {}", quote(pin.node),
           quote(pin.device), name);
  }
  return kGpu;
}

Pins resolve_pins(const GraphState& graph, const std::vector<Pin>& pins, const Backend& device) {
  Pins sides;
  for (const Pin& pin : pins) {
    bool is_known = false;
    for (int node = 0; node < graph.node_count(); ++node) {
      if (graph.name_of(node) != pin.node) continue;
      if (graph.node(node).role == Operation::Role::Repeats)
        reject("{} cannot be pinned; pin the nodes of its body", graph.describe(node));
      sides[node] = side_of(pin, device);
      is_known = true;
    }
    if (!is_known) reject("there is no node {} to pin", quote(pin.node));
  }
  return sides;
}

void expect_opened_as(const DeviceInfo& device, const SessionOptions& options) {
  const bool is_cpu = device.kind == DeviceKind::Cpu;
  if (is_cpu && options.threads != 0 && options.threads != device.threads) {
    reject("threads is {}, but the device was opened with {}; give its name instead",
           options.threads, device.threads);
  }
  if (!is_cpu && !options.limits.empty() && options.limits != device.limits) {
    reject("limits are {}, but the device was not opened with them; give its name instead",
           quote(options.limits));
  }
  if (!is_cpu && (options.tune || !options.tuning_file.empty()))
    reject("tuning belongs to an open device; give it to Device::open, or give the device's name");
}

}  // namespace

RunSettings settings_for(const GraphState& graph, BackendPtr device,
                         const SessionOptions& options) {
  RunSettings settings{.targets = {std::move(device), open_backend("cpu", {options.threads})},
                       .strict = options.strict,
                       .zero_copy = options.zero_copy,
                       .precision = options.precision,
                       .winograd = options.winograd,
                       .seed = options.seed};
  settings.placement.avoided = AvoidedKernels(options.avoid);
  settings.placement.is_verified = options.verify;
  Targets& targets = settings.targets;
  if (targets.device) {
    expect_opened_as(targets.device->info(), options);
    if (targets.device->is_host()) targets.cpu = targets.device;
  } else if (options.device == "auto") {
    choose_by_cost(settings, options);
  } else {
    targets.device = options.device == "cpu"
                         ? targets.cpu
                         : open_backend(options.device, device_options(options));
  }
  if (options.verify && targets.device->is_host()) {
    settings.warnings.emplace_back(
        "nothing is verified: that compares a GPU with the CPU, and the session uses no GPU");
  }
  settings.placement.pins = resolve_pins(graph, options.pins, *targets.device);
  return settings;
}

}  // namespace tercet
