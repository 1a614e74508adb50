// Softmax and the normalisations. Each computes in float32 or wider, whatever stash_type asks for.
#include <algorithm>

#include "composites/families.hpp"
#include "core/base/fail.hpp"
#include "core/operators/families.hpp"

namespace tercet::composites {
namespace {

float epsilon_of(AttributeReader& node) { return node.real("epsilon").value_or(1e-5F); }

DataType stash_type_of(AttributeReader& node) {
  const std::int64_t number = node.integer("stash_type").value_or(1);
  for (const DataType type : kFloats.members()) {
    if (number == static_cast<std::int64_t>(type)) return type;
  }
  fail(ErrorCode::InvalidFile, "stash_type is {}; it must name a float type", number);
}

bool names_more_outputs(const AttributeReader& node) {
  for (int i = 1; i < node.output_count(); ++i) {
    if (node.names_output(i)) return true;
  }
  return false;
}

void expect_floats(const Tensor& x) { operators::expect_type("x", x.type(), kFloats); }

void expect_channels(const Tensor& x) {
  if (x.rank() < 2) reject("x has shape {}; it needs a batch and channels", x.shape());
}

Dims axes_from(std::int64_t first, const Tensor& x) {
  Dims axes;
  for (int axis = axis_within(first, x.rank()); axis < x.rank(); ++axis) axes.push_back(axis);
  return axes;
}

// All keep the reduced axes.
struct Moments {
  Tensor mean;
  Tensor centred;
  Tensor variance;
};

// The second centring removes the rounding error of the mean, which may be large beside the spread.
Moments moments_of(const Tensor& x, const Dims& axes) {
  expect_floats(x);
  const Tensor wide = widened(x);
  const Tensor centre = mean(wide, axes, true);
  const Tensor distances = wide - centre;
  const Tensor centred = distances - mean(distances, axes, true);
  return {centre, centred, mean(centred * centred, axes, true)};
}

// Before opset 13 a row is all the axes from `axis` on.
std::function<Dims(const Tensor&)> row_axes(AttributeReader& node) {
  const bool has_one_axis = node.opset() >= 13;
  const std::int64_t axis = node.integer("axis").value_or(has_one_axis ? -1 : 1);
  return [=](const Tensor& x) {
    return has_one_axis ? Dims{axis_within(axis, x.rank())} : axes_from(axis, x);
  };
}

template <NormalizeOp Op>
Decomposition define_softmax(AttributeReader& node) {
  return one_output([axes_of = row_axes(node)](const Inputs& inputs) {
    return compute(Normalize{Op, axes_of(inputs[0])}, {inputs[0]});
  });
}

Decomposition define_hardmax(AttributeReader& node) {
  return one_output([axes_of = row_axes(node)](const Inputs& inputs) {
    const Tensor& x = inputs[0];
    expect_floats(x);
    const Dims axes = axes_of(x);
    if (count_of(x) == 0) return x;
    const auto product = [&](std::int64_t from, std::int64_t to) {
      return shape_of(x).slice(as_axis(from), as_axis(to)).product();
    };
    const Extent length = product(axes[0], axes.back() + 1);
    const Tensor rows = reshape(x, {product(0, axes[0]), length, -1});
    const Tensor first_maximum =
        arg_min_max(rows, {.function = ArgMinMaxFunction::Max, .axis = 1, .keepdims = true});
    const Tensor positions = reshape(iota(length, DataType::Int32), {length, 1});
    return reshape(cast(equal(positions, first_maximum), x.type()), shape_of(x));
  });
}

Decomposition define_layer_norm(AttributeReader& node) {
  const std::int64_t axis = node.integer("axis").value_or(-1);
  const float epsilon = epsilon_of(node);
  const DataType stash_type = stash_type_of(node);
  const bool gives_statistics = names_more_outputs(node);
  return [=](const Inputs& inputs) {
    const Tensor& x = inputs[0];
    const Dims axes = axes_from(axis, x);
    const Tensor y = layer_norm(x, inputs[1], optional_input(inputs, 2), axes, epsilon);
    if (!gives_statistics) return Inputs{y};
    const Moments moments = moments_of(x, axes);
    return Inputs{y, as_type(moments.mean, stash_type),
                  as_type(recip(sqrt(moments.variance + epsilon)), stash_type)};
  };
}

Decomposition define_rms_norm(AttributeReader& node) {
  const std::int64_t axis = node.integer("axis").value_or(-1);
  const float epsilon = epsilon_of(node);
  stash_type_of(node);
  return one_output([=](const Inputs& inputs) {
    const Tensor& x = inputs[0];
    const Tensor& scale = inputs[1];
    if (x.type() == scale.type()) return rms_norm(x, scale, axes_from(axis, x), epsilon);
    expect_floats(x);
    operators::expect_type("scale", scale.type(), kFloats);
    const bool is_wide = x.type() == DataType::Double || scale.type() == DataType::Double;
    const DataType type = is_wide ? DataType::Double : DataType::Float;
    return as_type(rms_norm(as_type(x, type), as_type(scale, type), axes_from(axis, x), epsilon),
                   scale.type());
  });
}

// ONNX Runtime's older name for it, which has a further output.
Decomposition define_simplified_norm(AttributeReader& node) {
  if (!names_more_outputs(node)) return define_rms_norm(node);
  return [norm = define_rms_norm(node), axis = node.integer("axis").value_or(-1),
          epsilon = epsilon_of(node)](const Inputs& inputs) {
    const Tensor x = widened(inputs[0]);
    return Inputs{norm(inputs)[0], recip(sqrt(mean(x * x, axes_from(axis, x), true) + epsilon))};
  };
}

Decomposition define_group_norm(AttributeReader& node) {
  const std::int64_t groups = required(node.integer("num_groups"), "num_groups");
  const float epsilon = epsilon_of(node);
  const bool has_values_per_group = node.opset() < 21;
  if (!has_values_per_group) stash_type_of(node);
  return one_output([=](const Inputs& inputs) {
    const Tensor& x = inputs[0];
    expect_channels(x);
    const auto per_channel = [&](const Tensor& values) {
      if (!has_values_per_group || groups < 1 || shape_of(values) != Shape{groups}) return values;
      const std::int64_t group_size = shape_of(x)[1].pinned() / groups;
      return reshape(expand(unsqueeze(values, {1}), {groups, group_size}), {groups * group_size});
    };
    return group_norm(x, groups, per_channel(inputs[1]), per_channel(inputs[2]), epsilon);
  });
}

Decomposition define_instance_norm(AttributeReader& node) {
  return one_output([epsilon = epsilon_of(node)](const Inputs& inputs) {
    const Tensor& x = inputs[0];
    expect_channels(x);
    return group_norm(x, std::max<std::int64_t>(shape_of(x)[1].pinned(), 1), inputs[1], inputs[2],
                      epsilon);
  });
}

// Gives y, the running mean and variance, and the batch's own. The inputs are BatchNormalization's.
Inputs train_batch_norm(const Inputs& inputs, float epsilon, float momentum) {
  const Tensor& x = inputs[0];
  const Shape channels{shape_of(x)[1]};
  for (std::size_t i = 1; i < inputs.size(); ++i) {
    if (shape_of(inputs[i]) == channels && kFloats.contains(inputs[i].type())) continue;
    reject("input {} is {}; it must be floats of shape {}", i, inputs[i].info(), channels);
  }
  Dims axes = axes_from(0, x);
  axes.erase(1);
  const Moments moments = moments_of(x, axes);
  const Tensor batch_mean = reshape(moments.mean, channels);
  const Tensor batch_variance = reshape(moments.variance, channels);
  const Tensor y = batch_norm(moments.centred, expand(scalar(0, DataType::Float), channels),
                              batch_variance, inputs[1], inputs[2], epsilon);
  const auto running = [&](const Tensor& before, const Tensor& now) {
    return as_type(as_type(before, now.type()) * momentum + now * (1.0 - momentum), before.type());
  };
  return {as_type(y, x.type()), running(inputs[3], batch_mean), running(inputs[4], batch_variance),
          as_type(batch_mean, x.type()), as_type(batch_variance, x.type())};
}

// The inputs as [N, C, ...] and [C]. With spatial=0, every element of a sample is a channel.
Inputs with_channels(Inputs inputs, bool is_spatial) {
  Tensor& x = inputs[0];
  if (x.rank() == 1) x = unsqueeze(x, {1});
  expect_channels(x);
  if (is_spatial) return inputs;
  x = reshape(x, {shape_of(x)[0], shape_of(x).slice(1, x.rank()).product()});
  for (std::size_t i = 1; i < inputs.size(); ++i)
    inputs[i] = reshape(inputs[i], {count_of(inputs[i])});
  return inputs;
}

Decomposition define_batch_norm(AttributeReader& node) {
  const float epsilon = epsilon_of(node);
  const float momentum = node.real("momentum").value_or(0.9F);
  const bool is_spatial = node.opset() >= 9 || node.flag("spatial", true);
  if (node.opset() < 7) node.ignore("is_test");  // The number of outputs says the same.
  const bool is_training =
      node.opset() >= 14 ? node.flag("training_mode", false) : names_more_outputs(node);
  return [=](const Inputs& given) {
    const Inputs inputs = with_channels(given, is_spatial);
    Inputs outputs =
        is_training
            ? train_batch_norm(inputs, epsilon, momentum)
            : Inputs{batch_norm(inputs[0], inputs[3], inputs[4], inputs[1], inputs[2], epsilon)};
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      const Shape shape = shape_of(given[i == 0 ? 0 : 3]);
      if (shape_of(outputs[i]) != shape) outputs[i] = reshape(outputs[i], shape);
    }
    return outputs;
  };
}

Decomposition define_lp_norm(AttributeReader& node) {
  const std::int64_t axis = node.integer("axis").value_or(-1);
  const std::int64_t p = node.integer("p").value_or(2);
  if (p != 1 && p != 2) fail(ErrorCode::InvalidFile, "p is {}; it must be 1 or 2", p);
  return one_output([=](const Inputs& inputs) {
    expect_floats(inputs[0]);
    const Tensor x = widened(inputs[0]);
    const Tensor norm = p == 1 ? sum(abs(x), {axis}, true) : sqrt(sum(x * x, {axis}, true));
    return as_type(where(equal(norm, 0), 0, x / norm), inputs[0].type());
  });
}

Decomposition define_mean_variance_norm(AttributeReader& node) {
  constexpr double kEpsilon = 1e-9;  // Of the function that defines the operator.
  const auto listed = node.integers("axes");
  return one_output([axes = listed ? Dims(*listed) : Dims{0, 2, 3}](const Inputs& inputs) {
    const Moments moments = moments_of(inputs[0], axes);
    return as_type(moments.centred / (sqrt(moments.variance) + kEpsilon), inputs[0].type());
  });
}

Decomposition define_lrn(AttributeReader& node) {
  const std::int64_t size = required(node.integer("size"), "size");
  if (size < 1) fail(ErrorCode::InvalidFile, "size is {}; it must be positive", size);
  const double alpha = node.real("alpha").value_or(1e-4F);
  const float beta = node.real("beta").value_or(0.75F);
  const float bias = node.real("bias").value_or(1);
  return one_output([=](const Inputs& inputs) {
    expect_floats(inputs[0]);
    expect_channels(inputs[0]);
    if (count_of(inputs[0]) == 0) return inputs[0];
    const Tensor x = widened(inputs[0]);
    const std::int64_t channels = shape_of(x)[1].pinned();
    const std::int64_t before = std::min((size - 1) / 2, channels - 1);
    const std::int64_t after = std::min(size / 2, channels - 1);
    const std::int64_t window = before + 1 + after;
    const Pool neighbours{.op = PoolOp::Average,
                          .window = {window, 1},
                          .pads_begin = {before, 0},
                          .pads_end = {after, 0},
                          .count_padding = true};
    const Tensor averages =
        compute(neighbours, {reshape(x * x, {shape_of(x)[0], 1, channels, -1})});
    const double weight = alpha * static_cast<double>(window) / static_cast<double>(size);
    const Tensor base = reshape(averages, shape_of(x)) * weight + bias;
    // Nearly every model has this exponent, for which two roots cost less than a power.
    const Tensor divisor = beta == 0.75F ? sqrt(base) * sqrt(sqrt(base)) : pow(base, beta);
    return as_type(x / divisor, inputs[0].type());
  });
}

// ONNX withdrew it, but early image models start with it.
Decomposition define_image_scaler(AttributeReader& node) {
  const std::vector<float> biases = node.reals("bias").value_or(std::vector{0.0F});
  return one_output([biases, scale = node.real("scale").value_or(1)](const Inputs& inputs) {
    if (inputs[0].rank() != 4 || (biases.size() != 1 && shape_of(inputs[0])[1] != biases.size()))
      reject("the input has shape {}; it must be [N, {}, H, W]", inputs[0].shape(), biases.size());
    const Tensor x = widened(inputs[0]);
    return as_type(x * scale + as_type(Tensor::from(biases, {std::ssize(biases), 1, 1}), x.type()),
                   inputs[0].type());
  });
}

}  // namespace

Definitions normalization_operators() {
  return {
      {"Softmax", 1, {1, 1}, define_softmax<NormalizeOp::Softmax>},
      {"LogSoftmax", 1, {1, 1}, define_softmax<NormalizeOp::LogSoftmax>},
      {"Hardmax", 1, {1, 1}, define_hardmax},
      // ONNX Runtime had this operator in the default domain before ONNX did, at opset 17.
      {"LayerNormalization", 1, {2, 3}, define_layer_norm},
      {"RMSNormalization", 23, {2, 2}, define_rms_norm},
      {"SimplifiedLayerNormalization", 1, {2, 2}, define_simplified_norm},
      {"GroupNormalization", 18, {3, 3}, define_group_norm},
      {"InstanceNormalization", 1, {3, 3}, define_instance_norm},
      {"BatchNormalization", 1, {5, 5}, define_batch_norm},
      {"LpNormalization", 1, {1, 1}, define_lp_norm},
      {"MeanVarianceNormalization", 9, {1, 1}, define_mean_variance_norm},
      {"LRN", 1, {1, 1}, define_lrn},
      {"ImageScaler", 1, {1, 1}, define_image_scaler},
  };
}

}  // namespace tercet::composites
