#include "scheduler/planning/listing.hpp"

#include <algorithm>
#include <cstring>

#include "core/base/fail.hpp"
#include "core/base/number_text.hpp"
#include "core/kernels/kernel_steps.hpp"
#include "core/operators/attributes.hpp"

namespace tercet {
namespace {

template <class Items, class TextOf>
std::string separated(const Items& items, const TextOf& text_of) {
  std::string text;
  for (const auto& item : items) text.append(text.empty() ? "" : ", ").append(text_of(item));
  return text;
}

std::string entry_name(int entry) { return fmt::format("%{}", entry); }

std::string comment_on(const GraphState& graph, std::vector<int> nodes) {
  std::erase_if(nodes, [](int node) { return node < 0; });
  if (nodes.empty()) return {};
  return "  # " + separated(nodes, [&](int node) { return quote(graph.name_of(node)); });
}

// With its value, if that is one real number.
std::string constant_text(const Tensor& constant) {
  const TensorState& state = Internal::state(constant);
  const std::optional<std::uint64_t> bits = uniform_bits(*state.buffer, state.view);
  if (!bits) return "constant";
  return visit_vector_type(constant.type(), [&]<class T>(std::type_identity<T>) {
    T value;
    std::memcpy(static_cast<void*>(&value), &*bits, sizeof(value));
    if constexpr (std::is_integral_v<T>) {
      return fmt::format("constant {}", value);
    } else {
      return "constant " + float_text(value);
    }
  });
}

std::string input_text(const GraphState& graph, int value) {
  const auto input = std::ranges::find(graph.input_values, value);
  if (input == graph.input_values.end()) return graph.describe_value(value);
  return "input " + quote(graph.inputs[input - graph.input_values.begin()].name);
}

std::string call_text(const TapeEntry::Call& call) {
  const std::string attributes = attributes_of(call.op);
  return fmt::format("{}({}{}{})", name_of(call.op), separated(call.operands, entry_name),
                     attributes.empty() ? "" : ", ", attributes);
}

std::string storage_name(const Schedule& schedule, int number) {
  const Storage& storage = schedule.storages[number];
  return storage.constant     ? "constant"
         : storage.input >= 0 ? fmt::format("input {}", storage.input)
                              : fmt::format("${}", number);
}

}  // namespace

std::string heading_of(const Regions& regions, const Stage& stage) {
  const GraphState& graph = regions.graph();
  const auto [loop, place] = stage.next;
  const auto repeats = std::ranges::find_if(graph.nodes, [loop = loop](const Node& node) {
    return node.role == Node::Role::Repeats && node.repeated_loop == loop;
  });
  const std::string region =
      loop == kNoLoop
          ? "the graph"
          : "the body of " + graph.describe(static_cast<int>(repeats - graph.nodes.begin()));
  return fmt::format("a stage of {}, up to {}", region,
                     stage.end == Stage::End::OfRegion
                         ? "its end"
                         : graph.describe(regions.of(loop).nodes[place]));
}

std::string listing_of(const GraphState& graph, const Stage& stage, const Program& program) {
  const Program live = part_behind(program, program.outputs);
  std::string text;
  for (int entry = 0; entry < std::ssize(live.entries); ++entry) {
    const auto& [info, source] = live.entries[entry];
    const TapeEntry::Call* call = live.call_at(entry);
    const auto* input = std::get_if<TapeEntry::Input>(&source);
    const std::string origin = call != nullptr    ? call_text(*call)
                               : input != nullptr ? input_text(graph, stage.inputs[input->number])
                                                  : constant_text(std::get<Tensor>(source));
    text += fmt::format("    {} = {} : {}{}\n", entry_name(entry), origin, info,
                        call != nullptr ? comment_on(graph, {call->node}) : "");
  }
  return text + fmt::format("    return [{}]\n", separated(live.outputs, entry_name));
}

std::string listing_of(const GraphState& graph, const Schedule& schedule, const Backend& device) {
  const auto storage = [&](int number) { return storage_name(schedule, number); };
  std::string text;
  for (const Task& task : schedule.tasks) {
    KernelSteps steps;
    for (const Launch& launch : task.launches) {
      for (std::string& step : steps_of(launch.spec)) {
        if (std::ranges::count(steps, step) == 0) steps.push_back(std::move(step));
      }
    }
    text += fmt::format("    {} = {}({}) : {} on {}{}\n", storage(task.output),
                        steps.empty() ? "nothing" : name_of(steps), separated(task.inputs, storage),
                        task.output_info, task.side == kHost ? "cpu" : device.info().name,
                        comment_on(graph, task.nodes));
  }
  const auto output = [&](const StoredValue& value) { return storage(value.storage); };
  return text + fmt::format("    return [{}]\n", separated(schedule.outputs, output));
}

}  // namespace tercet
