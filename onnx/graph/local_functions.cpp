#include "onnx/graph/local_functions.hpp"

#include <algorithm>
#include <optional>

#include "core/base/fail.hpp"

namespace tercet::onnx {
namespace {

// Long lists and names take memory in every copy too, so they count as further nodes.
std::int64_t weight_of(const NodeProto& node) {
  constexpr std::size_t kEntriesPerNode = 64;
  std::size_t entries = node.inputs.size() + node.outputs.size() +
                        (node.name.size() + node.op_type.size()) / sizeof(std::int64_t);
  for (const AttributeProto& attribute : node.attributes)
    entries += 1 + attribute.list_size() + attribute.text.size() / sizeof(std::int64_t);
  return 1 + static_cast<std::int64_t>(entries / kEntriesPerNode);
}

// Works out what a graph would expand to, visiting each function once.
class ExpansionCheck {
 public:
  struct Size {
    std::int64_t written = 0;   // In the graph and its subgraphs.
    std::int64_t expanded = 0;  // From its calls.
    int height = 0;             // The levels below it.
  };

  explicit ExpansionCheck(const LocalFunctions& functions) : functions_(functions) {}

  Size size_of(const GraphProto& graph, int depth) {
    check_nesting(depth);
    Size size{std::ssize(graph.initializers) + std::ssize(graph.inputs) / 8 +
              std::ssize(graph.outputs) / 8};
    const auto add = [&](const Size& inner) {
      size = {size.written + inner.written, size.expanded + inner.expanded,
              std::max(size.height, inner.height + 1)};
    };
    for (const NodeProto& node : graph.nodes) {
      size.written += weight_of(node);
      if (const FunctionProto* function = functions_.called_by(node))
        add(size_of_call(*function, depth + 1));
      for (const AttributeProto& attribute : node.attributes) {
        if (attribute.graph) add(size_of(*attribute.graph, depth + 1));
      }
      if (size.expanded > kMaxExpandedNodes) {
        fail(ErrorCode::Unsupported, "the model's functions expand beyond the limit of {} nodes",
             kMaxExpandedNodes);
      }
    }
    check_nesting(depth + size.height);
    return size;
  }

 private:
  Size size_of_call(const FunctionProto& function, int depth) {
    const auto [entry, is_new] = sizes_.try_emplace(&function);
    std::optional<Size>& size = entry->second;
    if (is_new) {
      const Size body = size_of(function.body, depth);
      size = Size{0, body.written + body.expanded, body.height};
    }
    if (!size) fail(ErrorCode::InvalidFile, "function {} calls itself", quote(function.name));
    return *size;
  }

  const LocalFunctions& functions_;
  std::map<const FunctionProto*, std::optional<Size>> sizes_;  // Empty while being worked out.
};

const AttributeProto* find(const std::vector<AttributeProto>& attributes, std::string_view name) {
  const auto found = std::find_if(attributes.begin(), attributes.end(),
                                  [&](const AttributeProto& each) { return each.name == name; });
  return found != attributes.end() ? &*found : nullptr;
}

}  // namespace

LocalFunctions::LocalFunctions(const ModelProto& model) {
  for (const FunctionProto& each : model.functions) {
    if (!functions_.try_emplace({each.domain, each.name, each.overload}, &each).second)
      fail(ErrorCode::InvalidFile, "function {} is defined twice", quote(each.name));
  }
  if (!functions_.empty()) ExpansionCheck(*this).size_of(model.graph, 0);
}

const FunctionProto* LocalFunctions::called_by(const NodeProto& node) const {
  const auto found = functions_.find({node.domain, node.op_type, node.overload});
  return found != functions_.end() ? found->second : nullptr;
}

void FunctionCall::resolve(std::vector<AttributeProto>& attributes) const {
  for (AttributeProto& attribute : attributes) {
    if (attribute.reference.empty()) continue;
    const AttributeProto* given = find(node.attributes, attribute.reference);
    if (given == nullptr) given = find(function.defaults, attribute.reference);
    if (given == nullptr) continue;
    if (given->graph)
      fail(ErrorCode::Unsupported, "a subgraph as a function's attribute is not supported");
    const std::string_view name = attribute.name;
    attribute = *given;
    attribute.name = name;
  }
  std::erase_if(attributes, [](const AttributeProto& each) { return !each.reference.empty(); });
}

}  // namespace tercet::onnx
