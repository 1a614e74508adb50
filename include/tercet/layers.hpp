// A function per layer of a neural network, under the rules of functions.hpp. A scale, bias or zero
// point with a default may be left undefined.
#pragma once

#include "tercet/functions.hpp"

#pragma GCC visibility push(default)
namespace tercet {

// Activations. The 16-bit floats are computed in float32, and rounded once.
Tensor leaky_relu(const Tensor& x, float alpha = 0.01F);
Tensor elu(const Tensor& x, float alpha = 1);
Tensor selu(const Tensor& x, float alpha = 1.67326319F, float scale = 1.05070102F);
Tensor celu(const Tensor& x, float alpha = 1);
Tensor hard_sigmoid(const Tensor& x, float slope = 0.2F, float offset = 0.5F);
Tensor hard_swish(const Tensor& x);
Tensor gelu(const Tensor& x);
Tensor gelu_tanh(const Tensor& x);
Tensor swish(const Tensor& x, float alpha = 1);
Tensor mish(const Tensor& x);
Tensor softplus(const Tensor& x);
Tensor softsign(const Tensor& x);
Tensor thresholded_relu(const Tensor& x, float threshold = 1);
Tensor shrink(const Tensor& x, float threshold = 0.5F, float bias = 0);

// Normalisation over `axes` together.
Tensor softmax(const Tensor& x, const Dims& axes = {-1});
Tensor log_softmax(const Tensor& x, const Dims& axes = {-1});
Tensor layer_norm(const Tensor& x, const Tensor& scale = {}, const Tensor& bias = {},
                  const Dims& axes = {-1}, float epsilon = 1e-5F);
Tensor rms_norm(const Tensor& x, const Tensor& scale = {}, const Dims& axes = {-1},
                float epsilon = 1e-5F);

// Normalisation of x [N, C, ...]. The other tensors are [C].
/// With as many groups as channels, this is instance normalisation.
Tensor group_norm(const Tensor& x, std::int64_t groups, const Tensor& scale = {},
                  const Tensor& bias = {}, float epsilon = 1e-5F);
/// With the given statistics, as for inference.
Tensor batch_norm(const Tensor& x, const Tensor& mean, const Tensor& variance,
                  const Tensor& scale = {}, const Tensor& bias = {}, float epsilon = 1e-5F);

/// Convolution gives the shapes.
Tensor convolution(const Tensor& x, const Tensor& weights, const Tensor& bias = {},
                   const Convolution& options = {});
/// The gradient of convolution with respect to its input. The weights are
/// [C, M / groups, kernel...].
Tensor transposed_convolution(const Tensor& x, const Tensor& weights, const Tensor& bias = {},
                              const TransposedConvolution& options = {});

/// Pool and Resize give the shapes.
Tensor pool(const Tensor& x, const Pool& options);
Tensor resize(const Tensor& x, const Resize& options);

// Quantised arithmetic.
Tensor quantize(const Tensor& x, const Tensor& scale, const Tensor& zero_point);
Tensor dequantize(const Tensor& x, const Tensor& scale, const Tensor& zero_point = {});
Tensor integer_matmul(const Tensor& a, const Tensor& b, const Tensor& a_zero_point = {},
                      const Tensor& b_zero_point = {});
Tensor integer_convolution(const Tensor& x, const Tensor& weights, const Tensor& x_zero_point = {},
                           const Tensor& weights_zero_point = {}, const Convolution& options = {});

}  // namespace tercet
#pragma GCC visibility pop
