// What the definitions that pick elements share.
#pragma once

#include "tercet/tensor.hpp"

namespace tercet::composites {

/// A constant of rank 0: zero, false or the empty string.
Tensor zero_of(DataType type);

/// The part of nonzero() whose shapes do not depend on the values: see DecompositionSteps.
struct NonZeros {
  Tensor numbers;  ///< Of x's shape. It starts with the row-major numbers of those not zero.
  Tensor count;
};

NonZeros find_nonzero(const Tensor& x);
Tensor coordinates_of(const NonZeros& found);

/// ONNX's NonZero: the int64 coordinates [rank, count] of the elements that are not zero, in
/// row-major order. Only the count is read on the host.
Tensor nonzero(const Tensor& x);

}  // namespace tercet::composites
