#include "onnx/importer.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "composites/registry.hpp"
#include "core/base/fail.hpp"
#include "core/tensor/handles.hpp"
#include "onnx/graph/flattening.hpp"
#include "onnx/graph/node_order.hpp"
#include "onnx/tensor_proto.hpp"
#include "onnx/wire/other_formats.hpp"

namespace tercet::onnx {
namespace {

using Kind = ValueInfoProto::Kind;

std::string_view plural_of(Kind kind) {
  switch (kind) {
    case Kind::Nested: return "sequences of sequences, and the like,";
    case Kind::Map: return "maps";
    case Kind::SparseTensor: return "sparse tensors";
    default: return "values of no declared type";
  }
}

// An output need not declare its type.
ValueInfo declared_info(const ValueInfoProto& proto, bool is_input) {
  if (proto.kind != Kind::Tensor && (is_input || proto.kind != Kind::Undeclared))
    fail(ErrorCode::Unsupported, "{} are not supported", plural_of(proto.kind));
  ValueInfo info{.name = std::string(proto.name),
                 .is_sequence = proto.is_sequence,
                 .is_optional = proto.is_optional};
  if (is_input || proto.element_type != 0) info.type = data_type_from(proto.element_type);
  if (proto.shape) {
    info.shape = Dims(*proto.shape);
    for (std::int64_t& extent : *info.shape) extent = std::max(extent, kDynamic);
    info.axis_names.assign(proto.axis_names.begin(), proto.axis_names.end());
  }
  return info;
}

// If Tercet lacks the type, the value is of type Undefined, and a node that cannot run says why.
void declare(const ValueInfoProto& proto, bool is_input, GraphState& graph) {
  ValueInfo info{std::string(proto.name)};
  std::string lack = why_unsupported([&] { info = declared_info(proto, is_input); });
  if (!lack.empty())
    graph.program.operations.push_back(
        {.kind = lacking(is_input ? "input" : "output", std::move(lack)), .name = info.name});
  (is_input ? graph.inputs : graph.outputs).push_back(std::move(info));
}

// Old exporters list every weight as an input, some with a type that is missing or beyond Tercet.
void add_overridable_weight(const ValueInfoProto& proto, int value, GraphState& graph) {
  if (proto.kind != Kind::Tensor || proto.element_type == 0) return;
  why_unsupported([&] {
    graph.overridable_weights.push_back(declared_info(proto, true));
    graph.overridable_values.push_back(value);
  });
}

void add_inputs(const GraphProto& proto, Scope& scope, GraphState& graph) {
  std::set<std::string_view> weights;
  for (const InitializerProto& weight : proto.initializers) weights.insert(weight.name);
  for (const ValueInfoProto& input : proto.inputs) {
    if (weights.contains(input.name)) {
      add_overridable_weight(input, scope.find(input.name), graph);
      continue;
    }
    in_context([&] { return "input " + quote(input.name); },
               [&] {
                 declare(input, true, graph);
                 graph.add_input(scope.define(input.name));
               });
  }
}

void add_outputs(const GraphProto& proto, const Scope& scope, GraphState& graph) {
  for (const ValueInfoProto& output : proto.outputs) {
    in_context([&] { return "output " + quote(output.name); },
               [&] {
                 declare(output, false, graph);
                 graph.program.outputs.push_back(scope.find(output.name));
               });
  }
}

}  // namespace

Graph import_model(ModelFile&& file) {
  return import_model(naming_other_formats(file.bytes(), "an ONNX model",
                                           [&] { return parse_model(file.bytes()); }),
                      file);
}

Graph import_model(const ModelProto& model, ModelFile& file) {
  auto graph = std::make_shared<GraphState>();
  graph->is_model = true;
  graph->metadata = model.metadata;
  Flattener flattener(model, file, *graph);
  Scope scope(*graph);
  flattener.add_weights(model.graph, scope);
  add_inputs(model.graph, scope, *graph);
  flattener.add_nodes(model.graph, scope);
  add_outputs(model.graph, scope, *graph);
  flattener.finish();
  sort_nodes(*graph);
  return Internal::graph(std::move(graph));
}

std::string operator_table() {
  std::vector<composites::OperatorKind> kinds = composites::operator_kinds();
  kinds.push_back({"Control flow", {"If", "Loop", "Scan"}});
  std::string table = "| Kind | Operators |\n|---|---|\n";
  for (const auto& [title, names] : kinds)
    table += fmt::format("| {} | {} |\n", title, fmt::join(names, ", "));
  return table;
}

}  // namespace tercet::onnx
