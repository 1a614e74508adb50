#include "scheduler/planning/unfolding.hpp"

#include <algorithm>
#include <climits>
#include <unordered_map>
#include <utility>

#include "core/fail.hpp"
#include "core/operators/definition.hpp"

namespace tercet {
namespace {

// Shapes, axes and flags are far smaller than this.
constexpr std::int64_t kMostElementsOnHost = 256;

struct ReadMustWait : std::exception {};

// Follows a growing tape, to tell which of its values the host may work out.
class WorkLedger {
 public:
  explicit WorkLedger(const GraphState& graph) : graph_(graph) {}

  void catch_up(std::span<const TapeEntry> entries) {
    while (origins_.size() < entries.size())
      origins_.push_back(origin_of(entries[origins_.size()], entries));
  }

  bool is_constant(int entry) const { return origins_[entry].is_constant; }
  bool needs_work_before(int entry, int node) const { return origins_[entry].first_worker < node; }
  /// The nodes that do work for the device.
  const std::set<int>& workers() const { return workers_; }

  /// Those of them that `entry` depends on, but for work that an earlier call has listed.
  std::set<int> take_workers_behind(int entry, std::span<const TapeEntry> entries) {
    std::set<int> nodes;
    for (std::vector<int> pending{entry}; !pending.empty();) {
      const int next = pending.back();
      pending.pop_back();
      Origin& origin = origins_[next];
      if (origin.first_worker == INT_MAX || std::exchange(origin.is_listed, true)) continue;
      const auto& call = std::get<TapeEntry::Call>(entries[next].source);
      if (origin.is_work) nodes.insert(call.node);
      pending.insert(pending.end(), call.operands.begin(), call.operands.end());
    }
    return nodes;
  }

 private:
  struct Origin {
    bool is_constant;
    int first_worker = INT_MAX;
    bool is_work = false;
    bool is_listed = false;
  };

  Origin origin_of(const TapeEntry& entry, std::span<const TapeEntry> entries) {
    Origin origin{!std::holds_alternative<TapeEntry::Input>(entry.source)};
    const auto* call = std::get_if<TapeEntry::Call>(&entry.source);
    if (call == nullptr) return origin;
    bool is_work = graph_.nodes[call->node].role == Node::Role::Counts;
    for (const int operand : call->operands) {
      origin.is_constant &= origins_[operand].is_constant;
      origin.first_worker = std::min(origin.first_worker, origins_[operand].first_worker);
      is_work |= entries[operand].info.shape.product() > kMostElementsOnHost;
    }
    origin.is_work = is_work && !origin.is_constant && !is_view_operator(call->op);
    if (origin.is_work) {
      origin.first_worker = std::min(origin.first_worker, call->node);
      workers_.insert(call->node);
    }
    return origin;
  }

  const GraphState& graph_;
  std::vector<Origin> origins_;
  std::set<int> workers_;
};

// One call of unfold_graph().
class GraphUnfolding {
 public:
  GraphUnfolding(const FoldedGraph& folded, std::span<const Tensor> inputs, const BackendPtr& cpu,
                 bool may_split)
      : folded_(folded),
        cpu_(cpu),
        may_split_(may_split),
        ledger_(folded.graph),
        host_(inputs, cpu),
        unfolder_(folded, infos_of(inputs),
                  [this](auto entries, int entry) { return read(entries, entry); }) {}

  Program run() {
    for (const int node : folded_.nodes) visit(node);
    // The first part of a split graph may hand over a value from a branch that is not taken.
    NodeValues& values = unfolder_.values();
    for (const int output : folded_.graph.output_values) {
      if (values.is_known(output) && !values[output].defined())
        values.set(output, allocate_tensor({DataType::Bool, {0}}, cpu_));
    }
    Program program = unfolder_.finish();
    if (!waiting_.empty()) {
      ledger_.catch_up(program.entries);
      std::set<int> first = ledger_.workers();
      for (const int node : waiting_) first.erase(node);
      throw SplitNeeded(std::move(first));
    }
    program.reads = std::move(reads_);
    program.done_on_host = std::move(done_on_host_);
    return program;
  }

 private:
  // Going on past a node that must wait lets one split serve all that are independent of each
  // other.
  void visit(int node) {
    NodeValues& values = unfolder_.values();
    const NodeValues::Reach reach = values.reach_of(node);
    if (reach == NodeValues::Reach::NotTaken) return values.skip(node);
    if (reach == NodeValues::Reach::Undecided || !values.has_inputs_of(node))
      return values.put_off(node);
    node_ = node;
    unfolder_.lift_weights_of(node);
    try {
      in_context([&] { return folded_.graph.describe(node); }, [&] { unfolder_.unfold(node); });
    } catch (const ReadMustWait&) {
      waiting_.push_back(node);
    }
  }

  Tensor read(std::span<const TapeEntry> entries, int entry) {
    ledger_.catch_up(entries);
    if (may_split_ && ledger_.needs_work_before(entry, node_)) throw ReadMustWait();
    Tensor& value = values_read_[entry];
    if (value.defined()) return value;
    done_on_host_.merge(ledger_.take_workers_behind(entry, entries));
    value = host_.read(entries, entry);
    if (!ledger_.is_constant(entry)) reads_.push_back({entry, value});
    return value;
  }

  const FoldedGraph& folded_;
  const BackendPtr& cpu_;
  bool may_split_;
  WorkLedger ledger_;
  HostValues host_;
  std::unordered_map<int, Tensor> values_read_;
  std::vector<HostRead> reads_;
  std::set<int> done_on_host_;
  std::vector<int> waiting_;
  int node_ = -1;
  Unfolder unfolder_;
};

}  // namespace

bool is_weight(const Tensor& constant) { return constant.size() > kMostElementsOnHost; }

Unfolder::Unfolder(const FoldedGraph& folded, std::span<const TensorInfo> inputs,
                   Tape::Reader reader)
    : graph_(folded.graph), tape_(std::make_shared<Tape>(std::move(reader))), values_(folded) {
  for (int i = 0; i < std::ssize(inputs); ++i) {
    if (inputs[i].type == DataType::Undefined) continue;
    values_.set(graph_.input_values[i], tape_->add_input(i, inputs[i]));
  }
}

void Unfolder::unfold(int node) {
  tape_->enter_node(node);
  values_.put_off(node);
  values_.lower(node);
}

void Unfolder::lift_weights_of(int node) {
  const Node& definition = graph_.nodes[node];
  for (const int input : definition.inputs) {
    if (input == kNoValue || !values_[input].defined() || Internal::state(values_[input]).tape)
      continue;
    if (is_weight(values_[input]) || (definition.is_never_folded && input == definition.inputs[0]))
      values_.set(input, tape_->add_constant(values_[input]));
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
  return GraphUnfolding(folded, inputs, cpu, may_split).run();
}

}  // namespace tercet
