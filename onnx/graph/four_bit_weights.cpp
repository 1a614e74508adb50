#include "onnx/graph/four_bit_weights.hpp"

#include <algorithm>

#include "composites/block_quantization.hpp"
#include "onnx/graph/flattening.hpp"

namespace tercet::onnx {

bool FourBitWeights::try_to_add(std::string_view message, int value, ModelFile& file,
                                GraphState& graph) {
  const TensorProto proto = parse_tensor(message);
  if (!proto.has_four_bit_integers()) return false;
  const Weight weight{graph.node_count(), graph.add_value(), Dims(proto.dims),
                      proto.type == kInt4Type};
  graph.program.values[weight.bytes].source = file.packed_tensor(message);
  graph.program.operations.push_back({.kind = composites::unpacking(weight.shape, weight.is_signed),
                                      .operands = {weight.bytes},
                                      .results = {value},
                                      .name = std::string(proto.name)});
  by_value_.emplace(value, weight);
  return true;
}

void FourBitWeights::settle_readers(GraphState& graph) const {
  if (by_value_.empty()) return;
  const auto refuse = [&](int value) {
    const auto found = by_value_.find(value);
    if (found == by_value_.end()) return;
    graph.program.operations[found->second.node].kind =
        lacking("weight", fmt::format("{} is supported only for weights that are dequantised",
                                      found->second.is_signed ? "int4" : "uint4"));
  };
  std::ranges::for_each(graph.program.outputs, refuse);
  for (Operation& node : graph.program.operations) {
    if (node.kind_name() == "DequantizeLinear") continue;
    if (node.kind_name() != "GatherBlockQuantized" || node.operands.empty()) {
      std::ranges::for_each(node.operands, refuse);
    } else if (const auto table = by_value_.find(node.operands[0]); table != by_value_.end()) {
      node.operands[0] = table->second.bytes;
      std::ranges::copy(composites::four_bit_table(table->second.shape, table->second.is_signed),
                        std::back_inserter(std::get<Composite>(node.kind).attributes));
    }
  }
}

}  // namespace tercet::onnx
