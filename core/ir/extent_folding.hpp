// Shape arithmetic on formulas. An exported model takes a tensor's shape apart and puts others
// together with ordinary operators. Doing those here keeps the results symbolic, and leaves no work
// for a request.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/backend.hpp"
#include "core/extents/extent_values.hpp"
#include "tercet/operators.hpp"

namespace tercet {

/// A small tensor of int64, int32 or bool. One of another real type holds its elements' bits, on
/// which nothing is folded.
struct ExtentTensor {
  TensorInfo info;
  std::vector<Extent> elements;  ///< In row-major order.

  /// Nothing unless it has one of the three types, and is real, small and on the CPU.
  static std::optional<ExtentTensor> of_constant(const Tensor& tensor);

  Tensor at(const ExtentValues& values, const BackendPtr& cpu) const;
};

/// The elements of a real CPU tensor of any size, as an ExtentTensor holds them.
std::vector<Extent> integers_in(const Tensor& tensor);

/// Nothing if the operator is not one of those that shape arithmetic uses, or would fail. The host
/// then runs it for each new shape. A comparison leaves a guard, so its result is fixed.
std::optional<ExtentTensor> fold_extents(const Operator& op, std::span<const ExtentTensor> operands,
                                         const TensorInfo& result);

}  // namespace tercet
