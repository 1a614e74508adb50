// Constants, shapes, and the operators that rearrange a tensor.

#include <cmath>

#include "core/base/fail.hpp"
#include "core/operators/families.hpp"
#include "onnx/operators/registry.hpp"
#include "onnx/tensor_proto.hpp"

namespace tercet::onnx {
namespace {

template <class Range>
Tensor list_of(const Range& values) {
  return Tensor::from(values, {std::ssize(values)});
}

Tensor constant_value(NodeReader& node) {
  if (const auto value = node.tensor("value")) return *value;
  if (const auto value = node.tensor("sparse_value")) return *value;
  if (const auto value = node.real("value_float")) return Tensor::from({*value}, {});
  if (const auto value = node.integer("value_int")) return Tensor::from({*value}, {});
  if (const auto values = node.reals("value_floats")) return list_of(*values);
  if (const auto values = node.integers("value_ints")) return list_of(*values);
  if (const auto value = node.text("value_string")) return Tensor::from({std::string(*value)}, {});
  if (const auto values = node.texts("value_strings"))
    return list_of(std::vector<std::string>(values->begin(), values->end()));
  node.expect_all_read();
  reject_missing_attribute("value");
}

Lowering import_constant(NodeReader& node) {
  return one_output([value = constant_value(node)](const Inputs&) { return value; });
}

Lowering import_identity(NodeReader& /*node*/) {
  return [](const Inputs& inputs) { return inputs; };
}

Lowering import_shape(NodeReader& node) {
  const std::int64_t start = node.integer("start").value_or(0);
  const std::int64_t end = node.integer("end").value_or(kMaxRank);
  return one_output([=](const Inputs& inputs) {
    const Dims& shape = inputs[0].shape();
    return slice(list_of(std::span(shape.begin(), shape.end())), 0, start, end);
  });
}

Lowering import_size(NodeReader& /*node*/) {
  return one_output([](const Inputs& inputs) { return Tensor::from({inputs[0].size()}, {}); });
}

Lowering import_constant_of_shape(NodeReader& node) {
  const Tensor value = node.tensor("value").value_or(Tensor::from({0.F}, {}));
  if (value.size() != 1)
    fail(ErrorCode::InvalidFile, "value is {}; it must have one element", value.info());
  return one_output([value = reshape(value, {})](const Inputs& inputs) {
    return expand(value, read_dims(inputs[0], "shape"));
  });
}

// ceil((limit - start) / delta) as a float64, which is not finite if delta is 0. Only the host
// computes it. Integers take their distance as a uint64, which is exact and cannot overflow.
Tensor steps_between(const Tensor& start, const Tensor& limit, const Tensor& delta) {
  const auto real = [](const Tensor& x) { return as_type(x, DataType::Double); };
  Tensor rounded = ceil((real(limit) - real(start)) / real(delta));
  if (kFloats.contains(start.type())) return rounded;
  const auto distance = [](const Tensor& a, const Tensor& b) {
    return cast(maximum(a, b), DataType::Uint64) - cast(minimum(a, b), DataType::Uint64);
  };
  const Tensor is_ahead = where(greater(delta, 0), greater(limit, start), less(limit, start));
  const Tensor steps = (distance(start, limit) - 1) / distance(delta, scalar(0, delta.type())) + 1;
  return where(equal(delta, 0), rounded, real(where(is_ahead, steps, 0)));
}

// Only the count is read, so that one plan serves every start.
Tensor range(const Tensor& start, const Tensor& limit, const Tensor& delta, DataType stash) {
  const Tensor steps = steps_between(start, limit, delta);
  const double count = read_reals(where(isinf(steps), abs(steps), maximum(steps, 0)), "count")[0];
  if (!std::isfinite(count)) reject("delta must not be 0, and start and limit must be finite");
  if (count > kMaxElements)
    reject("it has {} elements, above the limit of {}", count, kMaxElements);
  const DataType type = kHalfFloats.contains(start.type()) ? stash : start.type();
  const Tensor offsets = iota(static_cast<std::int64_t>(count), type) * as_type(delta, type);
  return as_type(as_type(start, type) + offsets, start.type());
}

Lowering import_range(NodeReader& node) {
  const DataType stash = data_type_from(node.integer("stash_type").value_or(1));
  return one_output([stash](const Inputs& inputs) {
    const auto operand = [&](std::size_t index, std::string_view name) {
      const TensorInfo info = inputs[index].info();
      operators::expect_type(name, info, kReals);
      operators::expect_same_type(name, info, "start", inputs[0].info());
      if (info.shape.product() != 1) reject("{} is {}; it must be one number", name, info);
      return reshape(inputs[index], {});
    };
    const Tensor start = operand(0, "start");
    const Tensor limit = operand(1, "limit");
    return range(start, limit, operand(2, "delta"), stash);
  });
}

Lowering import_flatten(NodeReader& node) {
  return one_output([named_axis = node.integer("axis").value_or(1)](const Inputs& inputs) {
    const Dims& shape = inputs[0].shape();
    const int rank = shape.size();
    const int axis = named_axis == rank ? rank : axis_within(named_axis, rank);
    return reshape(inputs[0], {shape.slice(0, axis).product(), shape.slice(axis, rank).product()});
  });
}

Lowering import_reshape(NodeReader& node) {
  const bool zero_copies_extent = !node.flag("allowzero", false);
  return one_output([=](const Inputs& inputs) {
    const Tensor& x = inputs[0];
    Dims shape = read_dims(inputs[1], "shape");
    for (int axis = 0; zero_copies_extent && axis < shape.size(); ++axis) {
      if (shape[axis] != 0) continue;
      if (axis >= x.rank())
        reject("shape {} copies axis {}, but x has rank {}", shape, axis, x.rank());
      shape[axis] = x.shape()[axis];
    }
    return reshape(x, shape);
  });
}

Lowering import_expand(NodeReader& /*node*/) {
  return one_output(
      [](const Inputs& inputs) { return expand(inputs[0], read_dims(inputs[1], "shape")); });
}

Lowering import_transpose(NodeReader& node) {
  return one_output(
      [order = node.dims("perm")](const Inputs& inputs) { return transpose(inputs[0], order); });
}

Lowering import_squeeze(NodeReader& node) {
  return one_output([axes_of = axes_source(node, 13)](const Inputs& inputs) {
    return squeeze(inputs[0], axes_of(inputs));
  });
}

Lowering import_unsqueeze(NodeReader& node) {
  return one_output([axes_of = axes_source(node, 13)](const Inputs& inputs) {
    const Dims axes = axes_of(inputs);
    if (axes.empty() && !optional_input(inputs, 1).defined()) reject("axes is required");
    return unsqueeze(inputs[0], axes);
  });
}

Tensor slice_axes(Tensor x, const Dims& starts, const Dims& ends, const Dims& axes,
                  const Dims& steps) {
  const auto matches = [&](const Dims& list) {
    return list.empty() || list.size() == starts.size();
  };
  if (ends.size() != starts.size() || !matches(axes) || !matches(steps)) {
    reject("starts {}, ends {}, axes {} and steps {} differ in length", starts, ends, axes, steps);
  }
  operators::resolve_axes(axes, x.rank());
  for (int i = 0; i < starts.size(); ++i) {
    x = slice(x, axes.empty() ? i : as_axis(axes[i]), starts[i], ends[i],
              steps.empty() ? 1 : steps[i]);
  }
  return x;
}

Lowering import_slice(NodeReader& node) {
  if (node.opset() < 10) {
    const Dims starts(required(node.integers("starts"), "starts"));
    const Dims ends(required(node.integers("ends"), "ends"));
    return one_output([=, axes = node.dims("axes")](const Inputs& inputs) {
      return slice_axes(inputs[0], starts, ends, axes, {});
    });
  }
  return one_output([](const Inputs& inputs) {
    const auto list = [&](std::size_t index, std::string_view name) {
      return read_dims(optional_input(inputs, index), name);
    };
    if (inputs.size() < 3) reject("the inputs starts and ends are required");
    return slice_axes(inputs[0], list(1, "starts"), list(2, "ends"), list(3, "axes"),
                      list(4, "steps"));
  });
}

Lowering import_concat(NodeReader& node) {
  const int axis = as_axis(required(node.integer("axis"), "axis"));
  return one_output([axis](const Inputs& inputs) {
    // PyTorch lets an empty part have any shape, and exports it so.
    Inputs parts = inputs;
    std::erase_if(parts, [](const Tensor& part) { return part.size() == 0; });
    if (parts.empty()) return concat(inputs, axis);
    if (parts.size() > 1) return concat(parts, axis);
    axis_within(axis, parts[0].rank());
    return parts[0];
  });
}

}  // namespace

OperatorList shape_operators() {
  return {
      {"Constant", 1, {0, 0}, import_constant},
      {"Identity", 1, {1, 1}, import_identity},
      {"Shape", 1, {1, 1}, import_shape},
      {"Reshape", 5, {2, 2}, import_reshape},
      {"Expand", 8, {2, 2}, import_expand},
      {"Transpose", 1, {1, 1}, import_transpose},
      {"Squeeze", 1, {1, 2}, import_squeeze},
      {"Unsqueeze", 1, {1, 2}, import_unsqueeze},
      {"Slice", 1, {1, 5}, import_slice},
      {"Concat", 4, {1, InputCount::kAny}, import_concat},
      {"Size", 1, {1, 1}, import_size},
      {"ConstantOfShape", 9, {1, 1}, import_constant_of_shape},
      {"Range", 11, {3, 3}, import_range},
      {"Flatten", 1, {1, 1}, import_flatten},
  };
}

}  // namespace tercet::onnx
