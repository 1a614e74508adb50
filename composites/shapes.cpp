// Constants, shapes, and the operators that rearrange a tensor.

#include <cmath>

#include "composites/families.hpp"
#include "core/base/fail.hpp"
#include "core/operators/families.hpp"
#include "core/tensor/types.hpp"

namespace tercet::composites {
namespace {

template <class Range>
Tensor list_of(const Range& values) {
  return Tensor::from(values, {std::ssize(values)});
}

Tensor constant_value(AttributeReader& node) {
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

Decomposition define_constant(AttributeReader& node) {
  return one_output([value = constant_value(node)](const Inputs&) { return value; });
}

Decomposition define_identity(AttributeReader& /*node*/) {
  return [](const Inputs& inputs) { return inputs; };
}

Decomposition define_shape(AttributeReader& node) {
  const std::int64_t start = node.integer("start").value_or(0);
  const std::int64_t end = node.integer("end").value_or(kMaxRank);
  return one_output([=](const Inputs& inputs) {
    return slice(tensor_of(shape_of(inputs[0]), {inputs[0].rank()}), 0, start, end);
  });
}

Decomposition define_size(AttributeReader& /*node*/) {
  return one_output([](const Inputs& inputs) { return tensor_of(count_of(inputs[0])); });
}

Decomposition define_constant_of_shape(AttributeReader& node) {
  const Tensor value = node.tensor("value").value_or(Tensor::from({0.F}, {}));
  if (value.size() != 1)
    fail(ErrorCode::InvalidFile, "value is {}; it must have one element", value.info());
  return one_output([value = reshape(value, {})](const Inputs& inputs) {
    return expand(value, read_shape(inputs[0], "shape"));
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

// Whether the host knows an integer without running anything, and sums of it cannot overflow.
bool is_modest_extent(const Tensor& x) {
  const TensorState& state = Internal::state(x);
  if (!kIndexTypes.contains(x.type()) ||
      (state.builder && !std::holds_alternative<Value::ExtentList>(
                            state.builder->program().values[state.value].source)))
    return false;
  const Extent value = extents_in(x)[0];
  return value >= -kMaxElements && value <= kMaxElements;
}

// Only this is read, so that one plan serves every start. It is negative if there is no count.
Extent count_steps(const Tensor& start, const Tensor& limit, const Tensor& delta) {
  if (is_modest_extent(start) && is_modest_extent(limit) && is_modest_extent(delta)) {
    const Extent step = extents_in(delta)[0];
    const Extent distance = extents_in(limit)[0] - extents_in(start)[0];
    return step == 0 ? -1 : std::max<Extent>((distance + step + (step > 0 ? -1 : 1)) / step, 0);
  }
  const Tensor steps = steps_between(start, limit, delta);
  return read_extent(
      cast(where(less(abs(steps), HUGE_VAL), maximum(steps, 0), -1), DataType::Int64), "count");
}

Tensor range(const Tensor& start, const Tensor& limit, const Tensor& delta, DataType stash) {
  const Extent count = count_steps(start, limit, delta);
  if (count < 0) reject("delta must not be 0, and start and limit must be finite");
  if (count > kMaxElements)
    reject("it has {} elements, above the limit of {}", count, kMaxElements);
  const DataType type = kHalfFloats.contains(start.type()) ? stash : start.type();
  const Tensor offsets = iota(count, type) * as_type(delta, type);
  return as_type(as_type(start, type) + offsets, start.type());
}

Decomposition define_range(AttributeReader& node) {
  const DataType stash = data_type_from(node.integer("stash_type").value_or(1));
  return one_output([stash](const Inputs& inputs) {
    const auto operand = [&](std::size_t index, std::string_view name) {
      const TensorInfo info = inputs[index].info();
      operators::expect_type(name, info.type, kReals);
      operators::expect_same_type(name, info.type, "start", inputs[0].type());
      if (info.shape.product() != 1) reject("{} is {}; it must be one number", name, info);
      return reshape(inputs[index], {});
    };
    const Tensor start = operand(0, "start");
    const Tensor limit = operand(1, "limit");
    return range(start, limit, operand(2, "delta"), stash);
  });
}

Decomposition define_flatten(AttributeReader& node) {
  return one_output([named_axis = node.integer("axis").value_or(1)](const Inputs& inputs) {
    const Shape shape = shape_of(inputs[0]);
    const int rank = shape.size();
    const int axis = named_axis == rank ? rank : axis_within(named_axis, rank);
    return reshape(inputs[0], {shape.slice(0, axis).product(), shape.slice(axis, rank).product()});
  });
}

Decomposition define_reshape(AttributeReader& node) {
  const bool zero_copies_extent = !node.flag("allowzero", false);
  return one_output([=](const Inputs& inputs) {
    const Tensor& x = inputs[0];
    Shape shape = read_shape(inputs[1], "shape");
    for (int axis = 0; zero_copies_extent && axis < shape.size(); ++axis) {
      if (shape[axis] != 0) continue;
      if (axis >= x.rank())
        reject("shape {} copies axis {}, but x has rank {}", shape, axis, x.rank());
      shape[axis] = shape_of(x)[axis];
    }
    return reshape(x, shape);
  });
}

Decomposition define_expand(AttributeReader& /*node*/) {
  return one_output(
      [](const Inputs& inputs) { return expand(inputs[0], read_shape(inputs[1], "shape")); });
}

Decomposition define_transpose(AttributeReader& node) {
  return one_output(
      [order = node.dims("perm")](const Inputs& inputs) { return transpose(inputs[0], order); });
}

Decomposition define_squeeze(AttributeReader& node) {
  return one_output([axes_of = axes_source(node, 13)](const Inputs& inputs) {
    return squeeze(inputs[0], axes_of(inputs));
  });
}

Decomposition define_unsqueeze(AttributeReader& node) {
  return one_output([axes_of = axes_source(node, 13)](const Inputs& inputs) {
    const Dims axes = axes_of(inputs);
    if (axes.empty() && !optional_input(inputs, 1).defined()) reject("axes is required");
    return unsqueeze(inputs[0], axes);
  });
}

Tensor slice_axes(Tensor x, const Shape& starts, const Shape& ends, const Dims& axes,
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

Decomposition define_slice(AttributeReader& node) {
  if (node.opset() < 10) {
    const Dims starts(required(node.integers("starts"), "starts"));
    const Dims ends(required(node.integers("ends"), "ends"));
    return one_output([=, axes = node.dims("axes")](const Inputs& inputs) {
      return slice_axes(inputs[0], starts, ends, axes, {});
    });
  }
  return one_output([](const Inputs& inputs) {
    const auto list = [&](std::size_t index, std::string_view name) {
      return read_shape(optional_input(inputs, index), name);
    };
    if (inputs.size() < 3) reject("the inputs starts and ends are required");
    return slice_axes(inputs[0], list(1, "starts"), list(2, "ends"), list(3, "axes").pinned(),
                      list(4, "steps").pinned());
  });
}

// A session knows a cache by its Concat, even while that is empty.
bool starts_a_cache(const Inputs& inputs, int axis) {
  if (inputs.size() != 2 || inputs[0].rank() < 3 || inputs[0].rank() != inputs[1].rank())
    return false;
  SymbolicInfo past = info_of(inputs[1]);
  past.shape[axis_within(axis, inputs[1].rank())] = 0;
  return past == info_of(inputs[0]);
}

Decomposition define_concat(AttributeReader& node) {
  const int axis = as_axis(required(node.integer("axis"), "axis"));
  return one_output([axis](const Inputs& inputs) {
    // PyTorch lets an empty part have any shape, and exports it so.
    Inputs parts = inputs;
    std::erase_if(parts, [](const Tensor& part) { return count_of(part) == 0; });
    if (parts.empty() || (parts.size() == 1 && starts_a_cache(inputs, axis)))
      return concat(inputs, axis);
    if (parts.size() > 1) return concat(parts, axis);
    axis_within(axis, parts[0].rank());
    return parts[0];
  });
}

}  // namespace

Definitions shape_operators() {
  return {
      {"Constant", 1, {0, 0}, define_constant},
      {.name = "Identity",
       .since_opset = 1,
       .inputs = {1, 1},
       .steps = define_identity,
       .takes_containers = true},
      {"Shape", 1, {1, 1}, define_shape},
      {"Reshape", 5, {2, 2}, define_reshape},
      {"Expand", 8, {2, 2}, define_expand},
      {"Transpose", 1, {1, 1}, define_transpose},
      {"Squeeze", 1, {1, 2}, define_squeeze},
      {"Unsqueeze", 1, {1, 2}, define_unsqueeze},
      {"Slice", 1, {1, 5}, define_slice},
      {"Concat", 4, {1, InputCount::kAny}, define_concat},
      {"Size", 1, {1, 1}, define_size},
      {"ConstantOfShape", 9, {1, 1}, define_constant_of_shape},
      {"Range", 11, {3, 3}, define_range},
      {"Flatten", 1, {1, 1}, define_flatten},
  };
}

}  // namespace tercet::composites
