// What the importers that pick elements share.
#pragma once

#include "tercet/tensor.hpp"

namespace tercet::onnx {

/// A constant of rank 0: zero, false or the empty string.
Tensor zero_of(DataType type);

/// ONNX's NonZero: the int64 coordinates [rank, count] of the elements that are not zero, in
/// row-major order. Only the count is read on the host.
Tensor nonzero(const Tensor& x);

}  // namespace tercet::onnx
