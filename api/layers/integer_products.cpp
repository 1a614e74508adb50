#include "tercet/layers.hpp"

namespace tercet {
namespace {

Tensor or_zero(const Tensor& zero_point, const Tensor& factor) {
  if (zero_point.defined() || !factor.defined()) return zero_point;
  return cast(Tensor::from({0}, {}), factor.type());
}

}  // namespace

Tensor integer_matmul(const Tensor& a, const Tensor& b, const Tensor& a_zero_point,
                      const Tensor& b_zero_point) {
  return compute(IntegerMatMul{}, {a, b, or_zero(a_zero_point, a), or_zero(b_zero_point, b)});
}

Tensor integer_convolution(const Tensor& x, const Tensor& weights, const Tensor& x_zero_point,
                           const Tensor& weights_zero_point, const Convolution& options) {
  return compute(IntegerConvolution{options},
                 {x, weights, or_zero(x_zero_point, x), or_zero(weights_zero_point, weights)});
}

}  // namespace tercet
