// What the definitions share for reading their operands.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "api/shapes.hpp"

namespace tercet::composites {

/// Input `index`, which is undefined if it was left out.
Tensor optional_input(const Inputs& inputs, std::size_t index);

/// `x` itself if it has that type.
Tensor as_type(const Tensor& x, DataType type);

/// A 16-bit float as float32, so that an operator of several steps rounds once; any other as it is.
Tensor widened(const Tensor& x);

/// A constant of rank 0.
Tensor scalar(double value, DataType type);

/// The elements of an int64 or int32 tensor of rank 0 or 1, as extents_in() gives them. Empty if
/// `list` is undefined.
std::vector<Extent> read_extents(const Tensor& list, std::string_view name);
/// The same for a shape or the like.
Shape read_shape(const Tensor& list, std::string_view name);
/// The same for a tensor of one element.
Extent read_extent(const Tensor& value, std::string_view name);

// These pin the stage to the values that they read.
inline Dims read_dims(const Tensor& list, std::string_view name) {
  return read_shape(list, name).pinned();
}
std::vector<double> read_reals(const Tensor& list, std::string_view name);

/// `axis` counted from the front. Throws if it is out of range.
int axis_within(std::int64_t axis, int rank);

/// Narrows an axis, keeping it out of range if it was.
int as_axis(std::int64_t axis);

/// `axes` as an attribute before opset `input_since`, and as input 1 from then on.
std::function<Dims(const Inputs&)> axes_source(AttributeReader& node, std::int64_t input_since);

}  // namespace tercet::composites
