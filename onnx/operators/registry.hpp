// The ONNX operators that Tercet imports. Each is lowered onto the public operator functions.
#pragma once

#include <climits>
#include <functional>
#include <string_view>
#include <vector>

#include "onnx/operators/node_reader.hpp"

namespace tercet::onnx {

struct InputCount {
  static constexpr int kAny = INT_MAX;

  int required;  ///< With kAny, every input that is listed is required.
  int most;
};

struct OnnxOperator {
  std::string_view name;
  int since_opset;  ///< Before this the operator was absent, or meant something else.
  InputCount inputs;
  /// Reads the attributes. The lowering must not refer to the node or the file.
  std::function<Lowering(NodeReader&)> import;
};

/// The Lowering of an operator whose result's shape depends on its inputs' values. As two nodes,
/// the work that leads to the count runs once, on the device, and in a plan that suits every count.
struct CountThenFinish {
  Lowering count;  ///< Takes the node's inputs, and gives `handed_over` tensors. It reads no count.
  int handed_over;
  Lowering finish;  ///< Takes those tensors, and may read the values of small ones.

  Inputs operator()(const Inputs& inputs) const { return finish(count(inputs)); }
};

using OperatorList = std::vector<OnnxOperator>;

OperatorList elementwise_operators();
OperatorList reduction_operators();
OperatorList shape_operators();
OperatorList linear_operators();
OperatorList activation_operators();
OperatorList quantization_operators();
OperatorList normalization_operators();
OperatorList ordering_operators();
OperatorList indexing_operators();
OperatorList layout_operators();
OperatorList pooling_operators();
OperatorList resampling_operators();
OperatorList detection_operators();
OperatorList integer_product_operators();
OperatorList recurrent_operators();
OperatorList attention_operators();
OperatorList algebra_operators();
/// Of the domain com.microsoft.
OperatorList microsoft_operators();

/// Of the default domain. Throws Unsupported if Tercet lacks it.
const OnnxOperator& standard_operator(std::string_view name);

/// That of ONNX 1.22. A later one may change what any operator means.
inline constexpr std::int64_t kNewestOpset = 27;

/// Throws if the default domain's `opset` is missing or too new.
void check_opset(std::int64_t opset);

/// Throws Unsupported for an operator, opset or attribute that Tercet lacks.
Lowering lowering_of(const NodeProto& node, std::int64_t opset, ModelFile& file);

}  // namespace tercet::onnx
