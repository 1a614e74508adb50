// Steps on the strided arrays of a tensor, which hold for any shape that a captured graph is run
// on.
#pragma once

#include <vector>

#include "api/shapes.hpp"
#include "tercet/functions.hpp"

namespace tercet::layouts {

using Arrays = std::vector<Tensor>;

/// x with `middle`, in which one extent may be -1, between its first and last so many axes.
Tensor regrouped(const Tensor& x, int first, const Dims& middle, int last = 0);
/// The same within a decomposition, which may have symbolic extents.
Tensor with_middle(const Tensor& x, int first, const Shape& middle, int last = 0);

Shape joined_shapes(Shape first, const Shape& second);

/// x, for a caller that builds on the extents of its axes [from, to). A captured graph then refuses
/// other extents there.
Tensor with_fixed_axes(const Tensor& x, int from, int to);

/// A CPU tensor, where an operator can use it with `other`: on its device, or its builder.
Tensor beside(const Tensor& other, const Tensor& constant);

/// 0, step, 2 * step, ... on the CPU.
Tensor multiples(std::int64_t count, std::int64_t step, DataType index_type);

/// A plain number as a CPU tensor of x's type. For strings, 0 stands for the empty one.
Tensor scalar_for(const Tensor& x, const TensorOrScalar& number);

/// x, if it has that type.
Tensor as_type(const Tensor& x, DataType type);
/// In a type that the segment operators take.
Tensor widened(const Tensor& x);

/// With `amount` more slices at the end of `axis`.
Tensor extended(const Tensor& x, int axis, std::int64_t amount = 1, const Tensor& value = {});
Tensor with_axis_moved(const Tensor& x, int from, int to);

}  // namespace tercet::layouts
