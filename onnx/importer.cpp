#include "onnx/importer.hpp"

#include <algorithm>
#include <queue>
#include <unordered_map>

#include "core/fail.hpp"
#include "core/graph.hpp"
#include "core/handles.hpp"
#include "onnx/operators/registry.hpp"
#include "onnx/tensor_proto.hpp"
#include "onnx/wire/model_proto.hpp"

namespace tercet::onnx {
namespace {

ValueInfo declared_info(const ValueInfoProto& proto) {
  ValueInfo info{std::string(proto.name)};
  if (proto.element_type != 0) info.type = data_type_from(proto.element_type);
  if (proto.shape) {
    info.shape = Dims(*proto.shape);
    for (std::int64_t& extent : *info.shape) extent = std::max(extent, kDynamic);
  }
  return info;
}

// ONNX asks for nodes in running order, but graph editors do not all keep it.
void sort_nodes(GraphState& graph) {
  const int count = static_cast<int>(graph.nodes.size());
  std::vector<int> producer(graph.value_count, -1);
  for (int node = 0; node < count; ++node) {
    for (const int value : graph.nodes[node].outputs) {
      if (value != kNoValue) producer[value] = node;
    }
  }
  std::vector<std::vector<int>> readers(count);
  std::vector<int> waits(count);
  std::priority_queue<int, std::vector<int>, std::greater<>> ready;
  for (int node = 0; node < count; ++node) {
    for (const int value : graph.nodes[node].inputs) {
      if (value == kNoValue || producer[value] < 0) continue;
      readers[producer[value]].push_back(node);
      ++waits[node];
    }
    if (waits[node] == 0) ready.push(node);
  }

  std::vector<Node> sorted;
  for (sorted.reserve(count); !ready.empty();) {
    const int node = ready.top();
    ready.pop();
    sorted.push_back(std::move(graph.nodes[node]));
    for (const int reader : readers[node]) {
      if (--waits[reader] == 0) ready.push(reader);
    }
  }
  const auto stuck = std::find_if(waits.begin(), waits.end(), [](int left) { return left > 0; });
  if (stuck != waits.end()) {
    fail(ErrorCode::InvalidFile, "the graph has a cycle, on which {} depends",
         graph.describe(static_cast<int>(stuck - waits.begin())));
  }
  graph.nodes = std::move(sorted);
}

class GraphImporter {
 public:
  explicit GraphImporter(const ModelProto& model) : proto_(model.graph), opset_(model.opset) {}

  GraphState import() {
    if (proto_.has_sparse_initializers) {
      fail(ErrorCode::Unsupported, "sparse initializers are not supported");
    }
    for (const std::string_view bytes : proto_.initializers) add_weight(decode_tensor(bytes));
    for (const ValueInfoProto& input : proto_.inputs) {
      in_context([&] { return "input " + quote(input.name); }, [&] { add_input(input); });
    }
    for (const NodeProto& node : proto_.nodes) declare_node(node);
    for (int node = 0; node < std::ssize(proto_.nodes); ++node) {
      in_context([&] { return graph_.describe(node); }, [&] { define_node(node); });
    }
    for (const ValueInfoProto& output : proto_.outputs) {
      in_context([&] { return "output " + quote(output.name); }, [&] { add_output(output); });
    }
    sort_nodes(graph_);
    return std::move(graph_);
  }

 private:
  int define_value(std::string_view name) {
    if (!values_.emplace(name, graph_.value_count).second) {
      fail(ErrorCode::InvalidFile, "tensor {} is defined twice", quote(name));
    }
    return graph_.value_count++;
  }

  int find_value(std::string_view name) const {
    const auto found = values_.find(std::string(name));
    if (found == values_.end())
      fail(ErrorCode::InvalidFile, "nothing defines tensor {}", quote(name));
    return found->second;
  }

  void add_weight(NamedTensor weight) {
    graph_.constants.emplace_back(define_value(weight.name), std::move(weight.tensor));
  }

  void add_input(const ValueInfoProto& input) {
    // Older exporters list each weight as an input too. Weights have the first value numbers.
    const auto known = values_.find(std::string(input.name));
    if (known != values_.end() && known->second < std::ssize(graph_.constants)) return;
    if (!input.is_tensor) fail(ErrorCode::Unsupported, "only tensors are supported");
    ValueInfo info = declared_info(input);
    info.type = data_type_from(input.element_type);
    graph_.inputs.push_back(std::move(info));
    graph_.input_values.push_back(define_value(input.name));
  }

  void add_output(const ValueInfoProto& output) {
    graph_.outputs.push_back(declared_info(output));
    graph_.output_values.push_back(find_value(output.name));
  }

  void declare_node(const NodeProto& proto) {
    Node node;
    // Fixed here, since sorting may move the node.
    node.name =
        proto.name.empty() ? fmt::format("#{}", graph_.nodes.size()) : std::string(proto.name);
    node.op = escape(proto.op_type);
    for (const std::string_view name : proto.outputs) {
      node.outputs.push_back(name.empty() ? kNoValue : define_value(name));
    }
    graph_.nodes.push_back(std::move(node));
  }

  void define_node(int number) {
    Node& node = graph_.nodes[number];
    for (const std::string_view name : proto_.nodes[number].inputs) {
      node.inputs.push_back(name.empty() ? kNoValue : find_value(name));
    }
    try {
      node.lower = lowering_of(proto_.nodes[number], opset_);
      // Integer products are found by the dequantisation of their weights.
      node.is_never_folded = proto_.nodes[number].op_type == "DequantizeLinear";
    } catch (const Error& error) {
      if (error.code() != ErrorCode::Unsupported) throw;
      node.unsupported = error.what();
    }
  }

  const GraphProto& proto_;
  std::int64_t opset_;
  GraphState graph_;
  std::unordered_map<std::string, int> values_;
};

}  // namespace

Graph import_model(std::string_view bytes) {
  const ModelProto model = parse_model(bytes);
  return Internal::graph(std::make_shared<const GraphState>(GraphImporter(model).import()));
}

}  // namespace tercet::onnx
