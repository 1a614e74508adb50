#include "scheduler/planning/unfolding.hpp"

#include <unordered_set>

#include "core/fail.hpp"
#include "core/operators/definition.hpp"

namespace tercet {
namespace {

// Shapes, axes and flags are far smaller than this.
constexpr std::int64_t kMostElementsOnHost = 256;

// The nodes before `node` that work on large tensors to give `entry`. What is in `seen` is passed
// over.
std::set<int> real_work_for(std::span<const TapeEntry> entries, int entry, int node,
                            std::unordered_set<int>& seen) {
  std::set<int> nodes;
  for (std::vector<int> pending{entry}; !pending.empty();) {
    const auto* call = std::get_if<TapeEntry::Call>(&entries[pending.back()].source);
    pending.pop_back();
    if (call == nullptr) continue;
    for (const int operand : call->operands) {
      const bool is_large = entries[operand].info.shape.product() > kMostElementsOnHost;
      if (is_large && call->node != node && !is_view_operator(call->op)) nodes.insert(call->node);
      if (seen.insert(operand).second) pending.push_back(operand);
    }
  }
  return nodes;
}

}  // namespace

bool is_weight(const Tensor& constant) { return constant.size() > kMostElementsOnHost; }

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

void Unfolder::lift_weights_of(int node) {
  const Node& definition = graph_.nodes[node];
  for (const int input : definition.inputs) {
    if (input == kNoValue || Internal::state(values_[input]).tape) continue;
    if (is_weight(values_[input]) || (definition.is_never_folded && input == definition.inputs[0]))
      values_[input] = tape_->add_constant(values_[input]);
  }
}

Program Unfolder::finish() {
  std::vector<int> outputs;
  for (const int value : graph_.output_values) {
    if (values_[value].defined()) outputs.push_back(tape_->entry_of(values_[value]));
  }
  return {tape_->close(), std::move(outputs)};
}

Program unfold_graph(const FoldedGraph& folded, std::span<const Tensor> inputs,
                     const BackendPtr& cpu, bool may_split) {
  std::unordered_set<int> seen;
  HostValues host(inputs, cpu);
  std::vector<HostRead> reads;
  int current = -1;
  Unfolder unfolder(folded, infos_of(inputs), [&](std::span<const TapeEntry> entries, int entry) {
    if (std::set<int> first = real_work_for(entries, entry, current, seen);
        may_split && !first.empty())
      throw SplitNeeded(std::move(first));
    return reads.emplace_back(HostRead{entry, host.read(entries, entry)}).value;
  });
  for (const int node : folded.nodes) {
    current = node;
    unfolder.lift_weights_of(node);
    in_context([&] { return folded.graph.describe(node); }, [&] { unfolder.unfold(node); });
  }
  Program program = unfolder.finish();
  program.reads = std::move(reads);
  return program;
}

}  // namespace tercet
