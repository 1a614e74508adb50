#include "scheduler/planning/folding.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "core/base/fail.hpp"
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
  for (int node = 0; node < std::ssize(graph.nodes); ++node) {
    if (graph.nodes[node].lower) continue;
    const auto [place, is_new] = places.try_emplace(graph.nodes[node].op, missing.size());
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
      fmt::format("node {} ({}{}): {}", quote(graph.name_of(first)), graph.nodes[first].op,
                  count > 1 ? fmt::format(", the first of {} nodes", count) : "",
                  graph.nodes[first].unsupported);
  for (std::size_t i = 1; i < std::min(missing.size(), kMostListed); ++i) {
    message.append(i == 1 ? "; also unsupported: " : ", ")
        .append(graph.nodes[missing[i].first_node].op);
    if (missing[i].nodes > 1) message += fmt::format(" ({} nodes)", missing[i].nodes);
  }
  if (missing.size() > kMostListed)
    message += fmt::format(" and {} more", missing.size() - kMostListed);
  throw Error(ErrorCode::Unsupported, message);
}

// Returns whether the node is done with. Those in undecided branches are folded too, so that all
// plans share their results.
bool try_to_fold(const GraphState& graph, int node, NodeValues& values) {
  const Node& definition = graph.nodes[node];
  const Reach reach = values.reach_of(node);
  if (reach == Reach::NotTaken) {
    values.skip(node);
    return true;
  }
  if (!values.has_inputs_of(node) || definition.is_never_folded ||
      definition.role == Node::Role::Enters || definition.role == Node::Role::Repeats ||
      values.reads_vast_broadcast(node) ||
      (reach == Reach::Undecided && definition.role == Node::Role::Decides))
    return false;
  try {
    in_context([&] { return graph.describe(node); }, [&] { values.lower(node); });
    return true;
  } catch (const Error&) {
    if (reach == Reach::Taken && definition.enclosing_loop == kNoLoop) throw;
    return false;  // It is an error only for a run that takes the branch, or makes a trip.
  }
}

std::size_t bytes_held_by(const Tensor& tensor) {
  const BufferPtr& buffer = Internal::state(tensor).buffer;
  return buffer ? buffer->size() : 0;
}

// Those among `nodes` that the outputs depend on.
std::vector<int> live_nodes(const GraphState& graph, const std::vector<int>& nodes) {
  std::vector<bool> needed(graph.value_count);
  for (const int value : graph.output_values) needed[value] = true;
  const auto is_needed = [&](int value) { return value != kNoValue && needed[value]; };
  std::vector<int> live;
  for (std::size_t place = nodes.size(); place-- > 0;) {
    const Node& each = graph.nodes[nodes[place]];
    if (std::none_of(each.outputs.begin(), each.outputs.end(), is_needed)) continue;
    live.push_back(nodes[place]);
    each.for_each_read([&](int value) { needed[value] = true; });
  }
  return {live.rbegin(), live.rend()};
}

}  // namespace

std::vector<Tensor> lower_node(const Node& node, const std::vector<Tensor>& inputs) try {
  std::vector<Tensor> outputs = node.lower(inputs);
  for (std::size_t i = 0; i < node.outputs.size(); ++i) {
    if (node.outputs[i] == kNoValue) continue;
    if (i >= outputs.size()) reject("it names output {}, but has only {}", i, outputs.size());
    if (!outputs[i].defined()) reject("it names output {}, but does not give it", i);
    if (outputs[i].size() > kMaxResultElements) {
      fail(ErrorCode::Unsupported, "its result, {}, is above the limit of {} elements",
           outputs[i].info(), kMaxResultElements);
    }
  }
  return outputs;
} catch (const std::bad_alloc&) {
  fail(ErrorCode::OutOfMemory, "there is not enough memory to plan it");
}

FoldedGraph whole_graph(const GraphState& graph, const BackendPtr& cpu) {
  FoldedGraph whole{graph, std::vector<int>(graph.nodes.size()), graph.constants};
  std::iota(whole.nodes.begin(), whole.nodes.end(), 0);
  for (auto& [value, constant] : whole.constants) constant = transfer(constant, cpu);
  return whole;
}

FoldedGraph fold_constants(const GraphState& graph, const BackendPtr& cpu) {
  expect_all_supported(graph);
  FoldedGraph live = whole_graph(graph, cpu);
  live.nodes = live_nodes(graph, live.nodes);

  NodeValues values(live);
  FoldedGraph folded{graph, {}, {}};
  for (const int node : live.nodes) {
    if (try_to_fold(graph, node, values)) continue;
    values.put_off(node);
    folded.nodes.push_back(node);
  }
  folded.nodes = live_nodes(graph, folded.nodes);  // Some fed only a branch that is not taken.
  for (int value = 0; value < graph.value_count; ++value) {
    if (values[value].defined()) folded.constants.emplace_back(value, transfer(values[value], cpu));
  }
  return folded;
}

NodeValues::NodeValues(const FoldedGraph& folded)
    : graph_(folded.graph),
      values_(graph_.value_count),
      is_unknown_(graph_.value_count),
      readers_left_(graph_.value_count) {
  for (const int value : graph_.input_values) is_unknown_[value] = true;
  for (const int value : graph_.output_values) ++readers_left_[value];
  for (const int node : folded.nodes)
    graph_.nodes[node].for_each_read([&](int value) { ++readers_left_[value]; });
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
  const auto [decision, side] = graph_.nodes[node].branch;
  if (decision == kNoValue) return Reach::Taken;
  if (is_unknown_[decision]) return Reach::Undecided;
  const Tensor& taken = values_[decision];
  if (!taken.defined()) return Reach::NotTaken;
  const bool holds = *Internal::state(taken).buffer->host_data() != std::byte{0};
  return holds == side ? Reach::Taken : Reach::NotTaken;
}

bool NodeValues::has_inputs_of(int node) const {
  const std::vector<int>& inputs = graph_.nodes[node].inputs;
  return std::all_of(inputs.begin(), inputs.end(),
                     [&](int value) { return value == kNoValue || is_known(value); });
}

bool NodeValues::reads_vast_broadcast(int node) const {
  constexpr std::int64_t kVast = std::int64_t{1} << 16;  // A convolution takes the square of it.
  const std::vector<int>& inputs = graph_.nodes[node].inputs;
  return std::any_of(inputs.begin(), inputs.end(), [&](int value) {
    if (value == kNoValue || values_[value].size() <= kVast) return false;
    return footprint(Internal::state(values_[value]).view).size() < values_[value].size();
  });
}

void NodeValues::lower(int node) {
  const Node& definition = graph_.nodes[node];
  std::vector<Tensor> inputs;
  inputs.reserve(definition.inputs.size());
  for (const int value : definition.inputs)
    inputs.push_back(value == kNoValue ? Tensor() : values_[value]);
  const std::vector<Tensor> outputs = lower_node(definition, inputs);
  release_inputs_of(definition);
  for (std::size_t i = 0; i < definition.outputs.size(); ++i) {
    if (definition.outputs[i] == kNoValue) continue;
    set(definition.outputs[i], outputs[i]);
    if (inputs.empty()) budget_.allow_for(bytes_held_by(outputs[i]));  // A weight, as a node.
  }
}

void NodeValues::skip(int node) { release_inputs_of(graph_.nodes[node]); }

void NodeValues::put_off(int node) {
  for (const int value : graph_.nodes[node].outputs) {
    if (value != kNoValue) is_unknown_[value] = true;
  }
}

void NodeValues::release_inputs_of(const Node& node) {
  node.for_each_read([&](int value) {
    if (--readers_left_[value] == 0) values_[value] = {};
  });
}

}  // namespace tercet
