#include "scheduler/planning/unfolding.hpp"

#include <unordered_set>

#include "core/fail.hpp"
#include "core/operators/definition.hpp"

namespace tercet {
namespace {

// Shapes, axes and flags are far smaller than this.
constexpr std::int64_t kMostElementsOnHost = 256;

// Whether `entry` depends on an operator of a node before `node` that reads a large tensor.
bool takes_real_work(std::span<const TapeEntry> entries, int entry, int node) {
  std::unordered_set<int> seen;
  for (std::vector<int> pending{entry}; !pending.empty();) {
    const auto* call = std::get_if<TapeEntry::Call>(&entries[pending.back()].source);
    pending.pop_back();
    if (call == nullptr) continue;
    for (const int operand : call->operands) {
      const bool is_large = entries[operand].info.shape.product() > kMostElementsOnHost;
      if (is_large && call->node != node && !is_view_operator(call->op)) return true;
      if (seen.insert(operand).second) pending.push_back(operand);
    }
  }
  return false;
}

}  // namespace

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
  int current = -1;
  Unfolder unfolder(folded, infos_of(inputs), [&](std::span<const TapeEntry> entries, int entry) {
    if (takes_real_work(entries, entry, current)) throw SplitNeeded(current);
    return reads.emplace_back(HostRead{entry, host.read(entries, entry)}).value;
  });
  for (const int node : folded.nodes) {
    current = node;
    in_context([&] { return folded.graph.describe(node); }, [&] { unfolder.unfold(node); });
  }
  Program program = unfolder.finish();
  program.reads = std::move(reads);
  return program;
}

}  // namespace tercet
