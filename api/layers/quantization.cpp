#include "tercet/layers.hpp"

namespace tercet {

Tensor quantize(const Tensor& x, const Tensor& scale, const Tensor& zero_point) {
  return compute(Quantize{}, {x, scale, zero_point});
}

Tensor dequantize(const Tensor& x, const Tensor& scale, const Tensor& zero_point) {
  if (zero_point.defined() || !x.defined()) return compute(Dequantize{}, {x, scale, zero_point});
  return compute(Dequantize{}, {x, scale, cast(Tensor::from({0}, {}), x.type())});
}

}  // namespace tercet
