// MaxPool and AveragePool.
#include "composites/families.hpp"
#include "composites/window.hpp"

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

}  // namespace

Definitions pooling_operators() {
  return {
      {"MaxPool", 1, {1, 1}, define_max_pool},
      {"AveragePool", 1, {1, 1}, define_average_pool},
  };
}

}  // namespace tercet::composites
