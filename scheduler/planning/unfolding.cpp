#include "scheduler/planning/unfolding.hpp"

#include "core/fail.hpp"

namespace tercet {

Unfolder::Unfolder(const FoldedGraph& folded, std::span<const TensorInfo> inputs,
                   Tape::Reader reader)
    : graph_(folded.graph), tape_(std::make_shared<Tape>(std::move(reader))), values_(folded) {
  for (int i = 0; i < std::ssize(inputs); ++i) {
    if (inputs[i].type == DataType::Undefined) continue;
    values_[graph_.input_values[i]] = tape_->add_input(i, inputs[i]);
  }
}

void Unfolder::unfold(int node) {
  tape_->enter_node(node);
  values_.lower(node);
}

Program Unfolder::finish() {
  std::vector<int> outputs;
  for (const int value : graph_.output_values) {
    if (values_[value].defined()) outputs.push_back(tape_->entry_of(values_[value]));
  }
  return {tape_->close(), std::move(outputs)};
}

Program unfold_graph(const FoldedGraph& folded, std::span<const Tensor> inputs,
                     const BackendPtr& cpu) {
  HostValues host(inputs, cpu);
  std::vector<HostRead> reads;
  Unfolder unfolder(folded, infos_of(inputs), [&](std::span<const TapeEntry> entries, int entry) {
    return reads.emplace_back(HostRead{entry, host.read(entries, entry)}).value;
  });
  for (const int node : folded.nodes) {
    in_context([&] { return folded.graph.describe(node); }, [&] { unfolder.unfold(node); });
  }
  Program program = unfolder.finish();
  program.reads = std::move(reads);
  return program;
}

}  // namespace tercet
