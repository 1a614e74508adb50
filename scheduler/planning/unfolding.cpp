#include "scheduler/planning/unfolding.hpp"

#include <algorithm>
#include <climits>
#include <optional>
#include <set>
#include <unordered_map>

#include "core/base/fail.hpp"
#include "core/operators/definition.hpp"
#include "scheduler/direct.hpp"

namespace tercet {
namespace {

struct ReadMustWait : std::exception {};

// Follows a growing tape, to tell which of its values the host may work out.
class WorkLedger {
 public:
  struct Origin {
    bool is_constant;
    int first_work = INT_MAX;  // The first entry behind it that is work for the device.
  };

  explicit WorkLedger(const GraphState& graph) : graph_(graph) {}

  Origin origin_of(int entry, std::span<const TapeEntry> entries) {
    while (std::ssize(origins_) <= entry) origins_.push_back(next_origin(entries));
    return origins_[entry];
  }

 private:
  Origin next_origin(std::span<const TapeEntry> entries) const {
    const auto entry = static_cast<int>(origins_.size());
    Origin origin{!std::holds_alternative<TapeEntry::Input>(entries[entry].source)};
    const auto* call = std::get_if<TapeEntry::Call>(&entries[entry].source);
    if (call == nullptr) return origin;
    bool is_work = graph_.nodes[call->node].role == Node::Role::Counts;
    for (const int operand : call->operands) {
      origin.is_constant &= origins_[operand].is_constant;
      origin.first_work = std::min(origin.first_work, origins_[operand].first_work);
      is_work |= entries[operand].info.shape.product() > kMostElementsOnHost;
    }
    if (is_work && !origin.is_constant && !is_view_operator(call->op))
      origin.first_work = std::min(origin.first_work, entry);
    return origin;
  }

  const GraphState& graph_;
  std::vector<Origin> origins_;
};

// One call of unfold_stage().
class StageUnfolder {
 public:
  StageUnfolder(const Regions& regions, Position start, const RunValues& earlier,
                const BackendPtr& cpu)
      : regions_(regions),
        graph_(regions.graph()),
        earlier_(earlier),
        stage_{.next = start},
        ledger_(graph_),
        host_({}, cpu),
        tape_(std::make_shared<Tape>(
            [this](auto entries, int entry) { return read(entries, entry); })) {
    budget_.allow_for(regions.constant_bytes());
    if (start == Position()) tape_->reserve(2 * regions.of(kNoLoop).nodes.size());
  }

  UnfoldedStage unfold() && {
    const std::vector<int>& nodes = regions_.of(stage_.next.loop).nodes;
    while (stage_.next.place < std::ssize(nodes) && stage_.end == Stage::End::OfRegion)
      visit(nodes[stage_.next.place]);
    Program program = stage_.ends_graph() ? give_outputs() : hand_over(nodes);
    program.reads = std::move(reads_);
    return {std::move(stage_), std::move(program)};
  }

 private:
  // Moves on past the node, or ends the stage before it.
  void visit(int node) {
    const Node& definition = graph_.nodes[node];
    if (definition.role == Node::Role::Repeats && is_taken(definition.branch)) {
      stage_.end = Stage::End::AtLoop;
      return;
    }
    const std::size_t reads_before = reads_.size();
    try {
      if (is_taken(definition.branch)) unfold_floating_nodes(definition.inputs);
      lower(node);
    } catch (const ReadMustWait&) {
      reads_.resize(reads_before);
      stage_.end = Stage::End::AtRead;
      return;
    }
    ++stage_.next.place;
    std::ranges::remove_copy(definition.outputs, std::back_inserter(defined_), kNoValue);
    for (const int value : definition.inputs) {
      if (is_of_the_run(value) && !regions_.is_needed_from(stage_.next, value))
        values_.erase(value);
    }
  }

  bool is_of_the_run(int value) const {
    return value != kNoValue && !regions_.constant(value).defined() &&
           regions_.floating_node(value) == Regions::kNoNode;
  }

  bool is_taken(const Branch& branch) {
    if (branch.decision == kNoValue) return true;
    Tensor& decision = value_of(branch.decision);
    if (!decision.defined()) return false;
    if (Internal::state(decision).tape) decision = tape_->read(Internal::state(decision).entry);
    return (*Internal::state(decision).buffer->host_data() != std::byte{0}) == branch.side;
  }

  // The outputs of a node whose branch is not taken are undefined.
  void lower(int node) {
    const Node& definition = graph_.nodes[node];
    std::vector<Tensor> outputs(definition.outputs.size());
    if (is_taken(definition.branch)) {
      const std::vector<Tensor> inputs = inputs_of(definition);
      tape_->enter_node(node);
      first_entry_of_node_ = tape_->size();
      outputs = in_context([&] { return graph_.describe(node); },
                           [&] { return lower_node(definition, inputs); });
    }
    for (std::size_t i = 0; i < definition.outputs.size(); ++i) {
      if (definition.outputs[i] != kNoValue) values_[definition.outputs[i]] = outputs[i];
    }
  }

  std::vector<Tensor> inputs_of(const Node& node) {
    std::vector<Tensor> inputs(node.inputs.size());
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (node.inputs[i] == kNoValue) continue;
      Tensor& input = value_of(node.inputs[i]);
      if (is_to_be_recorded(node, node.inputs[i], input)) input = tape_->add_constant(input);
      inputs[i] = input;
    }
    return inputs;
  }

  // Those behind the values. Returns the values that they give.
  std::vector<int> unfold_floating_nodes(std::vector<int> wanted) {
    std::erase_if(wanted, [&](int value) {
      return value == kNoValue || regions_.floating_node(value) == Regions::kNoNode;
    });
    std::set<int> missing;  // In the graph's order, which puts writers first.
    for (std::vector<int> pending = wanted; !pending.empty();) {
      const int value = pending.back();
      pending.pop_back();
      if (value == kNoValue || values_.contains(value)) continue;
      const int node = regions_.floating_node(value);
      if (node != Regions::kNoNode && missing.insert(node).second)
        std::ranges::copy(graph_.nodes[node].inputs, std::back_inserter(pending));
    }
    for (const int node : missing) lower(node);
    return wanted;
  }

  // What an earlier stage computed becomes an input.
  Tensor& value_of(int value) {
    const auto [place, is_new] = values_.try_emplace(value, regions_.constant(value));
    Tensor& tensor = place->second;
    if (!is_new || tensor.defined()) return tensor;
    const Tensor& given = earlier_[value];
    if (earlier_.is_known(value)) {
      stage_.known.emplace_back(value, given);
      return tensor = given;
    }
    if (given.defined()) {
      tensor = tape_->add_input(static_cast<int>(stage_.inputs.size()), given.info());
      host_.add_input(given);
    }
    (given.defined() ? stage_.inputs : stage_.absent).push_back(value);
    return tensor;
  }

  Tensor read(std::span<const TapeEntry> entries, int entry) {
    const WorkLedger::Origin origin = ledger_.origin_of(entry, entries);
    if (origin.first_work < first_entry_of_node_) {
      waiting_read_ = entry;
      throw ReadMustWait();
    }
    Tensor& value = values_read_[entry];
    if (value.defined()) return value;
    value = host_.read(entries, entry);
    if (!origin.is_constant) reads_.push_back({entry, value});
    return value;
  }

  Program give_outputs() {
    stage_.outputs = graph_.output_values;
    unfold_floating_nodes(stage_.outputs);
    std::vector<int> outputs;
    outputs.reserve(stage_.outputs.size());
    for (const int value : stage_.outputs) outputs.push_back(tape_->entry_of(value_of(value)));
    return {tape_->close(), std::move(outputs)};
  }

  // A loop takes its operands and its body's results from the run, so those cannot float.
  std::vector<int> values_for_later(const std::vector<int>& nodes) {
    std::vector<int> values;
    if (stage_.end == Stage::End::AtLoop) {
      const int loop = graph_.nodes[nodes[stage_.next.place]].repeated_loop;
      values = unfold_floating_nodes(graph_.loops[loop].operands());
    } else if (stage_.end == Stage::End::OfRegion) {
      values = unfold_floating_nodes(graph_.loops[stage_.next.loop].results());
    }
    std::ranges::copy_if(defined_, std::back_inserter(values),
                         [&](int value) { return regions_.is_needed_from(stage_.next, value); });
    // A loop may take one value twice, whose views must be applied only once.
    std::ranges::sort(values);
    values.erase(std::ranges::unique(values).begin(), values.end());
    return values;
  }

  // The later plans are keyed by a small one's contents, which are quickest to compare if packed.
  void hand_over_constant(int value, const Tensor& constant) {
    const bool is_small = constant.defined() && !is_weight(constant);
    stage_.constants.emplace_back(value, is_small ? packed_copy(constant) : constant);
  }

  // The smaller entry of which this one is a view, or else itself.
  int behind_broadcast(const Program& program, int value, int entry) {
    std::vector<std::pair<int, Operator>> views;
    int base = entry;
    for (const auto* call = program.call_at(base); call != nullptr && is_always_view(call->op);
         call = program.call_at(base)) {
      views.emplace_back(value, call->op);
      base = call->operands[0];
    }
    if (program.entries[base].info.shape.product() >= program.entries[entry].info.shape.product())
      return entry;
    stage_.views.insert(stage_.views.end(), views.rbegin(), views.rend());
    return base;
  }

  // The calls on small tensors that lead up to the read which has to wait.
  std::set<int> arithmetic_of_read(const Program& program) const {
    const auto is_small = [&](int entry) {
      return program.entries[entry].info.shape.product() <= kMostElementsOnHost;
    };
    std::set<int> arithmetic;
    if (!waiting_read_) return arithmetic;
    for (std::vector<int> pending{*waiting_read_}; !pending.empty();) {
      const int entry = pending.back();
      pending.pop_back();
      const TapeEntry::Call* call = program.call_at(entry);
      if (call != nullptr && graph_.nodes[call->node].role != Node::Role::Counts &&
          is_small(entry) && std::ranges::all_of(call->operands, is_small) &&
          arithmetic.insert(entry).second)
        std::ranges::copy(call->operands, std::back_inserter(pending));
    }
    return arithmetic;
  }

  // What the arithmetic reads of the device's work becomes further outputs. They have no values of
  // their own, and stand in for the first that the host gives.
  void leave_to_host(Program& program, const std::set<int>& arithmetic, std::vector<int> results) {
    if (results.empty()) return;
    Program whole{program.entries, {}};
    for (const int entry : arithmetic) {
      for (const int operand : program.call_at(entry)->operands) {
        if (arithmetic.contains(operand) || whole.call_at(operand) == nullptr) continue;
        const auto place = std::ranges::find(program.outputs, operand) - program.outputs.begin();
        whole.entries[operand].source =
            TapeEntry::Input{static_cast<int>(std::ssize(stage_.inputs) + place)};
        if (place < std::ssize(program.outputs)) continue;
        program.outputs.push_back(operand);
        stage_.outputs.push_back(stage_.host_values[0]);
      }
    }
    stage_.for_host = part_behind(whole, std::move(results));
  }

  Program hand_over(const std::vector<int>& nodes) {
    const std::vector<int> values = values_for_later(nodes);
    Program program{tape_->close(), {}};
    const std::set<int> arithmetic = arithmetic_of_read(program);
    std::vector<int> on_host;
    for (const int value : values) {
      const Tensor& tensor = values_.at(value);
      if (!tensor.defined() || !Internal::state(tensor).tape) {
        hand_over_constant(value, tensor);
        continue;
      }
      const int entry = behind_broadcast(program, value, Internal::state(tensor).entry);
      const auto& source = program.entries[entry].source;
      if (const auto* constant = std::get_if<Tensor>(&source)) {
        hand_over_constant(value, *constant);
      } else if (const auto* input = std::get_if<TapeEntry::Input>(&source)) {
        stage_.passed_on.emplace_back(value, input->number);
      } else if (arithmetic.contains(entry)) {
        stage_.host_values.push_back(value);
        on_host.push_back(entry);
      } else {
        stage_.outputs.push_back(value);
        program.outputs.push_back(entry);
      }
    }
    leave_to_host(program, arithmetic, std::move(on_host));
    std::ranges::copy_if(stage_.inputs, std::back_inserter(stage_.expired),
                         [&](int value) { return !regions_.is_needed_from(stage_.next, value); });
    return program;
  }

  const Regions& regions_;
  const GraphState& graph_;
  const RunValues& earlier_;
  Stage stage_;
  ConstantBudget budget_;
  WorkLedger ledger_;
  HostValues host_;
  std::shared_ptr<Tape> tape_;
  std::unordered_map<int, Tensor> values_;
  std::vector<int> defined_;                     // By the region's own nodes.
  std::unordered_map<int, Tensor> values_read_;  // By entry.
  std::vector<HostRead> reads_;
  int first_entry_of_node_ = 0;
  std::optional<int> waiting_read_;
};

}  // namespace

UnfoldedStage unfold_stage(const Regions& regions, Position start, const RunValues& values,
                           const BackendPtr& cpu) {
  return StageUnfolder(regions, start, values, cpu).unfold();
}

}  // namespace tercet
