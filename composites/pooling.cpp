// The pools that slide a window, and GlobalLpPool.
#include "composites/families.hpp"
#include "composites/window.hpp"
#include "core/operators/families.hpp"

namespace tercet::composites {
namespace {

using PoolFor = std::function<Pool(const Tensor&)>;

PoolFor read_pool(AttributeReader& node, PoolOp op) {
  const SlidingWindow window = read_window(node);
  if (window.kernel_shape.empty()) reject_missing_attribute("kernel_shape");
  // With auto_pad, the specification's extents are the same in both modes.
  const bool ceil_mode = node.flag("ceil_mode", false) && window.auto_pad == AutoPad::NotSet;
  const bool count_padding = op == PoolOp::Average && node.flag("count_include_pad", false);
  return [=](const Tensor& x) {
    const Convolution settings = window.settings_for(spatial_shape(x), window.kernel_shape);
    return Pool{op,
                window.kernel_shape,
                settings.strides,
                settings.dilations,
                settings.pads_begin,
                settings.pads_end,
                ceil_mode,
                count_padding};
  };
}

// Renumbers row-major positions among `extents` so that the first axis runs fastest.
Tensor column_major(Tensor positions, const Shape& extents) {
  Tensor result = scalar(0, DataType::Int64);
  for (int axis = extents.size() - 1; axis > 0; --axis) {
    const Tensor lines = positions / tensor_of(extents[axis]);
    result =
        (result + (positions - lines * tensor_of(extents[axis]))) * tensor_of(extents[axis - 1]);
    positions = lines;
  }
  return result + positions;
}

// ONNX numbers the elements of the whole tensor, and not those of one channel.
Tensor indices_of_maxima(const Tensor& x, Pool op, bool is_column_major) {
  op.op = PoolOp::ArgMax;
  const Shape extents = spatial_shape(x);
  Tensor positions = pool(x, op);
  if (count_of(positions) == 0) return positions;
  Shape per_channel = Shape::filled(x.rank(), 1);
  per_channel[0] = shape_of(x)[0];
  per_channel[1] = shape_of(x)[1];
  const Tensor starts =
      reshape(iota(per_channel.product()), per_channel) * tensor_of(extents.product());
  return (is_column_major ? column_major(positions, extents) : positions) + starts;
}

Decomposition define_max_pool(AttributeReader& node) {
  const bool is_column_major = node.flag("storage_order", false);
  const bool gives_indices = node.output_count() > 1;
  return [=, pool_for = read_pool(node, PoolOp::Max)](const Inputs& inputs) {
    const Pool op = pool_for(inputs[0]);
    std::vector<Tensor> outputs{pool(inputs[0], op)};
    if (gives_indices) outputs.push_back(indices_of_maxima(inputs[0], op, is_column_major));
    return outputs;
  };
}

Decomposition define_average_pool(AttributeReader& node) {
  return one_output([pool_for = read_pool(node, PoolOp::Average)](const Inputs& inputs) {
    return pool(inputs[0], pool_for(inputs[0]));
  });
}

// The p-norm of the elements that `total` adds up.
Decomposition as_norm(AttributeReader& node, std::function<Tensor(const Tensor&)> total) {
  const std::int64_t p = node.integer("p").value_or(2);
  if (p < 1) fail(ErrorCode::InvalidFile, "p is {}; it must be 1 or more", p);
  return one_output([p, total = std::move(total)](const Inputs& inputs) {
    operators::expect_type("X", inputs[0].type(), kFloats);
    const Tensor x = widened(inputs[0]);
    return as_type(p == 1   ? total(abs(x))
                   : p == 2 ? sqrt(total(x * x))
                            : pow(total(pow(abs(x), p)), 1 / static_cast<double>(p)),
                   inputs[0].type());
  });
}

// What ceil_mode adds becomes padding, so that every window has as many taps.
Tensor sum_pool(const Tensor& x, Pool op) {
  const Shape outputs = spatial_shape(pool(slice(x, 0, 0, 0), op));
  const auto setting = [](const Dims& values, int axis, int usual) {
    return values.empty() ? usual : values[axis];
  };
  Dims after;
  for (int axis = 0; axis < outputs.size(); ++axis) {
    const Extent reach = (outputs[axis] - 1) * setting(op.strides, axis, 1) +
                         (op.window[axis] - 1) * setting(op.dilations, axis, 1) + 1;
    after.push_back(
        std::max<Extent>(reach - setting(op.pads_begin, axis, 0) - spatial_shape(x)[axis],
                         setting(op.pads_end, axis, 0))
            .pinned());
  }
  op.pads_end = after;
  op.count_padding = true;
  return pool(x, op) * op.window.product();
}

Decomposition define_lp_pool(AttributeReader& node) {
  return as_norm(node, [pool_for = read_pool(node, PoolOp::Average)](const Tensor& x) {
    return sum_pool(x, pool_for(x));
  });
}

Decomposition define_global_lp_pool(AttributeReader& node) {
  return as_norm(node, [](const Tensor& x) {
    if (x.rank() < 3)
      reject("X has shape {}; it needs a batch, channels and a spatial axis", x.shape());
    Dims spatial;
    for (int axis = 2; axis < x.rank(); ++axis) spatial.push_back(axis);
    return sum(x, spatial, true);
  });
}

}  // namespace

Definitions pooling_operators() {
  return {
      {"MaxPool", 1, {1, 1}, define_max_pool},
      {"AveragePool", 1, {1, 1}, define_average_pool},
      {"LpPool", 2, {1, 1}, define_lp_pool},
      {"GlobalLpPool", 2, {1, 1}, define_global_lp_pool},
  };
}

}  // namespace tercet::composites
