#include "core/graph.hpp"

#include <algorithm>

#include "core/fail.hpp"

namespace tercet {

std::string GraphState::name_of(int node) const {
  return nodes[node].name.empty() ? fmt::format("#{}", node) : nodes[node].name;
}

std::string GraphState::describe(int node) const {
  return fmt::format("node {} ({})", quote(name_of(node)), nodes[node].op);
}

std::string to_string(const ValueInfo& info) {
  if (!info.shape) return fmt::format("{} of any shape", info.type);
  std::string extents;
  for (const std::int64_t extent : *info.shape) {
    if (!extents.empty()) extents += ", ";
    extents += extent == kDynamic ? "?" : std::to_string(extent);
  }
  std::string text = fmt::format("{}[{}]", info.type, extents);
  if (info.layout != Layout::Strided) text += fmt::format(" {}", info.layout);
  const Dims& block = info.layout_options.block;
  return block.empty() ? text : fmt::format("{} in blocks of {}", text, block);
}

const std::vector<ValueInfo>& Graph::inputs() const {
  return state_->boundary ? state_->boundary->inputs : state_->inputs;
}
const std::vector<ValueInfo>& Graph::outputs() const {
  return state_->boundary ? state_->boundary->outputs : state_->outputs;
}

std::size_t Graph::node_count() const {
  return std::count_if(state_->nodes.begin(), state_->nodes.end(),
                       [](const Node& node) { return node.role == Node::Role::Whole; });
}

}  // namespace tercet
