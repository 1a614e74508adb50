#include <algorithm>

#include "api/layers/quantization.hpp"
#include "composites/families.hpp"
#include "core/base/fail.hpp"
#include "core/tensor/types.hpp"

namespace tercet::composites {
namespace {

/// quantize() or dequantize().
using Conversion = Tensor (*)(const Tensor& x, const Tensor& scale, const Tensor& zero_point);

/// Which elements of x share a scale and a zero point.
class Granularity {
 public:
  explicit Granularity(AttributeReader& node)
      : axis_(node.integer("axis").value_or(1)), block_(node.integer("block_size").value_or(0)) {
    if (block_ < 0)
      fail(ErrorCode::InvalidFile, "block_size is {}; it must not be negative", block_);
  }

  Tensor apply(Conversion convert, const Tensor& x, const Tensor& scale,
               const Tensor& zero_point) const {
    if (count_of(zero_point) != 1 && shape_of(zero_point) != shape_of(scale)) {
      reject("the zero point has shape {}, but the scale has shape {}; they must be equal",
             zero_point.shape(), scale.shape());
    }
    if (count_of(scale) == 1) return convert(x, shaped(scale, {}), shaped(zero_point, {}));
    const int axis = axis_within(axis_, x.rank());
    if (block_ > 0) return in_blocks(convert, x, scale, zero_point, axis);

    if (shape_of(scale) != Shape{shape_of(x)[axis]}) {
      reject(
          "the scale has shape {}; it must be one value, or one for each of the {} along axis {}",
          scale.shape(), x.shape()[axis], axis);
    }
    Shape shape = Shape::filled(x.rank() - axis, 1);
    shape[0] = count_of(scale);
    return convert(x, shaped(scale, shape), shaped(zero_point, shape));
  }

 private:
  // A single value gets rank 0, whatever the shape.
  static Tensor shaped(const Tensor& values, const Shape& shape) {
    const Shape wanted = count_of(values) == 1 ? Shape() : shape;
    return shape_of(values) == wanted ? values : reshape(values, wanted);
  }

  Tensor in_blocks(Conversion convert, const Tensor& x, const Tensor& scale,
                   const Tensor& zero_point, int axis) const {
    const Extent extent = shape_of(x)[axis];
    const Extent block = std::clamp<Extent>(extent, 1, block_);
    const Extent blocks = (extent + block - 1) / block;
    Shape expected = shape_of(x);
    expected[axis] = blocks;
    if (shape_of(scale) != expected) {
      reject("the scale has shape {}; for blocks of {} along axis {} of {} it must be {}",
             scale.shape(), block_, axis, x.shape(), expected);
    }
    Extent outer = 1;
    Extent inner = 1;
    for (int other = 0; other < x.rank(); ++other) {
      if (other != axis) (other < axis ? outer : inner) *= shape_of(x)[other];
    }

    const Shape one_per_block{outer, blocks, 1, inner};
    const Shape whole_blocks{outer, blocks, block, inner};
    if (blocks * block == extent) {
      return reshape(convert(reshape(x, whole_blocks), shaped(scale, one_per_block),
                             shaped(zero_point, one_per_block)),
                     shape_of(x));
    }
    const auto one_per_element = [&](const Tensor& values) {
      const Tensor repeated = expand(shaped(values, one_per_block), whole_blocks);
      const Tensor rows = reshape(repeated, {outer, blocks * block, inner});
      return reshape(slice(rows, 1, 0, extent), shape_of(x));
    };
    return convert(x, one_per_element(scale), one_per_element(zero_point));
  }

  std::int64_t axis_;
  std::int64_t block_;
};

// An attribute that names a type, where 0 stands for none.
std::optional<DataType> type_attribute(AttributeReader& node, std::string_view name) {
  const std::int64_t number = node.integer(name).value_or(0);
  return number == 0 ? std::nullopt : std::optional(data_type_from(number));
}

Tensor zero_point_or_zero(const Inputs& inputs, DataType type) {
  const Tensor given = optional_input(inputs, 2);
  return given.defined() ? given : scalar(0, type);
}

Tensor quantize_unsaturated(const Tensor& x, const Tensor& scale, const Tensor& zero_point) {
  if (!kNarrowFloats.contains(zero_point.type())) return quantize(x, scale, zero_point);
  return compute(Cast{zero_point.type(), false}, {unrounded_codes(x, scale, zero_point)});
}

Decomposition define_quantize(AttributeReader& node) {
  const Conversion convert = node.flag("saturate", true) ? quantize : quantize_unsaturated;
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
    if (type == DataType::Int32 || type == DataType::Float8E8M0) type = DataType::Float;
    return granularity.apply(convert, as_type(inputs[0], type), as_type(inputs[1], type),
                             zero_point);
  });
}

Decomposition define_dequantize(AttributeReader& node) {
  const Granularity granularity(node);
  const std::optional<DataType> output_type = type_attribute(node, "output_dtype");
  return one_output([=](const Inputs& inputs) {
    const Tensor& x = inputs[0];
    const Tensor given =
        inputs[1].type() == DataType::Float8E8M0 ? cast(inputs[1], DataType::Float) : inputs[1];
    const DataType type = output_type.value_or(given.type());
    const Tensor scale = type == given.type() ? given : widened(given);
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

Decomposition define_dynamic_quantize(AttributeReader& /*node*/) {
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

Definitions quantization_operators() {
  return {
      {"QuantizeLinear", 10, {2, 3}, define_quantize},
      // Integer products are found by the dequantisation of their weights.
      {"DequantizeLinear", 10, {2, 3}, define_dequantize, /*is_never_folded=*/true},
      {"DynamicQuantizeLinear", 11, {1, 1}, define_dynamic_quantize},
  };
}

}  // namespace tercet::composites
