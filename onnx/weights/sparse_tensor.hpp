// ONNX's SparseTensorProto, made dense.
#pragma once

#include <functional>
#include <string_view>

#include "tercet/tensor.hpp"

namespace tercet::onnx {

/// `decode` gives the contiguous tensor of a TensorProto within `message`.
Tensor decode_sparse_tensor(std::string_view message,
                            const std::function<Tensor(std::string_view)>& decode);

}  // namespace tercet::onnx
