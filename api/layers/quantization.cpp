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
  const bool has_default = x.defined() && !zero_point.defined();
  const Tensor zero = has_default ? cast(Tensor::from({0}, {}), x.type()) : zero_point;
  if (!kNarrowIntegers.contains(x.type())) return compute(Dequantize{}, {x, scale, zero});
  operators::expect_same_type("zero point", zero.type(), "x", x.type());
  const DataType wide = byte_type_of(x.type());
  return compute(Dequantize{}, {cast(x, wide), scale, cast(zero, wide)});
}

}  // namespace tercet
