// The operators that take indices or give them.
#include "composites/indexing.hpp"

#include <algorithm>

#include "composites/families.hpp"
#include "core/base/fail.hpp"
#include "core/operators/families.hpp"
#include "core/tensor/handles.hpp"

namespace tercet::composites {
namespace {

// The slice that picks what `indices` do, if they are constant, in range and evenly spaced.
std::optional<SymbolicOperator> as_slice(const Tensor& indices, int axis, Extent extent) {
  const TensorState& state = Internal::state(indices);
  if (state.builder || !state.backend->is_host() || indices.size() == 0) return std::nullopt;
  std::vector<std::int64_t> positions = as_type(indices, DataType::Int64).to_vector<std::int64_t>();
  const auto [lowest, highest] = std::ranges::minmax(positions);
  if (lowest < -extent || highest >= extent) return std::nullopt;
  // Where all count from the end, the slice does too.
  for (std::int64_t& position : positions) {
    if (position < 0 && highest >= 0) position += extent.pinned();
  }
  const std::int64_t step = positions.size() > 1 ? positions[1] - positions[0] : 1;
  const auto is_uneven = [step](std::int64_t a, std::int64_t b) { return b - a != step; };
  if (step == 0 || std::ranges::adjacent_find(positions, is_uneven) != positions.end())
    return std::nullopt;
  const Extent origin = highest < 0 ? extent : 0;
  const Extent stop = origin + positions.back() + (step > 0 ? 1 : -1);
  return slice_between(axis, origin + positions[0], stop < 0 ? INT64_MIN : stop, step);
}

Decomposition define_gather(AttributeReader& node) {
  return one_output([op = Gather{as_axis(node.integer("axis").value_or(0))}](const Inputs& inputs) {
    const Tensor& data = inputs[0];
    const SymbolicInfo result =
        infer_output(SymbolicOperator(op), std::array{info_of(data), info_of(inputs[1])});
    const int axis = axis_within(op.axis, data.rank());
    const std::optional<SymbolicOperator> part = as_slice(inputs[1], axis, shape_of(data)[axis]);
    return part ? reshape(compute_symbolic(*part, {data}), result.shape) : compute(op, inputs);
  });
}

Decomposition applying(const Operator& op) {
  return one_output([op](const Inputs& inputs) { return compute(op, inputs); });
}

Decomposition define_gather_elements(AttributeReader& node) {
  return applying(GatherElements{as_axis(node.integer("axis").value_or(0))});
}

Decomposition define_gather_nd(AttributeReader& node) {
  return applying(GatherNd{as_axis(node.integer("batch_dims").value_or(0))});
}

ScatterOp scatter_op(AttributeReader& node) {
  const std::string_view name = node.text("reduction").value_or("none");
  if (name == "none") return ScatterOp::Replace;
  if (name == "add") return ScatterOp::Add;
  if (name == "mul") return ScatterOp::Multiply;
  if (name == "min") return ScatterOp::Min;
  if (name == "max") return ScatterOp::Max;
  fail(ErrorCode::InvalidFile, "reduction is {}; it must be none, add, mul, min or max",
       quote(name));
}

Decomposition define_scatter_elements(AttributeReader& node) {
  return applying(ScatterElements{as_axis(node.integer("axis").value_or(0)), scatter_op(node)});
}

Decomposition define_scatter_nd(AttributeReader& node) {
  return applying(ScatterNd{scatter_op(node)});
}

// Any real number as an int64, which is negative only if the number is.
Tensor as_index(const Tensor& x) {
  return as_type(x.type() == DataType::Uint64 ? minimum(x, INT64_MAX) : x, DataType::Int64);
}

Decomposition define_one_hot(AttributeReader& node) {
  const std::int64_t new_axis = node.integer("axis").value_or(-1);
  return one_output([new_axis, counts_from_end = node.opset() >= 11](const Inputs& inputs) {
    const Tensor& values = inputs[2];
    operators::expect_type("indices", inputs[0].type(), kReals);
    operators::expect_type("depth", inputs[1].type(), kReals);
    if (values.size() != 2) reject("values is {}; it must have two elements", values.info());
    const Extent depth = read_extent(as_index(inputs[1]), "depth");
    if (depth < 1) reject("depth is {}; it must be 1 or more", depth);

    const int axis = axis_within(new_axis, inputs[0].rank() + 1);
    Tensor classes = unsqueeze(as_index(inputs[0]), {axis});
    if (counts_from_end) classes = where(less(classes, 0), classes + tensor_of(depth), classes);
    Shape along = Shape::filled(classes.rank(), 1);
    along[axis] = depth;
    check_info(SymbolicInfo{values.type(), *broadcast_shapes(shape_of(classes), along)});
    const auto value = [&](int i) { return reshape(slice(reshape(values, {2}), 0, i, i + 1), {}); };
    return where(equal(classes, reshape(iota(depth), along)), value(1), value(0));
  });
}

Decomposition define_reverse_sequence(AttributeReader& node) {
  const std::int64_t time_axis = node.integer("time_axis").value_or(0);
  const std::int64_t batch_axis = node.integer("batch_axis").value_or(1);
  if ((time_axis != 0 && time_axis != 1) || batch_axis != 1 - time_axis)
    fail(ErrorCode::InvalidFile, "time_axis is {} and batch_axis {}; one must be 0 and the other 1",
         time_axis, batch_axis);
  return one_output([time = as_axis(time_axis)](const Inputs& inputs) {
    const Shape shape = shape_of(inputs[0]);
    if (shape.size() < 2 || shape_of(inputs[1]) != Shape{shape[1 - time]})
      reject("the input has shape {} and sequence_lens {}; there must be a length for each batch",
             shape, inputs[1].shape());
    const auto along = [&](const Tensor& values, int axis) {
      Shape lone = Shape::filled(shape.size(), 1);
      lone[axis] = shape[axis];
      return reshape(values, lone);
    };
    const Tensor steps = along(iota(shape[time], inputs[1].type()), time);
    const Tensor lengths = along(inputs[1], 1 - time);
    return gather_elements(
        inputs[0], expand(where(less(steps, lengths), lengths - 1 - steps, steps), shape), time);
  });
}

DecompositionSteps define_nonzero(AttributeReader& /*node*/) {
  const auto find = [](const Inputs& inputs) {
    const auto [numbers, count] = find_nonzero(inputs[0]);
    return Inputs{numbers, count};
  };
  const auto list = [](const Inputs& found) { return coordinates_of({found[0], found[1]}); };
  return {one_output(list), {{find, 2}}};
}

}  // namespace

Tensor zero_of(DataType type) {
  return type == DataType::String ? Tensor::from({std::string()}, {}) : scalar(0, type);
}

// Each number goes to the place that its running count gives, and those of zeros fill the rest from
// the end.
NonZeros find_nonzero(const Tensor& x) {
  const Extent size = count_of(x);
  const DataType type = size < INT32_MAX ? DataType::Int32 : DataType::Int64;
  const Tensor marks =
      reshape(x.type() == DataType::Bool ? x : not_equal(x, zero_of(x.type())), {size});
  const Tensor ones = cast(marks, type);
  const Tensor numbers = iota(size, type);
  const Tensor ones_before = cumsum(ones, {.exclusive = true});
  const Tensor places =
      where(marks, ones_before, ones_before - numbers + tensor_of(size - 1, type));
  return {reshape(scatter_elements(numbers, places, numbers), shape_of(x)), sum(ones)};
}

Tensor coordinates_of(const NonZeros& found) {
  const Tensor& all = found.numbers;
  const Extent count = read_extent(found.count, "the count");
  const Tensor numbers = slice(reshape(all, {1, count_of(all)}), 1, 0, count);
  if (all.rank() == 1) return cast(numbers, DataType::Int64);
  const auto column = [&](const Shape& values) {
    return cast(tensor_of(values, {all.rank(), 1}), all.type());
  };
  const Tensor extents = column(shape_of(all));
  const Tensor steps = numbers / column(SymbolicView::dense(info_of(all)).strides);
  return cast(steps - steps / extents * extents, DataType::Int64);
}

Tensor nonzero(const Tensor& x) { return coordinates_of(find_nonzero(x)); }

Definitions indexing_operators() {
  return {
      {"Gather", 1, {2, 2}, define_gather},
      {"GatherElements", 11, {2, 2}, define_gather_elements},
      {"GatherND", 11, {2, 2}, define_gather_nd},
      {"Scatter", 9, {3, 3}, define_scatter_elements},
      {"ScatterElements", 11, {3, 3}, define_scatter_elements},
      {"ScatterND", 11, {3, 3}, define_scatter_nd},
      {"OneHot", 9, {3, 3}, define_one_hot},
      {"ReverseSequence", 10, {2, 2}, define_reverse_sequence},
      {"NonZero", 9, {1, 1}, define_nonzero},
  };
}

}  // namespace tercet::composites
