#include "tercet/layers.hpp"

namespace tercet {

using enum ActivationOp;

Tensor leaky_relu(const Tensor& x, float alpha) {
  return compute(Activation{LeakyRelu, alpha}, {x});
}
Tensor elu(const Tensor& x, float alpha) { return compute(Activation{Elu, alpha}, {x}); }
Tensor selu(const Tensor& x, float alpha, float scale) {
  return compute(Activation{Selu, alpha, scale}, {x});
}
Tensor celu(const Tensor& x, float alpha) { return compute(Activation{Celu, alpha}, {x}); }
Tensor hard_sigmoid(const Tensor& x, float slope, float offset) {
  return compute(Activation{HardSigmoid, slope, offset}, {x});
}
Tensor hard_swish(const Tensor& x) { return compute(Activation{HardSwish}, {x}); }
Tensor gelu(const Tensor& x) { return compute(Activation{Gelu}, {x}); }
Tensor gelu_tanh(const Tensor& x) { return compute(Activation{GeluTanh}, {x}); }
Tensor swish(const Tensor& x, float alpha) { return compute(Activation{Swish, alpha}, {x}); }
Tensor mish(const Tensor& x) { return compute(Activation{Mish}, {x}); }
Tensor softplus(const Tensor& x) { return compute(Activation{Softplus}, {x}); }
Tensor softsign(const Tensor& x) { return compute(Activation{Softsign}, {x}); }
Tensor thresholded_relu(const Tensor& x, float threshold) {
  return compute(Activation{ThresholdedRelu, threshold}, {x});
}
Tensor shrink(const Tensor& x, float threshold, float bias) {
  return compute(Activation{Shrink, threshold, bias}, {x});
}

}  // namespace tercet
