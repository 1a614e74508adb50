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

/// The nodes that one of a model's nodes becomes. Each takes what the one before gives.
struct ImportedNode {
  /// Where a result's shape depends on the inputs' values, the work that leads to the count is a
  /// node of its own. It then runs once, on the device, and in a plan that suits every count.
  struct Count {
    Lowering lower;
    int results;  ///< The next node may read the values of small ones.
  };

  ImportedNode(Lowering last, std::vector<Count> counts = {})
      : counts(std::move(counts)), last(std::move(last)) {}

  std::vector<Count> counts;
  Lowering last;
};

struct OnnxOperator {
  std::string_view name;
  int since_opset;  ///< Before this the operator was absent, or meant something else.
  InputCount inputs;
  /// Reads the attributes. The lowerings must not refer to the node or the file.
  std::function<ImportedNode(NodeReader&)> import;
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
ImportedNode import_node(const NodeProto& node, std::int64_t opset, ModelFile& file);

}  // namespace tercet::onnx
