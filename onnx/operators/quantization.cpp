#include <algorithm>

#include "core/base/fail.hpp"
#include "core/tensor/types.hpp"
#include "onnx/operators/registry.hpp"
#include "onnx/tensor_proto.hpp"

namespace tercet::onnx {
namespace {

/// quantize() or dequantize().
using Conversion = Tensor (*)(const Tensor& x, const Tensor& scale, const Tensor& zero_point);

/// Which elements of x share a scale and a zero point.
class Granularity {
 public:
  explicit Granularity(NodeReader& node)
      : axis_(node.integer("axis").value_or(1)), block_(node.integer("block_size").value_or(0)) {
    if (block_ < 0)
      fail(ErrorCode::InvalidFile, "block_size is {}; it must not be negative", block_);
  }

  Tensor apply(Conversion convert, const Tensor& x, const Tensor& scale,
               const Tensor& zero_point) const {
    if (zero_point.size() != 1 && zero_point.shape() != scale.shape()) {
      reject("the zero point has shape {}, but the scale has shape {}; they must be equal",
             zero_point.shape(), scale.shape());
    }
    if (scale.size() == 1) return convert(x, shaped(scale, {}), shaped(zero_point, {}));
    const int axis = axis_within(axis_, x.rank());
    if (block_ > 0) return in_blocks(convert, x, scale, zero_point, axis);

    if (scale.shape() != Dims{x.shape()[axis]}) {
      reject(
          "the scale has shape {}; it must be one value, or one for each of the {} along axis {}",
          scale.shape(), x.shape()[axis], axis);
    }
    Dims shape = Dims::filled(x.rank() - axis, 1);
    shape[0] = scale.size();
    return convert(x, shaped(scale, shape), shaped(zero_point, shape));
  }

 private:
  // A single value gets rank 0, whatever the shape.
  static Tensor shaped(const Tensor& values, const Dims& shape) {
    const Dims wanted = values.size() == 1 ? Dims() : shape;
    return values.shape() == wanted ? values : reshape(values, wanted);
  }

  Tensor in_blocks(Conversion convert, const Tensor& x, const Tensor& scale,
                   const Tensor& zero_point, int axis) const {
    const std::int64_t extent = x.shape()[axis];
    const std::int64_t block = std::clamp<std::int64_t>(extent, 1, block_);
    const std::int64_t blocks = (extent + block - 1) / block;
    Dims expected = x.shape();
    expected[axis] = blocks;
    if (scale.shape() != expected) {
      reject("the scale has shape {}; for blocks of {} along axis {} of {} it must be {}",
             scale.shape(), block_, axis, x.shape(), expected);
    }
    std::int64_t outer = 1;
    std::int64_t inner = 1;
    for (int other = 0; other < x.rank(); ++other) {
      if (other != axis) (other < axis ? outer : inner) *= x.shape()[other];
    }

    const Dims one_per_block{outer, blocks, 1, inner};
    const Dims whole_blocks{outer, blocks, block, inner};
    if (blocks * block == extent) {
      return reshape(convert(reshape(x, whole_blocks), shaped(scale, one_per_block),
                             shaped(zero_point, one_per_block)),
                     x.shape());
    }
    const auto one_per_element = [&](const Tensor& values) {
      const Tensor repeated = expand(shaped(values, one_per_block), whole_blocks);
      const Tensor rows = reshape(repeated, {outer, blocks * block, inner});
      return reshape(slice(rows, 1, 0, extent), x.shape());
    };
    return convert(x, one_per_element(scale), one_per_element(zero_point));
  }

  std::int64_t axis_;
  std::int64_t block_;
};

// An attribute that names a type, where 0 stands for none.
std::optional<DataType> type_attribute(NodeReader& node, std::string_view name) {
  const std::int64_t number = node.integer(name).value_or(0);
  return number == 0 ? std::nullopt : std::optional(data_type_from(number));
}

Tensor zero_point_or_zero(const Inputs& inputs, DataType type) {
  const Tensor given = optional_input(inputs, 2);
  return given.defined() ? given : scalar(0, type);
}

Lowering import_quantize(NodeReader& node) {
  node.ignore("saturate");  // It concerns only the 8-bit floats.
  const Granularity granularity(node);
  const std::optional<DataType> output_type = type_attribute(node, "output_dtype");
  const std::optional<DataType> precision = type_attribute(node, "precision");
  return one_output([=](const Inputs& inputs) {
    const Tensor zero_point = zero_point_or_zero(inputs, output_type.value_or(DataType::Uint8));
    if (output_type && zero_point.type() != *output_type) {
      fail(ErrorCode::InvalidType, "output_dtype is {}, but the zero point has type {}",
           *output_type, zero_point.type());
    }
    DataType type = precision.value_or(inputs[1].type());
    if (type == DataType::Int32) type = DataType::Float;
    return granularity.apply(quantize, as_type(inputs[0], type), as_type(inputs[1], type),
                             zero_point);
  });
}

Lowering import_dequantize(NodeReader& node) {
  const Granularity granularity(node);
  const std::optional<DataType> output_type = type_attribute(node, "output_dtype");
  return one_output([=](const Inputs& inputs) {
    const Tensor& x = inputs[0];
    const DataType type = output_type.value_or(inputs[1].type());
    const Tensor scale = type == inputs[1].type() ? inputs[1] : widened(inputs[1]);
    return as_type(granularity.apply(dequantize, x, scale, zero_point_or_zero(inputs, x.type())),
                   type);
  });
}

// range / 255, correctly rounded on a GPU too. divide_rounded() loses nothing from 2^23 up, so it
// counts in a unit that puts the quotient there.
Tensor step_of_range(const Tensor& range) {
  const Tensor unit =
      where(less(range, 0x1p-14), 0x1p-149, where(less(range, 0x1p32), 0x1p-46, 1.0));
  return divide_rounded(range, unit * 255) * unit;
}

Lowering import_dynamic_quantize(NodeReader& /*node*/) {
  return [](const Inputs& inputs) {
    const Tensor& x = inputs[0];
    if (x.type() != DataType::Float) {
      fail(ErrorCode::InvalidType, "x has type {}; it must be float32", x.type());
    }
    const Tensor low = minimum(min(x), 0);
    const Tensor range = maximum(max(x), 0) - low;
    const Tensor scale = where(equal(range, 0), 1, step_of_range(range));
    const Tensor zero_point = quantize(-low, scale, scalar(0, DataType::Uint8));
    return Inputs{quantize(x, scale, zero_point), scale, zero_point};
  };
}

}  // namespace

OperatorList quantization_operators() {
  return {
      {"QuantizeLinear", 10, {2, 3}, import_quantize},
      {"DequantizeLinear", 10, {2, 3}, import_dequantize},
      {"DynamicQuantizeLinear", 11, {1, 1}, import_dynamic_quantize},
  };
}

}  // namespace tercet::onnx
