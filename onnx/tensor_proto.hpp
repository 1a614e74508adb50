// ONNX's TensorProto: the weights in a model, and the whole of a ".pb" file.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "tercet/session.hpp"
#include "tercet/tensor.hpp"

namespace tercet::onnx {

/// Throws Unsupported for a type that Tercet lacks.
DataType data_type_from(std::int64_t number);

NamedTensor decode_tensor(std::string_view bytes);

/// `tensor` is contiguous and on the CPU.
std::string encode_tensor(const Tensor& tensor);

}  // namespace tercet::onnx
