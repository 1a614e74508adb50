#include "scheduler/compiling/folding.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "core/base/fail.hpp"
#include "core/ir/builder.hpp"
#include "core/tensor/container.hpp"
#include "scheduler/direct.hpp"

namespace tercet {
namespace {

using Reach = NodeValues::Reach;

struct MissingOperator {
  int first_node;
  int nodes = 0;
};

// In the order of their first nodes.
std::vector<MissingOperator> missing_operators(const GraphState& graph) {
  std::vector<MissingOperator> missing;
  std::map<std::string_view, std::size_t> places;
  for (int node = 0; node < graph.node_count(); ++node) {
    if (why_it_cannot_run(graph.node(node)) == nullptr) continue;
    const auto [place, is_new] = places.try_emplace(graph.node(node).kind_name(), missing.size());
    if (is_new) missing.push_back({node});
    ++missing[place->second].nodes;
  }
  return missing;
}

// node "a" (Det, the first of 3 nodes): REASON; also unsupported: Unique (2 nodes), STFT
void expect_all_supported(const GraphState& graph) {
  constexpr std::size_t kMostListed = 20;
  const std::vector<MissingOperator> missing = missing_operators(graph);
  if (missing.empty()) return;
  const auto [first, count] = missing[0];
  std::string message =
      fmt::format("node {} ({}{}): {}", quote(graph.name_of(first)), graph.node(first).kind_name(),
                  count > 1 ? fmt::format(", the first of {} nodes", count) : "",
                  *why_it_cannot_run(graph.node(first)));
  for (std::size_t i = 1; i < std::min(missing.size(), kMostListed); ++i) {
    message.append(i == 1 ? "; also unsupported: " : ", ")
        .append(graph.node(missing[i].first_node).kind_name());
    if (missing[i].nodes > 1) message += fmt::format(" ({} nodes)", missing[i].nodes);
  }
  if (missing.size() > kMostListed)
    message += fmt::format(" and {} more", missing.size() - kMostListed);
  throw Error(ErrorCode::Unsupported, message);
}

bool is_never_folded(const Operation& node) {
  const Composite* composite = node.composite();
  return composite != nullptr && composite->definition != nullptr &&
         composite->definition->is_never_folded;
}

// Returns whether the node is done with. Those in undecided branches are folded too, so that all
// plans share their results.
bool try_to_fold(const GraphState& graph, int node, NodeValues& values) {
  const Operation& definition = graph.node(node);
  const Reach reach = values.reach_of(node);
  if (reach == Reach::NotTaken) {
    values.skip(node);
    return true;
  }
  if (!values.has_inputs_of(node) || is_never_folded(definition) ||
      definition.role == Operation::Role::Enters || definition.role == Operation::Role::Repeats ||
      values.reads_vast_broadcast(node) ||
      (reach == Reach::Undecided && definition.role == Operation::Role::Decides))
    return false;
  try {
    in_context([&] { return graph.describe(node); }, [&] { values.apply(node); });
    return true;
  } catch (const Error&) {
    if (reach == Reach::Taken && definition.enclosing_loop == kNoLoop) throw;
    return false;  // It is an error only for a run that takes the branch, or makes a trip.
  }
}

std::size_t bytes_held_by(const Tensor& tensor) {
  if (is_container(tensor)) return 0;
  const BufferPtr& buffer = Internal::state(tensor).buffer;
  return buffer ? buffer->size() : 0;
}

// Those among `nodes` that the outputs depend on.
std::vector<int> live_nodes(const GraphState& graph, const std::vector<int>& nodes) {
  std::vector<bool> needed(graph.value_count());
  for (const int value : graph.program.outputs) needed[value] = true;
  const auto is_needed = [&](int value) { return value != kNoValue && needed[value]; };
  std::vector<int> live;
  for (std::size_t place = nodes.size(); place-- > 0;) {
    const Operation& each = graph.node(nodes[place]);
    if (std::none_of(each.results.begin(), each.results.end(), is_needed)) continue;
    live.push_back(nodes[place]);
    each.for_each_read([&](int value) { needed[value] = true; });
  }
  return {live.rbegin(), live.rend()};
}

}  // namespace

std::vector<Tensor> apply_node(const Operation& node, const Inputs& inputs,
                               const BackendPtr& cpu) try {
  if (node.composite() != nullptr && !node.composite()->definition->takes_containers) {
    if (const auto found = std::ranges::find_if(inputs, is_container); found != inputs.end())
      reject("input {} is {}; it must be a tensor", found - inputs.begin(), kind_of(*found));
  }
  std::vector<Tensor> outputs = node.composite() != nullptr
                                    ? node.composite()->decomposition(node.results)(inputs)
                                    : std::vector{record_or_execute(node.op(), inputs, cpu)};
  for (std::size_t i = 0; i < node.results.size(); ++i) {
    if (node.results[i] == kNoValue) continue;
    if (i >= outputs.size()) reject("it names output {}, but has only {}", i, outputs.size());
    if (!outputs[i].defined()) reject("it names output {}, but does not give it", i);
    if (count_of(outputs[i]) > kMaxResultElements) {
      fail(ErrorCode::Unsupported, "its result, {}, is above the limit of {} elements",
           outputs[i].info(), kMaxResultElements);
    }
  }
  return outputs;
} catch (const std::bad_alloc&) {
  fail(ErrorCode::OutOfMemory, "there is not enough memory to compile it");
}

bool is_to_be_recorded(const Operation& node, int value, const Tensor& operand) {
  return operand.defined() && !is_container(operand) && !Internal::state(operand).builder &&
         (is_weight(operand) || (is_never_folded(node) && value == node.operands[0]));
}

FoldedGraph whole_graph(const GraphState& graph, const BackendPtr& cpu) {
  FoldedGraph whole{graph, std::vector<int>(graph.node_count()), {}};
  std::iota(whole.nodes.begin(), whole.nodes.end(), 0);
  for (int value = 0; value < graph.value_count(); ++value) {
    if (const auto* constant = std::get_if<Tensor>(&graph.program.values[value].source))
      whole.constants.emplace_back(value, transfer(*constant, cpu));
  }
  return whole;
}

FoldedGraph fold_constants(const GraphState& graph, const BackendPtr& cpu) {
  expect_all_supported(graph);
  FoldedGraph live = whole_graph(graph, cpu);
  live.nodes = live_nodes(graph, live.nodes);

  NodeValues values(live, cpu);
  FoldedGraph folded{graph, {}, {}};
  for (const int node : live.nodes) {
    if (try_to_fold(graph, node, values)) continue;
    values.put_off(node);
    folded.nodes.push_back(node);
  }
  folded.nodes = live_nodes(graph, folded.nodes);  // Some fed only a branch that is not taken.
  for (int value = 0; value < graph.value_count(); ++value) {
    if (values[value].defined()) folded.constants.emplace_back(value, transfer(values[value], cpu));
  }
  return folded;
}

NodeValues::NodeValues(const FoldedGraph& folded, BackendPtr cpu)
    : graph_(folded.graph),
      cpu_(std::move(cpu)),
      values_(graph_.value_count()),
      is_unknown_(graph_.value_count()),
      readers_left_(graph_.value_count()) {
  for (const int value : graph_.input_values) is_unknown_[value] = true;
  if (graph_.random_state != kNoValue) is_unknown_[graph_.random_state] = true;
  for (const int value : graph_.program.outputs) ++readers_left_[value];
  for (const int node : folded.nodes)
    graph_.node(node).for_each_read([&](int value) { ++readers_left_[value]; });
  for (const auto& [value, constant] : folded.constants) {
    set(value, constant);
    budget_.allow_for(bytes_held_by(constant));
  }
}

void NodeValues::set(int value, Tensor tensor) {
  is_unknown_[value] = false;
  if (readers_left_[value] > 0) values_[value] = std::move(tensor);
}

Reach NodeValues::reach_of(int node) const {
  const auto [decision, side] = graph_.node(node).branch;
  if (decision == kNoValue) return Reach::Taken;
  if (is_unknown_[decision]) return Reach::Undecided;
  const Tensor& taken = values_[decision];
  if (!taken.defined()) return Reach::NotTaken;
  const bool holds = *Internal::state(taken).buffer->host_data() != std::byte{0};
  return holds == side ? Reach::Taken : Reach::NotTaken;
}

bool NodeValues::has_inputs_of(int node) const {
  const std::vector<int>& inputs = graph_.node(node).operands;
  return std::all_of(inputs.begin(), inputs.end(),
                     [&](int value) { return value == kNoValue || is_known(value); });
}

bool NodeValues::reads_vast_broadcast(int node) const {
  constexpr std::int64_t kVast = std::int64_t{1} << 16;  // A convolution takes the square of it.
  const std::vector<int>& inputs = graph_.node(node).operands;
  return std::any_of(inputs.begin(), inputs.end(), [&](int value) {
    if (value == kNoValue || values_[value].size() <= kVast) return false;
    return footprint(Internal::state(values_[value]).view).size() < values_[value].size();
  });
}

void NodeValues::apply(int node) {
  const Operation& definition = graph_.node(node);
  std::vector<Tensor> inputs;
  inputs.reserve(definition.operands.size());
  for (const int value : definition.operands)
    inputs.push_back(value == kNoValue ? Tensor() : values_[value]);
  const std::vector<Tensor> outputs = apply_node(definition, inputs, cpu_);
  release_inputs_of(definition);
  for (std::size_t i = 0; i < definition.results.size(); ++i) {
    if (definition.results[i] == kNoValue) continue;
    set(definition.results[i], outputs[i]);
    if (inputs.empty()) budget_.allow_for(bytes_held_by(outputs[i]));  // A weight, as a node.
  }
}

void NodeValues::skip(int node) { release_inputs_of(graph_.node(node)); }

void NodeValues::put_off(int node) {
  for (const int value : graph_.node(node).results) {
    if (value != kNoValue) is_unknown_[value] = true;
  }
}

void NodeValues::release_inputs_of(const Operation& node) {
  node.for_each_read([&](int value) {
    if (--readers_left_[value] == 0) values_[value] = {};
  });
}

}  // namespace tercet
