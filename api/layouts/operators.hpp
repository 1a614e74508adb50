// Operators on tensors that are not Strided, as operators on their arrays. So they run on every
// device, and are captured and traced like any other.
#pragma once

#include <span>

#include "api/layouts/arrays.hpp"
#include "api/layouts/structure.hpp"
#include "tercet/kernel.hpp"

namespace tercet::layouts {

using Tensors = std::span<const Tensor>;

// operators.cpp
bool has_layout(const Tensor& x);
bool any_has_layout(Tensors tensors);
/// For inputs of which at least one is not Strided.
Tensor compute_on_arrays(const Operator& op, Tensors inputs);
/// Copies the values of a result into an output of the same layout and structure.
void copy_into(const Tensor& result, const Tensor& output);
/// validate() and, with a device, validate_on().
Status validate_on_arrays(const Backend* device, const Operator& op,
                          const std::vector<TensorInfo>& inputs, const TensorInfo& output);
[[noreturn]] void reject_layouts(Tensors inputs);

// broadcasting.cpp
/// For each value that `model` stores, the element of a strided x there. The result broadcasts
/// against the values, as x must against `model`.
Tensor elements_at(const Tensor& x, const Tensor& model);

// elementwise.cpp
Tensor map_values(const Operator& op, Tensors inputs);
/// `model` with other values. For Mkldnn, the lanes past the last channel are set to zero.
Tensor with_zero_padding(const Tensor& model, const Tensor& values);

// reductions.cpp
/// Of widened values [n, dense axes...], by the offsets and positions of `lines`.
Tensor reduce_segments(const SegmentReduce& op, const Tensor& values, const Derived& lines);
Tensor reduce_values(const Reduce& op, const Tensor& x);
Tensor reduce_values(const ArgMinMaxDescriptor& op, const Tensor& x);
Tensor normalize_jagged(const Normalize& op, Tensors inputs);

// products.cpp
Tensor multiply_matrices(const Tensor& a, const Tensor& b);

}  // namespace tercet::layouts
