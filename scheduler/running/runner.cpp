#include "scheduler/running/runner.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "scheduler/direct.hpp"
#include "scheduler/verification/verify.hpp"

namespace tercet {
namespace {

constexpr std::size_t kMostWarnings = 16;

bool is_the_devices_fault(const Error& error) {
  return error.code() == ErrorCode::DeviceFailure || error.code() == ErrorCode::OutOfMemory;
}

std::vector<Tensor> allocate_outputs(const Plan& plan, const Targets& targets,
                                     bool stay_on_device) {
  std::vector<Tensor> outputs;
  outputs.reserve(plan.output_infos().size());
  for (const TensorInfo& info : plan.output_infos()) {
    outputs.push_back(allocate_tensor(
        info, stay_on_device && info.type != DataType::String ? targets.device : targets.cpu));
  }
  return outputs;
}

void expect_outputs(const GraphState& graph, const Plan& plan, std::span<const Tensor> inputs,
                    std::span<const Tensor> outputs) {
  if (outputs.size() != graph.outputs.size()) {
    reject("the number of outputs is {}, but the graph gives {}", outputs.size(),
           graph.outputs.size());
  }
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const std::string& name = graph.outputs[i].name;
    if (outputs[i].info() != plan.output_infos()[i]) {
      reject("output {} is {}, but these inputs give {}", quote(name), outputs[i].info(),
             plan.output_infos()[i]);
    }
    const TensorState& output = Internal::state(outputs[i]);
    if (output.tape) reject("a Session cannot run inside Graph::capture");
    const auto overlaps_it = [&](const Tensor& other) {
      return overlap(*Internal::state(other).buffer, Internal::state(other).view, *output.buffer,
                     output.view);
    };
    if (std::any_of(inputs.begin(), inputs.end(), overlaps_it) ||
        std::any_of(outputs.begin(), outputs.begin() + i, overlaps_it)) {
      reject("output {} overlaps an input or another output", quote(name));
    }
  }
}

}  // namespace

Runner::Runner(const GraphState& graph, const RunSettings& settings)
    : folded_(fold_constants(graph, settings.targets.cpu)),
      on_device_{{folded_, settings}},
      on_cpu_{{folded_,
               {.targets = {settings.targets.cpu, settings.targets.cpu},
                .zero_copy = settings.zero_copy,
                .precision = settings.precision,
                .winograd = settings.winograd,
                .splits_left = settings.splits_left}}},
      warnings_(settings.warnings) {}

bool Runner::run_plan(const Plan& plan, Route& route, std::span<const Tensor> inputs,
                      std::span<const Tensor> outputs) {
  const RunSettings& settings = route.planner.settings();
  const bool verifies = settings.placement.is_verified && !settings.targets.device->is_host();
  const std::vector<Tensor> verified =
      verifies ? run_verified(folded_.graph, route.planner.program_for(inputs), inputs,
                              settings.targets, settings.placement)
               : std::vector<Tensor>();
  if (const std::optional<Overflow> overflow =
          plan.run(inputs, outputs, FramePool::Lease(route.frames).frame(), settings.zero_copy)) {
    for (const int node : route.planner.keep_wide(overflow->nodes)) {
      add_warning(folded_.graph.describe(node).append(kOverflowWarning));
    }
    return false;
  }
  if (verifies) expect_same_outputs(folded_.graph, outputs, verified, settings.targets);
  return true;
}

template <class Request>
auto Runner::with_recovery(const Request& request) {
  const Backend& device = *settings().targets.device;
  if (settings().strict || device.is_host()) return request(on_device_);
  if (!has_failed_) {
    try {
      return request(on_device_);
    } catch (const Error& error) {
      if (!is_the_devices_fault(error)) throw;
      warn(error);
    }
  }
  try {
    return request(on_cpu_);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::DeviceFailure) throw;
    fail(error.code(), "cannot recover on the CPU, since a tensor is only on {}: {}",
         device.info().name, error.what());
  }
}

void Runner::warn(const Error& error) {
  // Memory may be free next time. A lost device or a kernel that does not compile stays so.
  const bool is_lasting = error.code() == ErrorCode::DeviceFailure;
  std::string warning = fmt::format(
      "{} failed, so {} on the CPU{}: {}", settings().targets.device->info().name,
      is_lasting ? "the session now runs" : "a request ran",
      settings().placement.is_verified ? ", where nothing is verified" : "", error.what());
  add_warning(std::move(warning));
  if (is_lasting) has_failed_ = true;
}

void Runner::add_warning(std::string warning) {
  const std::scoped_lock lock(mutex_);
  if (warnings_.size() < kMostWarnings &&
      std::find(warnings_.begin(), warnings_.end(), warning) == warnings_.end()) {
    warnings_.push_back(std::move(warning));
  }
}

std::vector<std::string> Runner::warnings() const {
  const std::scoped_lock lock(mutex_);
  return warnings_;
}

std::vector<Tensor> Runner::run(std::span<const Tensor> inputs, bool stay_on_device) {
  return with_recovery([&](Route& route) {
    while (true) {
      const std::shared_ptr<const Plan> plan = route.planner.plan_for(inputs);
      std::vector<Tensor> outputs =
          allocate_outputs(*plan, route.planner.settings().targets, stay_on_device);
      if (run_plan(*plan, route, inputs, outputs)) return outputs;
    }
  });
}

void Runner::run_into(std::span<const Tensor> inputs, std::span<const Tensor> outputs) {
  with_recovery([&](Route& route) {
    while (true) {
      const std::shared_ptr<const Plan> plan = route.planner.plan_for(inputs);
      expect_outputs(folded_.graph, *plan, inputs, outputs);
      if (run_plan(*plan, route, inputs, outputs)) return;
    }
  });
}

}  // namespace tercet
