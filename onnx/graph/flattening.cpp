#include "onnx/graph/flattening.hpp"

#include <algorithm>
#include <set>

#include "composites/control_flow.hpp"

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

}  // namespace

void Flattener::add_weights(const GraphProto& proto, Scope& scope) {
  std::unordered_map<std::string_view, std::string_view> messages;
  for (const InitializerProto& weight : proto.initializers) {
    // Some exporters write a shared weight once for each of its readers.
    const auto [first, is_new] = messages.emplace(weight.name, weight.message);
    if (!is_new && first->second == weight.message) continue;
    const int value = scope.define(weight.name);
    const auto add = [&] {
      if (!weight.is_sparse && packed_weights_.try_to_add(weight.message, value, file_, graph_))
        return;
      graph_.program.values[value].source = file_.tensor(weight.message, weight.is_sparse);
    };
    std::string lack = in_context([&] { return "tensor " + quote(weight.name); },
                                  [&] { return why_unsupported(add); });
    if (lack.empty()) continue;
    graph_.program.operations.push_back({.kind = lacking("weight", std::move(lack)),
                                         .results = {value},
                                         .name = std::string(weight.name)});
  }
}

void Flattener::add_nodes(const GraphProto& proto, const Place& place) {
  // All outputs come first, since a node may read those of a later one.
  std::vector<Operation> nodes(proto.nodes.size());
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    const NodeProto& written = proto.nodes[i];
    nodes[i].name = written.name.empty() ? fmt::format("{}#{}", place.path, i)
                                         : place.call_path + std::string(written.name);
    nodes[i].kind = Composite{escape(written.op_type)};
    nodes[i].branch = place.branch;
    nodes[i].enclosing_loop = place.loop;
    for (const std::string_view name : written.outputs)
      nodes[i].results.push_back(name.empty() ? kNoValue : place.scope.define(name));
  }
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    in_context(
        [&] { return fmt::format("node {} ({})", quote(nodes[i].name), nodes[i].kind_name()); },
        [&] { add_node(proto.nodes[i], nodes[i], place); });
  }
}

void Flattener::add_node(NodeProto proto, const Operation& declared, const Place& place) {
  Operation node = declared;
  for (std::string_view& name : proto.inputs) {
    node.operands.push_back(name.empty() ? kNoValue : place.scope.find(name));
    if (node.operands.back() == kNoValue) name = {};
  }
  while (!proto.inputs.empty() && proto.inputs.back().empty()) {
    proto.inputs.pop_back();
    node.operands.pop_back();
  }
  const FunctionProto* function = functions_.called_by(proto);
  const auto is = [&](std::string_view op) { return proto.domain.empty() && proto.op_type == op; };
  std::optional<ReadNode> read;
  std::string lack = why_unsupported([&] {
    if (place.call != nullptr) place.call->resolve(proto.attributes);
    if (function != nullptr) return;
    if (is("Scan") && place.opset < 9 && !proto.inputs.empty() && !proto.inputs[0].empty())
      fail(ErrorCode::Unsupported, "sequence_lens, which only opset 8 has, is not supported");
    if (is("Loop") || is("Scan")) expect_loop_attributes(proto, place.opset);
    if (is("If") || is("Loop") || is("Scan")) return check_opset(place.opset);
    read = read_node(proto, node.results, place.opset, file_);
  });
  if (!lack.empty()) {
    node.kind = lacking(node.composite()->name, std::move(lack));
    add_unsupported(proto, node, place);
  } else if (read && is("SequenceMap")) {
    add_sequence_map(proto, node, read->composite, place);
  } else if (read && is("LinearAttention")) {
    add_linear_attention(node, read->composite, place);
  } else if (read && proto.op_type == "FlexAttention") {
    add_flex_attention(proto, node, read->composite, place);
  } else if (read) {
    add_operator(std::move(node), *std::move(read));
  } else if (function != nullptr) {
    add_call({proto, *function}, node, place);
  } else if (is("If")) {
    add_if(proto, std::move(node), place);
  } else if (is("Loop")) {
    add_loop(proto, node, place);
  } else {
    add_scan(proto, node, place);
  }
}

void Flattener::add_operator(Operation node, ReadNode read) {
  if (read.composite.definition->is_random) {
    if (graph_.random_state == kNoValue) graph_.random_state = graph_.add_value();
    node.operands.push_back(graph_.random_state);
  }
  for (const DecompositionSteps::Count& count : read.steps.counts) {
    Operation& first = graph_.program.operations.emplace_back(node);
    first.role = Operation::Role::Counts;
    first.kind = read.composite;
    first.results = node.operands = new_values(count.results);
    ++read.composite.step;
  }
  node.kind = std::move(read.composite);
  graph_.program.operations.push_back(std::move(node));
}

void Flattener::add_call(const FunctionCall& call, const Operation& node, const Place& place) {
  const GraphProto& body = call.function.body;
  if (node.operands.size() > body.inputs.size() || node.results.size() > body.outputs.size()) {
    fail(ErrorCode::InvalidFile, "it has {} inputs and {} outputs, but the function has {} and {}",
         node.operands.size(), node.results.size(), body.inputs.size(), body.outputs.size());
  }
  Scope scope(graph_);
  for (std::size_t i = 0; i < body.inputs.size(); ++i)
    scope.bind(body.inputs[i].name, i < node.operands.size() ? node.operands[i] : kNoValue);
  for (std::size_t i = 0; i < node.results.size(); ++i) {
    if (node.results[i] != kNoValue) scope.reserve(body.outputs[i].name, node.results[i]);
  }
  const std::int64_t opset = call.function.opset != 0 ? call.function.opset : opset_;
  add_nodes(body, {scope, opset, place.branch, &call, as_path(node.name), as_path(node.name),
                   place.loop});

  // No node writes an output that is an input, or is repeated.
  const std::set<int> given(node.operands.begin(), node.operands.end());
  for (std::size_t i = 0; i < node.results.size(); ++i) {
    const int output = node.results[i];
    if (output == kNoValue) continue;
    const int value = find_output(scope, body.outputs[i].name);
    if (value == output && !given.contains(value)) continue;
    Operation& passing = graph_.program.operations.emplace_back(node);
    passing.kind = composites::passing_on(node.composite()->name);
    passing.operands = {value};
    passing.results = {output};
  }
}

void Flattener::add_if(const NodeProto& proto, Operation node, const Place& place) {
  if (node.operands.size() != 1)
    fail(ErrorCode::InvalidFile, "it has {} inputs, but takes 1", node.operands.size());
  const int decision = graph_.add_value();
  Operation& first = graph_.program.operations.emplace_back(node);
  first.role = Operation::Role::Decides;
  first.kind = composites::deciding(node.composite()->name);
  first.results = node.operands = {decision};
  for (const bool side : {true, false}) {
    const AttributeProto& branch = branch_of(proto, side ? "then_branch" : "else_branch");
    const std::vector<int> outputs = add_subgraph(branch, node, {}, {decision, side}, place);
    node.operands.insert(node.operands.end(), outputs.begin(), outputs.end());
  }
  node.kind = composites::taking_branch(node.composite()->name);
  graph_.program.operations.push_back(std::move(node));
}

// Its subgraphs never run, but their own unsupported nodes are to be listed.
void Flattener::add_unsupported(const NodeProto& proto, const Operation& node, const Place& place) {
  const std::size_t number = graph_.program.operations.size();
  graph_.program.operations.push_back(node);
  for (const AttributeProto& attribute : proto.attributes) {
    if (!attribute.graph) continue;
    const std::vector<int> inputs = new_values(attribute.graph->inputs.size());
    std::vector<int>& outputs = graph_.program.operations[number].results;
    outputs.insert(outputs.end(), inputs.begin(), inputs.end());
    add_subgraph(attribute, node, inputs, place.branch, place);
  }
}

std::vector<int> Flattener::add_subgraph(const AttributeProto& attribute, const Operation& owner,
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
  std::ranges::generate(values, [this] { return graph_.add_value(); });
  return values;
}

}  // namespace tercet::onnx
