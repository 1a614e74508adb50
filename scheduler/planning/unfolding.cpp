#include "scheduler/planning/unfolding.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "scheduler/direct.hpp"

namespace tercet {

Unfolder::Unfolder(const GraphState& graph, std::span<const TensorInfo> inputs,
                   const BackendPtr& cpu, Tape::Reader reader)
    : graph_(graph), tape_(std::make_shared<Tape>(std::move(reader))), values_(graph.value_count) {
  for (const auto& [value, constant] : graph.constants) values_[value] = transfer(constant, cpu);
  for (int i = 0; i < std::ssize(inputs); ++i) {
    if (inputs[i].type == DataType::Undefined) continue;
    values_[graph.input_values[i]] = tape_->add_input(i, inputs[i]);
  }
}

bool Unfolder::can_unfold(int node) const {
  const std::vector<int>& inputs = graph_.nodes[node].inputs;
  return std::all_of(inputs.begin(), inputs.end(),
                     [&](int value) { return value == kNoValue || values_[value].defined(); });
}

void Unfolder::unfold(int node) {
  const Node& definition = graph_.nodes[node];
  std::vector<Tensor> inputs;
  inputs.reserve(definition.inputs.size());
  for (const int value : definition.inputs) {
    inputs.push_back(value == kNoValue ? Tensor() : values_[value]);
  }
  tape_->enter_node(node);
  const std::vector<Tensor> outputs = definition.lower(inputs);
  for (std::size_t i = 0; i < definition.outputs.size(); ++i) {
    if (definition.outputs[i] == kNoValue) continue;
    if (i >= outputs.size()) reject("it names output {}, but has only {}", i, outputs.size());
    values_[definition.outputs[i]] = outputs[i];
  }
}

Program Unfolder::finish() {
  std::vector<int> outputs;
  for (const int value : graph_.output_values) {
    if (values_[value].defined()) outputs.push_back(tape_->entry_of(values_[value]));
  }
  return {tape_->close(), std::move(outputs)};
}

Program unfold_graph(const GraphState& graph, std::span<const Tensor> inputs,
                     const BackendPtr& cpu) {
  HostValues host(inputs, cpu);
  std::vector<HostRead> reads;
  Unfolder unfolder(graph, infos_of(inputs), cpu,
                    [&](std::span<const TapeEntry> entries, int entry) {
                      return reads.emplace_back(HostRead{entry, host.read(entries, entry)}).value;
                    });
  for (int node = 0; node < std::ssize(graph.nodes); ++node) {
    in_context([&] { return graph.describe(node); }, [&] { unfolder.unfold(node); });
  }
  Program program = unfolder.finish();
  program.reads = std::move(reads);
  return program;
}

}  // namespace tercet
