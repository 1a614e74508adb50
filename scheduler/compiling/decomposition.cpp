#include "scheduler/compiling/decomposition.hpp"

#include <algorithm>
#include <functional>
#include <optional>
#include <set>
#include <unordered_map>

#include "core/base/fail.hpp"
#include "core/tensor/container.hpp"
#include "scheduler/compiling/hand_over.hpp"
#include "scheduler/compiling/host_reader.hpp"

namespace tercet {
namespace {

// One call of decompose_stage().
class StageDecomposer {
 public:
  StageDecomposer(const Regions& regions, Position start, const RunValues& example,
                  InputHistory& history, SymbolTable& symbols, const Targets& targets)
      : regions_(regions),
        graph_(regions.graph()),
        example_(example),
        cpu_(targets.cpu),
        stage_{.next = start},
        signature_(graph_, *targets.device, history, symbols),
        reader_(graph_, symbols, cpu_),
        builder_(std::make_shared<Builder>(
            Builder::Host{std::bind_front(&HostReader::read, &reader_),
                          std::bind_front(&HostReader::read_extents, &reader_), cpu_})) {
    budget_.allow_for(regions.constant_bytes());
    if (start == Position()) builder_->reserve(regions.of(kNoLoop).nodes.size());
  }

  DecomposedStage decompose() && {
    const Builder::Current current(*builder_);
    const std::vector<int>& nodes = regions_.of(stage_.next.loop).nodes;
    while (stage_.next.place < std::ssize(nodes) && stage_.end == Stage::End::OfRegion)
      visit(nodes[stage_.next.place]);
    if (stage_.ends_graph() && gives_container()) stage_.end = Stage::End::AtOutputs;
    Program program = stage_.ends_graph() ? give_outputs() : give_to_later_stages(nodes);
    stage_.reads = reader_.reads_of(program);
    return {std::move(stage_), std::move(program)};
  }

 private:
  // Moves on past the node, or ends the stage before it.
  void visit(int number) {
    const Operation& node = graph_.node(number);
    if (node.role == Operation::Role::Repeats && is_taken(node.branch)) {
      stage_.end = Stage::End::AtLoop;
      return;
    }
    if (std::ranges::any_of(node.operands,
                            [this](int value) { return is_container_of_the_run(value); }) &&
        is_taken(node.branch)) {
      stage_.end = Stage::End::AtContainer;
      return;
    }
    try {
      if (is_taken(node.branch)) decompose_floating_nodes(node.operands);
      decompose_node(node);
    } catch (const ReadMustWait& read) {
      waiting_read_ = read.value;
      stage_.end = Stage::End::AtRead;
      return;
    } catch (const ListsManyItems&) {
      stage_.end = Stage::End::AtContainer;
      return;
    }
    ++stage_.next.place;
    std::ranges::remove_copy(node.results, std::back_inserter(defined_), kNoValue);
    for (const int value : node.operands) {
      if (is_of_the_run(value) && !regions_.is_needed_from(stage_.next, value))
        tensors_.erase(value);
    }
  }

  bool is_of_the_run(int value) const {
    return value != kNoValue && !regions_.constant(value).defined() &&
           regions_.floating_node(value) == kNoOperation;
  }

  bool is_container_of_the_run(int value) const {
    return value != kNoValue && is_container(example_[value]) && is_of_the_run(value) &&
           !tensors_.contains(value);
  }

  bool gives_container() {
    decompose_floating_nodes(graph_.program.outputs);
    return std::ranges::any_of(graph_.program.outputs, [this](int value) {
      return is_container_of_the_run(value) ||
             (tensors_.contains(value) && is_container(tensors_.at(value)));
    });
  }

  bool is_taken(const Branch& branch) {
    if (branch.decision == kNoValue) return true;
    Tensor& decision = tensor_of(branch.decision);
    if (!decision.defined()) return false;
    if (Internal::state(decision).builder)
      decision = builder_->read(Internal::state(decision).value);
    return (*Internal::state(decision).buffer->host_data() != std::byte{0}) == branch.side;
  }

  // The results of a node whose branch is not taken are undefined.
  void decompose_node(const Operation& node) {
    std::vector<Tensor> results(node.results.size());
    if (is_taken(node.branch)) {
      const Inputs operands = operands_of(node);
      builder_->enter_node(node.node);
      reader_.begin_node(builder_->program());
      results = in_context([&] { return graph_.describe(node.node); },
                           [&] { return apply_node(node, operands, cpu_); });
    }
    for (std::size_t i = 0; i < node.results.size(); ++i) {
      if (node.results[i] != kNoValue) tensors_[node.results[i]] = results[i];
    }
  }

  Inputs operands_of(const Operation& node) {
    Inputs operands(node.operands.size());
    for (std::size_t i = 0; i < operands.size(); ++i) {
      if (node.operands[i] == kNoValue) continue;
      Tensor& operand = tensor_of(node.operands[i]);
      if (is_to_be_recorded(node, node.operands[i], operand))
        operand = builder_->add_constant(operand);
      operands[i] = operand;
    }
    return operands;
  }

  // Those behind the values. Returns the values that they give.
  std::vector<int> decompose_floating_nodes(std::vector<int> wanted) {
    std::erase_if(wanted, [&](int value) {
      return value == kNoValue || regions_.floating_node(value) == kNoOperation;
    });
    std::set<int> missing;  // In the graph's order, which puts writers first.
    for (std::vector<int> pending = wanted; !pending.empty();) {
      const int value = pending.back();
      pending.pop_back();
      if (value == kNoValue || tensors_.contains(value)) continue;
      const int node = regions_.floating_node(value);
      if (node != kNoOperation && missing.insert(node).second)
        std::ranges::copy(graph_.node(node).operands, std::back_inserter(pending));
    }
    for (const int node : missing) decompose_node(graph_.node(node));
    return wanted;
  }

  Tensor& tensor_of(int value) {
    const auto [place, is_new] = tensors_.try_emplace(value, regions_.constant(value));
    if (is_new && !place->second.defined()) place->second = take_from_the_run(value);
    return place->second;
  }

  Tensor take_from_the_run(int value) {
    const Tensor& given = example_[value];
    if (!given.defined()) {
      signature_.add_absent(value);
      return {};
    }
    if (example_.is_known(value)) {
      const std::vector<Extent>& elements = signature_.add_known(value, given).elements;
      return elements.empty() ? given : builder_->add_extents({given.info(), elements});
    }
    reader_.add_input(given);
    const auto number = static_cast<int>(signature_.signature().inputs.size());
    return builder_->add_input(number, signature_.add_input(value, given).view.info());
  }

  Program give_outputs() {
    stage_.outputs = graph_.program.outputs;
    std::vector<Tensor> outputs;
    outputs.reserve(stage_.outputs.size());
    for (const int value : stage_.outputs) outputs.push_back(tensor_of(value));
    stage_.signature = signature_.signature();
    return builder_->finish(outputs);
  }

  // What follows the stage, and takes its operands from the run, so that those cannot float.
  std::vector<int> operands_from_the_run(const std::vector<int>& nodes) const {
    switch (stage_.end) {
      using enum Stage::End;
      case OfRegion: return graph_.loops[stage_.next.loop].results();
      case AtLoop:
        return graph_.loops[graph_.node(nodes[stage_.next.place]).repeated_loop].operands();
      case AtContainer: return graph_.node(nodes[stage_.next.place]).operands;
      case AtOutputs: return graph_.program.outputs;
      case AtRead: break;
    }
    return {};
  }

  std::vector<int> values_for_later(const std::vector<int>& nodes) {
    std::vector<int> values = decompose_floating_nodes(operands_from_the_run(nodes));
    std::ranges::copy_if(defined_, std::back_inserter(values),
                         [&](int value) { return regions_.is_needed_from(stage_.next, value); });
    // A loop may take one value twice, whose views must be applied only once.
    std::ranges::sort(values);
    values.erase(std::ranges::unique(values).begin(), values.end());
    return values;
  }

  Program give_to_later_stages(const std::vector<int>& nodes) {
    std::vector<std::pair<int, Tensor>> values;
    int next_item = graph_.value_count();
    for (const int value : values_for_later(nodes)) {
      const Tensor& tensor = tensors_.at(value);
      if (!is_container(tensor)) {
        values.emplace_back(value, tensor);
        continue;
      }
      Stage::Container& container = stage_.containers.emplace_back(Stage::Container{
          value, tensor.is_none() ? tensor : Tensor::sequence({}, tensor.type()), {}});
      for (const Tensor& item : tensors_in(tensor)) {
        container.items.push_back(next_item);
        values.emplace_back(next_item++, item);
      }
    }
    stage_.signature = signature_.signature();
    Program program = builder_->finish();
    hand_over(values, waiting_read_, graph_, stage_, program);
    for (const Signature::Input& input : stage_.signature.inputs) {
      if (!regions_.is_needed_from(stage_.next, input.value)) stage_.expired.push_back(input.value);
    }
    return program;
  }

  const Regions& regions_;
  const GraphState& graph_;
  const RunValues& example_;
  const BackendPtr& cpu_;
  Stage stage_;
  ConstantBudget budget_;
  SignatureBuilder signature_;
  HostReader reader_;
  std::shared_ptr<Builder> builder_;
  std::unordered_map<int, Tensor> tensors_;  // By the graph's values.
  std::vector<int> defined_;                 // By the region's own nodes.
  std::optional<int> waiting_read_;
};

}  // namespace

DecomposedStage decompose_stage(const Regions& regions, Position start, const RunValues& example,
                                InputHistory& history, SymbolTable& symbols,
                                const Targets& targets) {
  return StageDecomposer(regions, start, example, history, symbols, targets).decompose();
}

}  // namespace tercet
