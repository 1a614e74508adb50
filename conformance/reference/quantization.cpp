// The reference for Quantize and Dequantize.
#include <cmath>

#include "conformance/reference/families.hpp"

namespace tercet::conformance {
namespace {

Inputs broadcast_together(const Inputs& inputs) {
  const Dims shape =
      common_shape(inputs[0].shape(), common_shape(inputs[1].shape(), inputs[2].shape()));
  return {broadcast(inputs[0], shape), broadcast(inputs[1], shape), broadcast(inputs[2], shape)};
}

}  // namespace

Expected evaluate(const Quantize& /*op*/, const Inputs& inputs) {
  const Inputs all = broadcast_together(inputs);
  const Array& x = all[0];
  const Array& scale = all[1];
  const Array& zero_point = all[2];
  Expected expected{Array(zero_point.info())};
  for (std::int64_t i = 0; i < x.size(); ++i) {
    const double steps = std::nearbyint(rounded_to(x.type(), x.real(i) / scale.real(i)));
    const auto offset = static_cast<double>(zero_point.integer(i));
    expected.values.set(i, from_real(zero_point.type(), steps + offset));
  }
  return expected;
}

// The difference and the product are each rounded to float32, unless the scale is a float64.
Expected evaluate(const Dequantize& /*op*/, const Inputs& inputs) {
  const Inputs all = broadcast_together(inputs);
  const Array& x = all[0];
  const Array& scale = all[1];
  const Array& zero_point = all[2];
  const DataType type = scale.type() == DataType::Double ? DataType::Double : DataType::Float;
  Expected expected{Array(scale.info())};
  for (std::int64_t i = 0; i < x.size(); ++i) {
    const double steps =
        rounded_to(type, kNarrowFloats.contains(x.type())
                             ? x.real(i) - zero_point.real(i)
                             : static_cast<double>(x.integer(i) - zero_point.integer(i)));
    expected.values.set(i, from_real(scale.type(), rounded_to(type, steps * scale.real(i))));
  }
  return expected;
}

}  // namespace tercet::conformance
