// layers.hpp. A descriptor's fields become keyword arguments.
#include "python/bindings.hpp"

namespace tercet::python {
namespace {

void bind_activations(nb::module_& m) {
  def(m, "relu", relu, "x"_a, "max(x, 0).");
  def(m, "sigmoid", sigmoid, "x"_a, "1 / (1 + exp(-x)).");
  def(m, "hard_swish", hard_swish, "x"_a, "x * clip(x / 6 + 1 / 2, 0, 1).");
  def(m, "gelu", gelu, "x"_a, "x * (1 + erf(x / sqrt(2))) / 2.");
  def(m, "gelu_tanh", gelu_tanh, "x"_a, "gelu's approximation by tanh.");
  def(m, "mish", mish, "x"_a, "x * tanh(softplus(x)).");
  def(m, "softplus", softplus, "x"_a, "log(1 + exp(x)).");
  def(m, "softsign", softsign, "x"_a, "x / (1 + abs(x)).");
  def(m, "leaky_relu", leaky_relu, "x"_a, "alpha"_a = 0.01, "x, or alpha * x below 0.");
  def(m, "elu", elu, "x"_a, "alpha"_a = 1.0, "x, or alpha * (exp(x) - 1) below 0.");
  def(m, "selu", selu, "x"_a, "alpha"_a = Activation::usual_alpha(ActivationOp::Selu),
      "scale"_a = Activation::usual_beta(ActivationOp::Selu), "scale * elu(x, alpha).");
  def(m, "celu", celu, "x"_a, "alpha"_a = 1.0, "x, or alpha * (exp(x / alpha) - 1) below 0.");
  def(m, "hard_sigmoid", hard_sigmoid, "x"_a, "slope"_a = 0.2, "offset"_a = 0.5,
      "clip(slope * x + offset, 0, 1).");
  def(m, "swish", swish, "x"_a, "alpha"_a = 1.0, "x * sigmoid(alpha * x).");
  def(m, "thresholded_relu", thresholded_relu, "x"_a, "threshold"_a = 1.0,
      "x above the threshold, else 0.");
  def(m, "shrink", shrink, "x"_a, "threshold"_a = 0.5, "bias"_a = 0.0,
      "x moved towards 0 by the bias, or 0 within the threshold.");
}

void bind_norms(nb::module_& m) {
  const auto scale = "scale"_a = nb::none();
  const auto bias = "bias"_a = nb::none();
  const auto axis = "axis"_a = -1;
  const auto epsilon = "epsilon"_a = 1e-5;
  def(m, "softmax", softmax, "x"_a, axis, "exp(x), divided by its sum over these axes.");
  def(m, "log_softmax", log_softmax, "x"_a, axis, "The logarithm of softmax.");
  def(m, "layer_norm", layer_norm, "x"_a, scale, bias, axis, epsilon,
      "To mean 0 and variance 1 over these axes.");
  def(m, "rms_norm", rms_norm, "x"_a, scale, axis, epsilon,
      "To a mean square of 1 over these axes.");
  def(m, "group_norm", group_norm, "x"_a, "groups"_a, scale, bias, epsilon,
      "Normalises x [N, C, ...] in groups of channels.");
  def(m, "batch_norm", batch_norm, "x"_a, "mean"_a, "variance"_a, scale, bias, epsilon,
      "Normalises x [N, C, ...] with given statistics.");
}

void bind_attention(nb::module_& m) {
  using T = const Tensor&;
  def(
      m, "attention",
      +[](T queries, T keys, T values, T mask, std::optional<float> scale, float softcap,
          bool is_causal, std::int64_t window) {
        return attention(queries, keys, values, mask, {scale, softcap, is_causal, window});
      },
      "queries"_a, "keys"_a, "values"_a, "mask"_a = nb::none(), nb::kw_only(),
      "scale"_a = nb::none(), "softcap"_a = 0.0, "is_causal"_a = false, "window"_a = 0,
      "softmax(scale * queries @ transposed keys + mask) @ values, for queries [B, H, S, D] and "
      "keys [B, G, L, D]. Causal queries are those of the last S keys.");
  def(m, "rotary_embedding", rotary_embedding, "x"_a, "cosines"_a, "sines"_a,
      "is_interleaved"_a = false,
      "Turns pairs along x's last axis: its two halves, or if interleaved its neighbours.");
}

// `before` are the arguments that precede the lists of a sliding window, and `after` those after.
template <class Function, class... Before>
auto def_sliding(nb::module_& m, const char* name, Function function, const Before&... before) {
  return [&m, name, function, before...](const auto&... after) {
    def(m, name, function, before..., nb::kw_only(), "strides"_a = Dims(), "dilations"_a = Dims(),
        "pads_begin"_a = Dims(), "pads_end"_a = Dims(), after...);
  };
}

void bind_windows(nb::module_& m) {
  using T = const Tensor&;
  using D = const Dims&;
  const auto groups = "groups"_a = 1;
  def_sliding(
      m, "convolution",
      +[](T x, T weights, T bias, D strides, D dilations, D begin, D end, std::int64_t groups) {
        return convolution(x, weights, bias, {strides, dilations, begin, end, groups});
      },
      "x"_a, "weights"_a, "bias"_a = nb::none())(groups,
                                                 "Of x [N, C, ...] with weights [M, C / groups, "
                                                 "...]. Each list has a value per spatial axis.");
  def_sliding(
      m, "transposed_convolution",
      +[](T x, T weights, T bias, D strides, D dilations, D begin, D end, D padding,
          std::int64_t groups) {
        return transposed_convolution(x, weights, bias,
                                      {strides, dilations, begin, end, padding, groups});
      },
      "x"_a, "weights"_a, "bias"_a = nb::none())(
      "output_padding"_a = Dims(), groups, "Of x [N, C, ...] with weights [C, M / groups, ...].");
  def_sliding(
      m, "integer_convolution",
      +[](T x, T weights, T x_zero, T weights_zero, D strides, D dilations, D begin, D end,
          std::int64_t groups) {
        return integer_convolution(x, weights, x_zero, weights_zero,
                                   {strides, dilations, begin, end, groups});
      },
      "x"_a, "weights"_a, "x_zero_point"_a = nb::none(), "weights_zero_point"_a = nb::none())(
      groups, "The exact int32 convolution of 8-bit integers, less their zero points.");
  def_sliding(
      m, "pool",
      +[](T x, PoolOp op, D window, D strides, D dilations, D begin, D end, bool ceil_mode,
          bool count_padding) {
        return pool(x, {op, window, strides, dilations, begin, end, ceil_mode, count_padding});
      },
      "x"_a, "op"_a, "window"_a)("ceil_mode"_a = false, "count_padding"_a = false,
                                 "Pools x [N, C, ...]. Strides default to 1.");
}

void bind_resize(nb::module_& m) {
  using Numbers = const std::vector<double>&;
  def(
      m, "resize",
      +[](const Tensor& x, const Dims& shape, Numbers scales, Interpolation interpolation,
          ResizeCoordinates coordinates, NearestRounding rounding, float cubic_coefficient,
          bool exclude_outside, bool antialias, Numbers region, float outside_value) {
        return resize(x, {shape, scales, interpolation, coordinates, rounding, cubic_coefficient,
                          exclude_outside, antialias, region, outside_value});
      },
      "x"_a, "shape"_a = Dims(), nb::kw_only(), "scales"_a = nb::tuple(),
      "interpolation"_a = Interpolation::Nearest, "coordinates"_a = ResizeCoordinates::HalfPixel,
      "rounding"_a = NearestRounding::HalfDown, "cubic_coefficient"_a = -0.75,
      "exclude_outside"_a = false, "antialias"_a = false, "region"_a = nb::tuple(),
      "outside_value"_a = 0.0, "As ONNX's Resize. Give `shape`, `scales` or both, for every axis.");
}

void bind_quantization(nb::module_& m) {
  m.def(
      "quantize",
      [](const Array& array, const Array& given_scale, const Array& given_zero) {
        const Tensor x = array.get();
        const Tensor scale = in_type(given_scale, x.type());
        const Tensor zero_point = given_zero.get();
        const nb::gil_scoped_release released;
        return quantize(x, scale, zero_point);
      },
      "x"_a, "scale"_a, "zero_point"_a,
      "round(x / scale) + zero_point, saturated to the zero point's type, as of numpy.int8(0).");
  m.def(
      "dequantize",
      [](const Array& array, const Array& given_scale, const Array& given_zero) {
        const Tensor x = array.get();
        const Tensor scale = in_type(given_scale, DataType::Float);
        const Tensor zero_point = in_type(given_zero, x.type());
        const nb::gil_scoped_release released;
        return dequantize(x, scale, zero_point);
      },
      "x"_a, "scale"_a, "zero_point"_a = nb::none(),
      "(x - zero_point) * scale, in the scale's type. A plain number is float32.");
  def(m, "integer_matmul", integer_matmul, "a"_a, "b"_a, "a_zero_point"_a = nb::none(),
      "b_zero_point"_a = nb::none(),
      "The exact int32 product of 8-bit integers, less their zero points.");
}

}  // namespace

void bind_layers(nb::module_& module) {
  bind_activations(module);
  bind_norms(module);
  bind_attention(module);
  bind_windows(module);
  bind_resize(module);
  bind_quantization(module);
}

}  // namespace tercet::python
