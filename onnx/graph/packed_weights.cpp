#include "onnx/graph/packed_weights.hpp"

#include <algorithm>

#include "composites/block_quantization.hpp"

namespace tercet::onnx {

bool PackedWeights::try_to_add(std::string_view message, int value, ModelFile& file,
                               GraphState& graph) {
  const TensorProto proto = parse_tensor(message);
  if (!proto.is_packed()) return false;
  const Weight weight{graph.add_value(), proto.info()};
  graph.program.values[weight.bytes].source = file.packed_tensor(message);
  graph.program.operations.push_back({.kind = composites::unpacking(weight.info),
                                      .operands = {weight.bytes},
                                      .results = {value},
                                      .name = std::string(proto.name)});
  by_value_.emplace(value, weight);
  return true;
}

void PackedWeights::feed_lookups(GraphState& graph) const {
  for (Operation& node : graph.program.operations) {
    if (node.kind_name() != "GatherBlockQuantized" || node.operands.empty()) continue;
    const auto table = by_value_.find(node.operands[0]);
    if (table == by_value_.end()) continue;
    const auto& [bytes, info] = table->second;
    if (info.type != DataType::Int4 && info.type != DataType::Uint4) continue;
    node.operands[0] = bytes;
    std::ranges::copy(composites::four_bit_table(info.shape, info.type == DataType::Int4),
                      std::back_inserter(std::get<Composite>(node.kind).attributes));
  }
}

}  // namespace tercet::onnx
