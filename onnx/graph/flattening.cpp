#include "onnx/graph/flattening.hpp"

#include <numeric>
#include <set>

#include "onnx/operators/registry.hpp"

namespace tercet::onnx {
namespace {

// Every inner node's name starts with this, so a long one keeps only its end.
std::string as_path(std::string_view name) {
  constexpr std::size_t kLongest = 200;
  if (name.size() <= kLongest) return fmt::format("{}/", name);
  return fmt::format("...{}/", name.substr(name.size() - kLongest));
}

int find_output(const Scope& scope, std::string_view name) {
  const int value = scope.find(name);
  if (value == kNoValue)
    fail(ErrorCode::InvalidFile, "output {} is an input that was left out", quote(name));
  return value;
}

const AttributeProto& branch_of(const NodeProto& node, std::string_view name) {
  for (const AttributeProto& attribute : node.attributes) {
    if (attribute.name != name || !attribute.graph) continue;
    if (attribute.graph->outputs.size() != node.outputs.size()) {
      fail(ErrorCode::InvalidFile, "it has {} outputs, but its {} has {}", node.outputs.size(),
           name, attribute.graph->outputs.size());
    }
    return attribute;
  }
  reject_missing_attribute(name);
}

Inputs read_condition(const Inputs& inputs) {
  const Tensor& condition = inputs[0];
  if (condition.type() != DataType::Bool || condition.size() != 1)
    reject("the condition is {}; it must be one bool", condition.info());
  const bool holds = condition.to_vector<bool>()[0];
  return {Tensor::from({holds}, {})};
}

// The inputs are the decision, the outputs of the then branch, and those of the else branch.
Inputs take_branch(const Inputs& inputs) {
  const std::ptrdiff_t count = std::ssize(inputs) / 2;
  const auto first = inputs.begin() + 1 + (inputs[0].to_vector<bool>()[0] ? 0 : count);
  return {first, first + count};
}

Inputs pass_on(const Inputs& inputs) { return inputs; }

}  // namespace

void Flattener::add_weights(const GraphProto& proto, Scope& scope) {
  std::unordered_map<std::string_view, std::string_view> messages;
  for (const InitializerProto& weight : proto.initializers) {
    // Some exporters write a shared weight once for each of its readers.
    const auto [first, is_new] = messages.emplace(weight.name, weight.message);
    if (!is_new && first->second == weight.message) continue;
    const int value = scope.define(weight.name);
    const auto add = [&] {
      graph_.constants.emplace_back(value, file_.tensor(weight.message, weight.is_sparse));
    };
    std::string lack = in_context([&] { return "tensor " + quote(weight.name); },
                                  [&] { return why_unsupported(add); });
    if (lack.empty()) continue;
    graph_.nodes.push_back({std::string(weight.name), "weight", {}, {value}, {}, std::move(lack)});
  }
}

void Flattener::add_nodes(const GraphProto& proto, const Place& place) {
  // All outputs come first, since a node may read those of a later one.
  std::vector<Node> nodes(proto.nodes.size());
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    const NodeProto& written = proto.nodes[i];
    nodes[i].name = written.name.empty() ? fmt::format("{}#{}", place.path, i)
                                         : place.call_path + std::string(written.name);
    nodes[i].op = escape(written.op_type);
    nodes[i].branch = place.branch;
    nodes[i].enclosing_loop = place.loop;
    for (const std::string_view name : written.outputs)
      nodes[i].outputs.push_back(name.empty() ? kNoValue : place.scope.define(name));
  }
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    in_context([&] { return fmt::format("node {} ({})", quote(nodes[i].name), nodes[i].op); },
               [&] { add_node(proto.nodes[i], nodes[i], place); });
  }
}

void Flattener::add_node(NodeProto proto, const Node& declared, const Place& place) {
  Node node = declared;
  for (std::string_view& name : proto.inputs) {
    node.inputs.push_back(name.empty() ? kNoValue : place.scope.find(name));
    if (node.inputs.back() == kNoValue) name = {};
  }
  while (!proto.inputs.empty() && proto.inputs.back().empty()) {
    proto.inputs.pop_back();
    node.inputs.pop_back();
  }
  const FunctionProto* function = functions_.called_by(proto);
  const auto is = [&](std::string_view op) { return proto.domain.empty() && proto.op_type == op; };
  ImportedNode imported(nullptr);
  node.unsupported = why_unsupported([&] {
    if (place.call != nullptr) place.call->resolve(proto.attributes);
    if (function != nullptr) return;
    if (is("Scan") && place.opset < 9 && !proto.inputs.empty() && !proto.inputs[0].empty())
      fail(ErrorCode::Unsupported, "sequence_lens, which only opset 8 has, is not supported");
    if (is("Loop") || is("Scan")) expect_loop_attributes(proto, place.opset);
    if (is("If") || is("Loop") || is("Scan")) return check_opset(place.opset);
    imported = import_node(proto, place.opset, file_);
  });
  if (!node.unsupported.empty()) {
    add_unsupported(proto, node, place);
  } else if (function != nullptr) {
    add_call({proto, *function}, node, place);
  } else if (is("If")) {
    add_if(proto, std::move(node), place);
  } else if (is("Loop")) {
    add_loop(proto, node, place);
  } else if (is("Scan")) {
    add_scan(proto, node, place);
  } else {
    add_operator(proto, std::move(node), std::move(imported));
  }
}

void Flattener::add_operator(const NodeProto& proto, Node node, ImportedNode imported) {
  // Integer products are found by the dequantisation of their weights.
  node.is_never_folded = proto.op_type == "DequantizeLinear";
  for (ImportedNode::Count& count : imported.counts) {
    Node& first = graph_.nodes.emplace_back(node);
    first.role = Node::Role::Counts;
    first.lower = std::move(count.lower);
    first.outputs = node.inputs = new_values(count.results);
  }
  node.lower = std::move(imported.last);
  graph_.nodes.push_back(std::move(node));
}

void Flattener::add_call(const FunctionCall& call, const Node& node, const Place& place) {
  const GraphProto& body = call.function.body;
  if (node.inputs.size() > body.inputs.size() || node.outputs.size() > body.outputs.size()) {
    fail(ErrorCode::InvalidFile, "it has {} inputs and {} outputs, but the function has {} and {}",
         node.inputs.size(), node.outputs.size(), body.inputs.size(), body.outputs.size());
  }
  Scope scope(graph_);
  for (std::size_t i = 0; i < body.inputs.size(); ++i)
    scope.bind(body.inputs[i].name, i < node.inputs.size() ? node.inputs[i] : kNoValue);
  for (std::size_t i = 0; i < node.outputs.size(); ++i) {
    if (node.outputs[i] != kNoValue) scope.reserve(body.outputs[i].name, node.outputs[i]);
  }
  const std::int64_t opset = call.function.opset != 0 ? call.function.opset : opset_;
  add_nodes(body, {scope, opset, place.branch, &call, as_path(node.name), as_path(node.name),
                   place.loop});

  // No node writes an output that is an input, or is repeated.
  const std::set<int> given(node.inputs.begin(), node.inputs.end());
  for (std::size_t i = 0; i < node.outputs.size(); ++i) {
    const int output = node.outputs[i];
    if (output == kNoValue) continue;
    const int value = find_output(scope, body.outputs[i].name);
    if (value == output && !given.contains(value)) continue;
    graph_.nodes.push_back({node.name, node.op, {value}, {output}, pass_on});
    graph_.nodes.back().branch = place.branch;
    graph_.nodes.back().enclosing_loop = place.loop;
  }
}

void Flattener::add_if(const NodeProto& proto, Node node, const Place& place) {
  if (node.inputs.size() != 1)
    fail(ErrorCode::InvalidFile, "it has {} inputs, but takes 1", node.inputs.size());
  const int decision = graph_.value_count++;
  Node& first = graph_.nodes.emplace_back(node);
  first.role = Node::Role::Decides;
  first.lower = read_condition;
  first.outputs = node.inputs = {decision};
  for (const bool side : {true, false}) {
    const AttributeProto& branch = branch_of(proto, side ? "then_branch" : "else_branch");
    const std::vector<int> outputs = add_subgraph(branch, node, {}, {decision, side}, place);
    node.inputs.insert(node.inputs.end(), outputs.begin(), outputs.end());
  }
  node.lower = take_branch;
  graph_.nodes.push_back(std::move(node));
}

// The body of a SequenceMap or the like never runs, but its own unsupported nodes are to be listed.
void Flattener::add_unsupported(const NodeProto& proto, const Node& node, const Place& place) {
  const std::size_t number = graph_.nodes.size();
  graph_.nodes.push_back(node);
  for (const AttributeProto& attribute : proto.attributes) {
    if (!attribute.graph) continue;
    const std::vector<int> inputs = new_values(attribute.graph->inputs.size());
    std::vector<int>& outputs = graph_.nodes[number].outputs;
    outputs.insert(outputs.end(), inputs.begin(), inputs.end());
    add_subgraph(attribute, node, inputs, place.branch, place);
  }
}

std::vector<int> Flattener::add_subgraph(const AttributeProto& attribute, const Node& owner,
                                         std::span<const int> inputs, Branch branch,
                                         const Place& outer) {
  const GraphProto& proto = *attribute.graph;
  Scope scope(graph_, &outer.scope);
  add_weights(proto, scope);
  for (std::size_t i = 0; i < proto.inputs.size(); ++i) {
    const std::string_view name = proto.inputs[i].name;
    if (scope.defines(name)) continue;
    if (i >= inputs.size())
      fail(ErrorCode::InvalidFile, "its {} takes input {}", escape(attribute.name), quote(name));
    scope.bind(name, inputs[i]);
  }
  add_nodes(proto, {scope, outer.opset, branch, outer.call, outer.call_path,
                    as_path(fmt::format("{}/{}", owner.name, attribute.name)), outer.loop});
  std::vector<int> outputs;
  outputs.reserve(proto.outputs.size());
  for (const ValueInfoProto& output : proto.outputs)
    outputs.push_back(find_output(scope, output.name));
  return outputs;
}

std::vector<int> Flattener::new_values(std::size_t count) {
  std::vector<int> values(count);
  std::iota(values.begin(), values.end(), graph_.value_count);
  graph_.value_count += static_cast<int>(count);
  return values;
}

}  // namespace tercet::onnx
