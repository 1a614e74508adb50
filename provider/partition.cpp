#include "provider/partition.hpp"

#include <algorithm>
#include <deque>
#include <map>
#include <ranges>

#include "core/base/fail.hpp"
#include "provider/translation.hpp"

namespace tercet::provider {
namespace {

// ONNX Runtime asks about a subgraph before the graph around it. Had a body's nodes been taken by
// then, their loop could not be taken whole.
bool lies_in_a_runnable_node(const Ort::ConstGraph& graph) {
  const Ort::ConstNode owner = graph.GetParentNode();
  return owner != nullptr && why_left_out(graph, owner).empty();
}

// Tercet and ONNX Runtime take turns. Tercet's have even numbers, and each of those is a part.
class Partitioner {
 public:
  explicit Partitioner(const Ort::ConstGraph& graph) {
    for (const Ort::ConstNode& node : graph.GetNodes()) {
      const bool is_free = node.GetEpName().empty();
      nodes_.push_back({node, is_free ? why_left_out(graph, node) : "another provider has it"});
      for (const Ort::ConstValueInfo& value : values_given_by(node))
        edge_of(value).writer = &nodes_.back();
    }
    for (Node& node : nodes_) {
      for (const Ort::ConstValueInfo& value : values_read_by(node.given)) {
        if (value.IsConstantInitializer()) continue;
        Edge& edge = edge_of(value);
        edge.readers.push_back(&node);
        node.inputs.push_back(&edge);
        if (edge.writer != nullptr) edge.writer->readers.push_back(&node);
      }
    }
  }

  Partition finish() {
    do {
      take_earliest_turns();
      keep_dequantizing_with_its_readers();
    } while (leave_out_what_cannot_cross());

    Partition result;
    std::map<int, std::vector<const OrtNode*>> parts;
    for (const Node& node : nodes_) {
      if (node.is_ours()) {
        parts[node.turn].push_back(node.given);
      } else {
        result.left_out.push_back(fmt::format("ONNX Runtime runs node {} ({}): {}",
                                              quote(node.given.GetName()),
                                              node.given.GetOperatorType(), node.why_left_out));
      }
    }
    for (auto& [turn, nodes] : parts) result.parts.push_back(std::move(nodes));
    return result;
  }

 private:
  struct Edge;

  struct Node {
    bool is_ours() const { return why_left_out.empty(); }

    Ort::ConstNode given;
    std::string why_left_out;
    std::vector<const Edge*> inputs{};  // But for constants.
    std::vector<Node*> readers{};
    int turn = 0;
    bool is_from_constants = false;
  };

  struct Edge {
    bool can_cross;
    bool is_graph_output;
    Node* writer = nullptr;
    std::vector<Node*> readers{};
  };

  Edge& edge_of(const Ort::ConstValueInfo& value) {
    return edges_.try_emplace(value.GetName(), Edge{can_cross(value), value.IsGraphOutput()})
        .first->second;
  }

  // ONNX Runtime lists writers before their readers.
  void take_earliest_turns() {
    for (Node& node : nodes_) {
      node.turn = 0;
      node.is_from_constants = node.is_ours();
      for (const Edge* input : node.inputs) {
        if (input->writer != nullptr) node.turn = std::max(node.turn, input->writer->turn);
        node.is_from_constants &= input->writer != nullptr && input->writer->is_from_constants;
      }
      if ((node.turn % 2 == 0) != node.is_ours()) ++node.turn;
    }
  }

  // Only then are weights kept packed, and a QDQ group made an integer product.
  void keep_dequantizing_with_its_readers() {
    for (Node& node : std::views::reverse(nodes_)) {
      if (!node.is_ours() || node.readers.empty() ||
          !(node.is_from_constants || node.given.GetOperatorType() == "DequantizeLinear"))
        continue;
      const int first = std::ranges::min(node.readers, {}, &Node::turn)->turn;
      node.turn = first - (first % 2);
    }
  }

  // Returns whether there was any.
  bool leave_out_what_cannot_cross() {
    bool has_changed = false;
    for (const auto& [name, edge] : edges_) {
      const auto is_apart = [&edge = edge](const Node* reader) {
        return reader->turn != edge.writer->turn;
      };
      if (edge.can_cross || (edge.writer != nullptr && !edge.is_graph_output &&
                             std::ranges::none_of(edge.readers, is_apart)))
        continue;
      std::vector<Node*> ends = edge.readers;
      if (edge.writer != nullptr) ends.push_back(edge.writer);
      for (Node* node : ends) {
        if (!node->is_ours()) continue;
        node->why_left_out =
            fmt::format("a value such as {} cannot enter or leave a provider", quote(name));
        has_changed = true;
      }
    }
    return has_changed;
  }

  std::deque<Node> nodes_;
  std::map<std::string, Edge> edges_;
};

}  // namespace

Partition partition(const Ort::ConstGraph& graph) {
  return lies_in_a_runnable_node(graph) ? Partition() : Partitioner(graph).finish();
}

}  // namespace tercet::provider
