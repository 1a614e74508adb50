#include "composites/operands.hpp"

#include <algorithm>
#include <climits>

#include "core/base/fail.hpp"
#include "core/operators/families.hpp"

namespace tercet::composites {

Tensor optional_input(const Inputs& inputs, std::size_t index) {
  return index < inputs.size() ? inputs[index] : Tensor();
}

Tensor as_type(const Tensor& x, DataType type) { return x.type() == type ? x : cast(x, type); }

Tensor widened(const Tensor& x) {
  return kHalfFloats.contains(x.type()) ? cast(x, DataType::Float) : x;
}

Tensor scalar(double value, DataType type) { return as_type(Tensor::from({value}, {}), type); }

std::vector<Extent> read_extents(const Tensor& list, std::string_view name) {
  if (!list.defined()) return {};
  if (list.rank() > 1 || !kIndexTypes.contains(list.type()))
    reject("{} is {}; it must be a list of int64 or int32", name, list.info());
  return extents_in(list);
}

Extent read_extent(const Tensor& value, std::string_view name) {
  if (value.size() != 1) reject("{} is {}; it must be one integer", name, value.info());
  return read_extents(value.rank() > 1 ? reshape(value, {}) : value, name)[0];
}

std::vector<double> read_reals(const Tensor& list, std::string_view name) {
  if (!list.defined()) return {};
  if (list.rank() > 1 || !kReals.contains(list.type())) {
    reject("{} is {}; it must be a list of numbers", name, list.info());
  }
  return as_type(list, DataType::Double).to_vector<double>();
}

Shape read_shape(const Tensor& list, std::string_view name) {
  if (list.size() > kMaxRank) {
    fail(ErrorCode::Unsupported, "{} has {} values, above the rank limit, {}", name, list.size(),
         kMaxRank);
  }
  return Shape(read_extents(list, name));
}

int axis_within(std::int64_t axis, int rank) { return operators::resolve_axis(axis, rank); }

int as_axis(std::int64_t axis) {
  return static_cast<int>(std::clamp<std::int64_t>(axis, INT_MIN, INT_MAX));
}

std::function<Dims(const Inputs&)> axes_source(AttributeReader& node, std::int64_t input_since) {
  if (node.opset() >= input_since) {
    return [](const Inputs& inputs) { return read_dims(optional_input(inputs, 1), "axes"); };
  }
  return [axes = node.dims("axes"), input_since](const Inputs& inputs) {
    if (inputs.size() > 1) reject("axes is an input only from opset {}", input_since);
    return axes;
  };
}

}  // namespace tercet::composites
