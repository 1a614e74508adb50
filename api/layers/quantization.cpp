// The narrow types go through a wider one.
#include "api/layers/quantization.hpp"

#include "core/operators/families.hpp"
#include "core/tensor/narrow_types.hpp"

namespace tercet {
namespace {

Tensor in_arithmetic_type(const Tensor& x, const Tensor& scale) {
  return cast(x, scale.type() == DataType::Double ? DataType::Double : DataType::Float);
}

}  // namespace

// As in ONNX's reference, a quotient of -0 stays so in 8 bits, and becomes +0 in 4.
Tensor unrounded_codes(const Tensor& x, const Tensor& scale, const Tensor& zero_point) {
  operators::expect_type("x", x.type(), kFloats);
  const Tensor quotient = in_arithmetic_type(x / scale, scale);
  const Tensor offset = in_arithmetic_type(zero_point, scale);
  return bits_in(zero_point.type()) == 8 ? quotient - (0 - offset) : quotient + offset;
}

Tensor quantize(const Tensor& x, const Tensor& scale, const Tensor& zero_point) {
  const DataType type = zero_point.type();
  if (kNarrowFloats.contains(type)) return cast(unrounded_codes(x, scale, zero_point), type);
  if (!kNarrowIntegers.contains(type)) return compute(Quantize{}, {x, scale, zero_point});
  const DataType wide = byte_type_of(type);
  const int count = 1 << bits_in(type);
  const int lowest = wide == DataType::Int8 ? -count / 2 : 0;
  return cast(clip(quantize(x, scale, cast(zero_point, wide)), lowest, lowest + count - 1), type);
}

Tensor dequantize(const Tensor& x, const Tensor& scale, const Tensor& zero_point) {
  if (!kNarrowTypes.contains(x.type())) {
    const bool has_default = x.defined() && !zero_point.defined();
    return compute(Dequantize{},
                   {x, scale, has_default ? cast(Tensor::from({0}, {}), x.type()) : zero_point});
  }
  if (zero_point.defined())
    operators::expect_same_type("zero point", zero_point.type(), "x", x.type());
  if (kNarrowIntegers.contains(x.type())) {
    const DataType wide = byte_type_of(x.type());
    return dequantize(cast(x, wide), scale,
                      zero_point.defined() ? cast(zero_point, wide) : zero_point);
  }
  operators::expect_type("scale", scale.type(), kFloats);
  Tensor steps = in_arithmetic_type(x, scale);
  if (zero_point.defined()) steps = steps - in_arithmetic_type(zero_point, scale);
  return cast(steps * in_arithmetic_type(scale, scale), scale.type());
}

}  // namespace tercet
