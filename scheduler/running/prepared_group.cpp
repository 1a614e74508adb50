#include "scheduler/running/prepared_group.hpp"

#include <algorithm>

#include "core/base/fail.hpp"
#include "scheduler/work.hpp"

namespace tercet {
namespace {

using Part = PreparedOperator::Part;

// A rough count, of which the first figure was measured on MiniLM. A recurrence may have a kernel
// or a dispatch for each step.
std::size_t bytes_held_for(const Part& part) {
  constexpr std::size_t kPerRoutine = 6000;
  constexpr std::size_t kPerLaunch = 300;
  return kPerRoutine + kPerLaunch * static_cast<std::size_t>(work_of(part.spec).launches);
}

bool reads_constants_alike(const Part& a, const Part& b) {
  const auto packs_alike = [&](const Packing& x, const Packing& y) {
    return x.input == y.input && x.form == y.form &&
           a.spec.inputs[x.input] == b.spec.inputs[y.input];
  };
  return a.sources == b.sources &&
         std::ranges::equal(a.routine.packings, b.routine.packings, packs_alike);
}

PreparedGroup::Constants constants_for(const Part& part, std::span<const int> inputs,
                                       std::span<const Slot> slots, Backend& device, Backend& cpu,
                                       DeviceWeights& weights) {
  PreparedGroup::Constants constants;
  for (const int source : part.sources) constants.bound.push_back(slots[inputs[source]].constant);
  const std::vector<Packing>& packings = part.routine.packings;
  if (!packings.empty()) constants.on_host = constants.bound;
  for (int input = 0; input < std::ssize(part.sources); ++input) {
    BufferPtr& bound = constants.bound[input];
    if (!bound) continue;
    const auto packing = std::ranges::find(packings, input, &Packing::input);
    bound = packing != packings.end()
                ? weights.packed(constants.on_host, part.spec.inputs[input], *packing, cpu, device)
            : device.is_host() ? aligned(bound)
                               : weights.copy_of(bound, cpu, device);
  }
  return constants;
}

}  // namespace

PreparedGroup::PreparedGroup(const CompiledStage& compiled, int group, const ExtentValues& extents,
                             const Targets& targets, DeviceWeights& weights,
                             const PreparedGroup* earlier) {
  const CompiledStage::TaskGroup& tasks = compiled.groups[group];
  const auto task_at = [&](int step) -> const auto& {
    return std::get<CompiledStage::Compute>(compiled.steps[step]);
  };
  const BackendPtr& device = targets.on(tasks.side);
  prepared_ = in_context([&] { return describe_task(task_at(tasks.steps[0]).provenance); },
                         [&] {
                           return std::make_shared<const PreparedOperator>(
                               device, tasks.computation.launches_at(extents));
                         });
  for (const Part& part : prepared_->parts()) bytes_ += bytes_held_for(part);
  if (earlier != nullptr &&
      std::ranges::equal(prepared_->parts(), earlier->prepared_->parts(), reads_constants_alike)) {
    constants_ = earlier->constants_;
    return;
  }
  std::vector<Constants> constants;
  for (const int step : tasks.steps) {
    for (const Part& part : prepared_->parts())
      constants.push_back(constants_for(part, task_at(step).inputs, compiled.memory.slots, *device,
                                        *targets.cpu, weights));
  }
  constants_ = std::make_shared<const std::vector<Constants>>(std::move(constants));
}

std::string describe_task(const Provenance& provenance) {
  const std::vector<int>& nodes = provenance.nodes;
  if (nodes.empty()) return "copying an output";
  const std::string first = provenance.graph->describe(nodes[0]);
  return nodes.size() == 1 ? first : fmt::format("{}, fused with {} more", first, nodes.size() - 1);
}

}  // namespace tercet
