#include <string_view>

#include "api/shapes.hpp"
#include "core/base/fail.hpp"
#include "core/operators/families.hpp"
#include "tercet/layers.hpp"

namespace tercet {
namespace {

Tensor as_type(const Tensor& x, DataType type) { return x.type() == type ? x : cast(x, type); }

Extent channels_of(const Tensor& x) {
  if (!x.defined()) reject("x is undefined");
  operators::expect_type("x", x.type(), kFloats);
  if (x.rank() < 2) reject("x has shape {}; it needs a batch and channels", x.shape());
  return shape_of(x)[1];
}

void expect_per_channel(std::string_view name, const Tensor& parameter, const Tensor& x) {
  if (!parameter.defined()) reject("{} is undefined", name);
  operators::expect_type(name, parameter.type(), kFloats);
  if (shape_of(parameter) != Shape{shape_of(x)[1]}) {
    reject("{} has shape {}, but x has shape {}; it must have one value per channel", name,
           parameter.shape(), x.shape());
  }
}

void expect_scale_and_bias(const Tensor& scale, const Tensor& bias, const Tensor& x) {
  if (scale.defined()) expect_per_channel("scale", scale, x);
  if (bias.defined()) expect_per_channel("bias", bias, x);
}

Tensor normalize_groups(const Tensor& x, std::int64_t groups, const Tensor& scale,
                        const Tensor& bias, float epsilon) {
  const Extent channels = channels_of(x);
  if (groups < 1 || channels % groups != 0) {
    reject("groups is {}; it must be positive and divide the {} channels", groups, channels);
  }
  expect_scale_and_bias(scale, bias, x);
  const auto grouped = [&](const Tensor& parameter) {
    return parameter.defined() ? reshape(parameter, {groups, channels / groups, 1}) : parameter;
  };
  const Shape shape{shape_of(x)[0], groups, channels / groups,
                    shape_of(x).slice(2, x.rank()).product()};
  return reshape(layer_norm(reshape(x, shape), grouped(scale), grouped(bias), {2, 3}, epsilon),
                 shape_of(x));
}

// Only the last multiplication and addition read x, so they fuse into whatever computes it.
Tensor normalize_batch(const Tensor& x, const Tensor& mean, const Tensor& variance,
                       const Tensor& scale, const Tensor& bias, float epsilon) {
  const Extent channels = channels_of(x);
  expect_per_channel("mean", mean, x);
  expect_per_channel("variance", variance, x);
  expect_scale_and_bias(scale, bias, x);

  const DataType type = x.type() == DataType::Double ? DataType::Double : DataType::Float;
  Shape per_channel = Shape::filled(x.rank() - 1, 1);
  per_channel[0] = channels;
  const auto aligned = [&](const Tensor& parameter) {
    return reshape(as_type(parameter, type), per_channel);
  };
  const Tensor deviation = sqrt(aligned(variance) + epsilon);
  const Tensor factor = scale.defined() ? aligned(scale) / deviation : recip(deviation);
  const Tensor shift = aligned(mean) * factor;
  const Tensor offset = bias.defined() ? aligned(bias) - shift : -shift;
  return as_type(as_type(x, type) * factor + offset, x.type());
}

Tensor decompose_group_norm(AttributeReader& attributes, const Inputs& in) {
  return in_context([] { return "group_norm"; },
                    [&] {
                      return normalize_groups(
                          in[0], required(attributes.integer("groups"), "groups"), in[1], in[2],
                          required(attributes.real("epsilon"), "epsilon"));
                    });
}

Tensor decompose_batch_norm(AttributeReader& attributes, const Inputs& in) {
  return in_context([] { return "batch_norm"; },
                    [&] {
                      return normalize_batch(in[0], in[1], in[2], in[3], in[4],
                                             required(attributes.real("epsilon"), "epsilon"));
                    });
}

}  // namespace

Tensor softmax(const Tensor& x, const Dims& axes) {
  return compute(Normalize{NormalizeOp::Softmax, axes}, {x});
}

Tensor log_softmax(const Tensor& x, const Dims& axes) {
  return compute(Normalize{NormalizeOp::LogSoftmax, axes}, {x});
}

Tensor layer_norm(const Tensor& x, const Tensor& scale, const Tensor& bias, const Dims& axes,
                  float epsilon) {
  const Normalize op{NormalizeOp::LayerNorm, axes, epsilon};
  if (!bias.defined()) return scale.defined() ? compute(op, {x, scale}) : compute(op, {x});
  return compute(op,
                 {x, scale.defined() ? scale : cast(Tensor::from({1.F}, {}), bias.type()), bias});
}

Tensor rms_norm(const Tensor& x, const Tensor& scale, const Dims& axes, float epsilon) {
  const Normalize op{NormalizeOp::RmsNorm, axes, epsilon};
  return scale.defined() ? compute(op, {x, scale}) : compute(op, {x});
}

Tensor group_norm(const Tensor& x, std::int64_t groups, const Tensor& scale, const Tensor& bias,
                  float epsilon) {
  static const Definition definition = definition_by<decompose_group_norm>("group_norm");
  return compute_composite(definition, {{"groups", groups}, {"epsilon", epsilon}},
                           {x, scale, bias});
}

Tensor batch_norm(const Tensor& x, const Tensor& mean, const Tensor& variance, const Tensor& scale,
                  const Tensor& bias, float epsilon) {
  static const Definition definition = definition_by<decompose_batch_norm>("batch_norm");
  return compute_composite(definition, {{"epsilon", epsilon}}, {x, mean, variance, scale, bias});
}

}  // namespace tercet
