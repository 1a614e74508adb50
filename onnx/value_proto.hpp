// A ".pb" file of a model's input or output: ONNX's TensorProto, SequenceProto or OptionalProto.
// Their bytes do not tell them apart, so the model's declaration must.
#pragma once

#include "onnx/tensor_proto.hpp"

namespace tercet::onnx {

NamedTensor decode_value(std::string_view bytes, const ValueInfo& declared);

/// Its tensors are contiguous and on the CPU.
std::string encode_value(const Tensor& value, bool is_optional);

}  // namespace tercet::onnx
