// A function per layer of a neural network, under the rules of functions.hpp. A scale, bias or zero
// point with a default may be left undefined.
#pragma once

#include <optional>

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

struct AttentionOptions {
  std::optional<float> scale{};  ///< Of the scores. The default is 1 / sqrt(D).
  float softcap = 0;             ///< If positive, a score x becomes softcap * tanh(x / softcap).
  /// The queries are those of the last S keys, and none sees a later key than its own.
  bool is_causal = false;
  std::int64_t window = 0;  ///< If positive, a causal query sees only so many, its own included.
};

/// softmax(scale * queries * transposed keys + mask) * values, in memory that grows linearly with
/// the lengths. The queries are [B, H, S, D], the keys [B, G, L, D] and the values [B, G, L, E],
/// where G divides H. The result is [B, H, S, E]. A mask broadcasts to [B, H, S, L]; one of bools
/// hides the keys where it is false. A query that sees no key gives zeros.
Tensor attention(const Tensor& queries, const Tensor& keys, const Tensor& values,
                 const Tensor& mask = {}, const AttentionOptions& options = {});

/// Turns pairs along x's last axis by angles whose cosines and sines broadcast to [..., P]. A pair
/// is elements i and P + i, or if interleaved 2i and 2i + 1. Those from 2P on stay as they are.
Tensor rotary_embedding(const Tensor& x, const Tensor& cosines, const Tensor& sines,
                        bool is_interleaved = false);

// Quantised arithmetic. The first two take all the narrow types, which their operators do not.
Tensor quantize(const Tensor& x, const Tensor& scale, const Tensor& zero_point);
Tensor dequantize(const Tensor& x, const Tensor& scale, const Tensor& zero_point = {});
Tensor integer_matmul(const Tensor& a, const Tensor& b, const Tensor& a_zero_point = {},
                      const Tensor& b_zero_point = {});
Tensor integer_convolution(const Tensor& x, const Tensor& weights, const Tensor& x_zero_point = {},
                           const Tensor& weights_zero_point = {}, const Convolution& options = {});

}  // namespace tercet
#pragma GCC visibility pop
