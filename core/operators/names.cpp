#include <initializer_list>

#include "core/kernels/element_op.hpp"
#include "tercet/operators.hpp"

namespace tercet {
namespace {

// `otherwise` names an operator whose enum is out of range, in the error that says so.
template <class Enum>
std::string_view name_among(std::initializer_list<std::string_view> names, Enum value,
                            std::string_view otherwise) {
  const auto number = static_cast<std::size_t>(value);
  return number < names.size() ? names.begin()[number] : otherwise;
}

struct Namer {
  std::string_view operator()(const Unary& op) const { return row_of(op.op).name; }
  std::string_view operator()(const Activation& op) const {
    return name_among({"relu", "sigmoid", "tanh", "leaky_relu", "elu", "selu", "celu",
                       "hard_sigmoid", "hard_swish", "gelu", "gelu_tanh", "swish", "mish",
                       "softplus", "softsign", "thresholded_relu", "shrink"},
                      op.op, "activation");
  }
  std::string_view operator()(const Binary& op) const { return row_of(op.op).name; }
  std::string_view operator()(const Cast&) const { return "cast"; }
  std::string_view operator()(const Copy&) const { return "copy"; }
  std::string_view operator()(const Select&) const { return "select"; }
  std::string_view operator()(const Where&) const { return "where"; }
  std::string_view operator()(const ArgMinMaxDescriptor& op) const {
    return op.function == ArgMinMaxFunction::Max ? "argmax" : "argmin";
  }
  std::string_view operator()(const Reduce& op) const {
    return name_among({"sum", "mean", "prod", "min", "max"}, op.op, "reduce");
  }
  std::string_view operator()(const MatMul&) const { return "matmul"; }
  std::string_view operator()(const Convolution&) const { return "convolution"; }
  std::string_view operator()(const Concat&) const { return "concat"; }
  std::string_view operator()(const Reshape&) const { return "reshape"; }
  std::string_view operator()(const Transpose&) const { return "transpose"; }
  std::string_view operator()(const Slice&) const { return "slice"; }
  std::string_view operator()(const Expand&) const { return "expand"; }
  std::string_view operator()(const Squeeze&) const { return "squeeze"; }
  std::string_view operator()(const Unsqueeze&) const { return "unsqueeze"; }
  std::string_view operator()(const CumulativeSum&) const { return "cumsum"; }
  std::string_view operator()(const TopK&) const { return "top_k"; }
  std::string_view operator()(const Gather&) const { return "gather"; }
  std::string_view operator()(const GatherElements&) const { return "gather_elements"; }
  std::string_view operator()(const GatherNd&) const { return "gather_nd"; }
  std::string_view operator()(const ScatterElements&) const { return "scatter_elements"; }
  std::string_view operator()(const ScatterNd&) const { return "scatter_nd"; }
  std::string_view operator()(const Pad&) const { return "pad"; }
  std::string_view operator()(const BlockedConvolution&) const { return "blocked_convolution"; }
  std::string_view operator()(const Resize&) const { return "resize"; }
  std::string_view operator()(const Recurrence&) const { return "recurrence"; }
  std::string_view operator()(const SuppressOverlaps&) const { return "suppress_overlaps"; }
  std::string_view operator()(const Quantize&) const { return "quantize"; }
  std::string_view operator()(const Dequantize&) const { return "dequantize"; }
  std::string_view operator()(const IntegerMatMul&) const { return "integer_matmul"; }
  std::string_view operator()(const IntegerConvolution&) const { return "integer_convolution"; }
  std::string_view operator()(const SegmentMatMul&) const { return "segment_matmul"; }
  std::string_view operator()(const SegmentIds&) const { return "segment_ids"; }
  std::string_view operator()(const SegmentReduce& op) const {
    return name_among(
        {"segment_sum", "segment_min", "segment_max", "segment_argmin", "segment_argmax"}, op.op,
        "segment_reduce");
  }
  std::string_view operator()(const Normalize& op) const {
    return name_among({"softmax", "log_softmax", "layer_norm", "rms_norm"}, op.op, "normalize");
  }
  std::string_view operator()(const Pool& op) const {
    return name_among({"max_pool", "average_pool", "argmax_pool"}, op.op, "pool");
  }
};

}  // namespace

std::string_view name_of(const Operator& op) { return std::visit(Namer{}, op); }

}  // namespace tercet
