#include "scheduler/compiling/listing.hpp"

#include <algorithm>

#include "core/base/fail.hpp"
#include "core/extents/extent_text.hpp"
#include "core/ir/printer.hpp"
#include "core/kernels/kernel_steps.hpp"

namespace tercet {
namespace {

std::string storage_name(const Schedule& schedule, int number) {
  const Storage& storage = schedule.storages[number];
  return storage.constant         ? "constant"
         : storage.input >= 0     ? fmt::format("input {}", storage.input)
         : storage.per_shape >= 0 ? fmt::format("per shape {}", storage.per_shape)
                                  : fmt::format("${}", number);
}

std::string listing_of_tasks(const GraphState& graph, const Schedule& schedule,
                             const Backend& device) {
  const auto storage = [&](int number) { return storage_name(schedule, number); };
  std::string text;
  for (const Task& task : schedule.tasks) {
    KernelSteps steps;
    for (const Launch& launch : task.launches) {
      for (std::string& step : steps_of(launch.spec)) {
        if (std::ranges::count(steps, step) == 0) steps.push_back(std::move(step));
      }
    }
    text +=
        fmt::format("    {} = {}({}) : {} on {}{}\n", storage(task.output),
                    steps.empty() ? "nothing" : name_of(steps),
                    comma_separated(task.inputs, storage), formula_text(task.computation.result),
                    task.side == kHost ? "cpu" : device.info().name, comment_on(graph, task.nodes));
  }
  const auto output = [&](const StoredValue& value) { return storage(value.storage); };
  return text + fmt::format("    return [{}]\n", comma_separated(schedule.outputs, output));
}

}  // namespace

std::string heading_of(const Regions& regions, const Stage& stage, const SymbolTable& symbols) {
  const GraphState& graph = regions.graph();
  const auto [loop, place] = stage.next;
  const auto repeats = std::ranges::find(graph.program.operations, loop, &Operation::repeated_loop);
  const std::string guards = comma_separated(guard_texts(symbols), std::identity());
  return fmt::format("a stage of {}, up to {}\n{}",
                     loop == kNoLoop ? "the graph" : "the body of " + graph.describe(repeats->node),
                     place == std::ssize(regions.of(loop).nodes)
                         ? "its end"
                         : graph.describe(regions.of(loop).nodes[place]),
                     guards.empty() ? "" : "  where " + guards + "\n");
}

std::string listing_of(const GraphState& graph, const Stage& stage, const Program& program) {
  std::vector<int> inputs(stage.signature.inputs.size());
  std::ranges::transform(stage.signature.inputs, inputs.begin(), &Signature::Input::value);
  return text_of(part_behind(program, program.outputs), graph, inputs);
}

std::string listing_after_passes(const GraphState& graph, const Stage& stage,
                                 const Program& program, const Program& per_shape,
                                 const Schedule& schedule, const Backend& device) {
  return fmt::format("  after them:\n{}{}  fused:\n{}", listing_of(graph, stage, program),
                     per_shape.outputs.empty()
                         ? ""
                         : "  once for each shape:\n" + listing_of(graph, stage, per_shape),
                     listing_of_tasks(graph, schedule, device));
}

}  // namespace tercet
