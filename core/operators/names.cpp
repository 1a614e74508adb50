#include "core/operators/names.hpp"

#include "core/kernels/element_op.hpp"

namespace tercet {
namespace {

constexpr std::string_view kNoSuchChoice = "?";

struct Namer {
  std::string_view operator()(const Unary& op) const { return row_of(op.op).name; }
  std::string_view operator()(const Activation& op) const { return name_of(op.op); }
  std::string_view operator()(const Binary& op) const { return row_of(op.op).name; }
  std::string_view operator()(const Cast&) const { return "cast"; }
  std::string_view operator()(const CastBits&) const { return "bit_cast"; }
  std::string_view operator()(const Copy&) const { return "copy"; }
  std::string_view operator()(const Select&) const { return "select"; }
  std::string_view operator()(const Where&) const { return "where"; }
  std::string_view operator()(const ArgMinMaxDescriptor& op) const {
    return op.function == ArgMinMaxFunction::Max ? "argmax" : "argmin";
  }
  std::string_view operator()(const Reduce& op) const { return name_of(op.op); }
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
  std::string_view operator()(const Attention&) const { return "attention"; }
  std::string_view operator()(const BlockQuantizedMatMul&) const {
    return "block_quantized_matmul";
  }
  std::string_view operator()(const SuppressOverlaps&) const { return "suppress_overlaps"; }
  std::string_view operator()(const Quantize&) const { return "quantize"; }
  std::string_view operator()(const Dequantize&) const { return "dequantize"; }
  std::string_view operator()(const IntegerMatMul&) const { return "integer_matmul"; }
  std::string_view operator()(const IntegerConvolution&) const { return "integer_convolution"; }
  std::string_view operator()(const SegmentMatMul&) const { return "segment_matmul"; }
  std::string_view operator()(const SegmentIds&) const { return "segment_ids"; }
  std::string_view operator()(const SegmentReduce& op) const { return name_of(op.op); }
  std::string_view operator()(const Normalize& op) const { return name_of(op.op); }
  std::string_view operator()(const Pool& op) const { return name_of(op.op); }
};

}  // namespace

std::string_view name_of(ActivationOp value) {
  switch (value) {
    case ActivationOp::Relu: return "relu";
    case ActivationOp::Sigmoid: return "sigmoid";
    case ActivationOp::Tanh: return "tanh";
    case ActivationOp::LeakyRelu: return "leaky_relu";
    case ActivationOp::Elu: return "elu";
    case ActivationOp::Selu: return "selu";
    case ActivationOp::Celu: return "celu";
    case ActivationOp::HardSigmoid: return "hard_sigmoid";
    case ActivationOp::HardSwish: return "hard_swish";
    case ActivationOp::Gelu: return "gelu";
    case ActivationOp::GeluTanh: return "gelu_tanh";
    case ActivationOp::Swish: return "swish";
    case ActivationOp::Mish: return "mish";
    case ActivationOp::Softplus: return "softplus";
    case ActivationOp::Softsign: return "softsign";
    case ActivationOp::ThresholdedRelu: return "thresholded_relu";
    case ActivationOp::Shrink: return "shrink";
  }
  return "activation";
}

std::string_view name_of(ReduceOp value) {
  switch (value) {
    case ReduceOp::Sum: return "sum";
    case ReduceOp::Mean: return "mean";
    case ReduceOp::Product: return "prod";
    case ReduceOp::Min: return "min";
    case ReduceOp::Max: return "max";
  }
  return "reduce";
}

std::string_view name_of(NormalizeOp value) {
  switch (value) {
    case NormalizeOp::Softmax: return "softmax";
    case NormalizeOp::LogSoftmax: return "log_softmax";
    case NormalizeOp::LayerNorm: return "layer_norm";
    case NormalizeOp::RmsNorm: return "rms_norm";
  }
  return "normalize";
}

std::string_view name_of(PoolOp value) {
  switch (value) {
    case PoolOp::Max: return "max_pool";
    case PoolOp::Average: return "average_pool";
    case PoolOp::ArgMax: return "argmax_pool";
  }
  return "pool";
}

std::string_view name_of(SegmentOp value) {
  switch (value) {
    case SegmentOp::Sum: return "segment_sum";
    case SegmentOp::Min: return "segment_min";
    case SegmentOp::Max: return "segment_max";
    case SegmentOp::ArgMin: return "segment_argmin";
    case SegmentOp::ArgMax: return "segment_argmax";
  }
  return "segment_reduce";
}

std::string_view name_of(ScatterOp value) {
  switch (value) {
    case ScatterOp::Replace: return "replace";
    case ScatterOp::Add: return "add";
    case ScatterOp::Multiply: return "multiply";
    case ScatterOp::Min: return "min";
    case ScatterOp::Max: return "max";
  }
  return kNoSuchChoice;
}

std::string_view name_of(PadMode value) {
  switch (value) {
    case PadMode::Constant: return "constant";
    case PadMode::Reflect: return "reflect";
    case PadMode::Edge: return "edge";
    case PadMode::Wrap: return "wrap";
  }
  return kNoSuchChoice;
}

std::string_view name_of(Interpolation value) {
  switch (value) {
    case Interpolation::Nearest: return "nearest";
    case Interpolation::Linear: return "linear";
    case Interpolation::Cubic: return "cubic";
  }
  return kNoSuchChoice;
}

std::string_view name_of(ResizeCoordinates value) {
  switch (value) {
    case ResizeCoordinates::HalfPixel: return "half_pixel";
    case ResizeCoordinates::HalfPixelSymmetric: return "half_pixel_symmetric";
    case ResizeCoordinates::PytorchHalfPixel: return "pytorch_half_pixel";
    case ResizeCoordinates::AlignCorners: return "align_corners";
    case ResizeCoordinates::Asymmetric: return "asymmetric";
    case ResizeCoordinates::TfHalfPixelForNearest: return "tf_half_pixel_for_nearest";
    case ResizeCoordinates::CropAndResize: return "crop_and_resize";
  }
  return kNoSuchChoice;
}

std::string_view name_of(NearestRounding value) {
  switch (value) {
    case NearestRounding::HalfDown: return "half_down";
    case NearestRounding::HalfUp: return "half_up";
    case NearestRounding::Floor: return "floor";
    case NearestRounding::Ceil: return "ceil";
  }
  return kNoSuchChoice;
}

std::string_view name_of(Cell value) {
  switch (value) {
    case Cell::Plain: return "plain";
    case Cell::Gru: return "gru";
    case Cell::GruResetLate: return "gru_reset_late";
    case Cell::Lstm: return "lstm";
    case Cell::LstmWithOneGate: return "lstm_with_one_gate";
  }
  return kNoSuchChoice;
}

std::string_view name_of(const Operator& op) { return std::visit(Namer{}, op); }

}  // namespace tercet
