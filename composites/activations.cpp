#include <cmath>
#include <limits>

#include "composites/families.hpp"
#include "composites/integer_math.hpp"
#include "core/base/fail.hpp"
#include "core/tensor/types.hpp"
#include "core/tensor/view.hpp"

namespace tercet::composites {
namespace {

using enum ActivationOp;

Decomposition as_activation(const Activation& op) {
  return one_output([op](const Inputs& inputs) { return compute(op, inputs); });
}

Definition plain(std::string_view name, int since_opset, ActivationOp op) {
  return {name, since_opset, {1, 1}, [op](AttributeReader&) { return as_activation({op}); }};
}

Definition with_alpha(std::string_view name, int since_opset, ActivationOp op, float fallback) {
  return {name, since_opset, {1, 1}, [=](AttributeReader& node) {
            return as_activation({op, node.real("alpha").value_or(fallback)});
          }};
}

Decomposition define_selu(AttributeReader& node) {
  const bool is_old = node.opset() < 6;
  return as_activation({Selu, node.real("alpha").value_or(is_old ? 1.6732F : 1.67326319F),
                        node.real("gamma").value_or(is_old ? 1.0507F : 1.05070102F)});
}

Decomposition define_hard_sigmoid(AttributeReader& node) {
  return as_activation(
      {HardSigmoid, node.real("alpha").value_or(0.2F), node.real("beta").value_or(0.5F)});
}

Decomposition define_gelu(AttributeReader& node) {
  const std::string_view approximate = node.text("approximate").value_or("none");
  if (approximate != "none" && approximate != "tanh") {
    fail(ErrorCode::InvalidFile, "approximate is {}; it must be none or tanh", quote(approximate));
  }
  return as_activation({approximate == "tanh" ? GeluTanh : Gelu});
}

Tensor shrink_integers(const Tensor& x, float threshold, float bias) {
  const Tensor wide = x.type() == DataType::Uint64 ? x : as_type(x, DataType::Int64);
  const Tensor is_below = less(wide, scalar(std::ceil(-threshold), wide.type()));
  const Tensor is_above = greater(wide, scalar(std::floor(threshold), wide.type()));
  const Tensor shifted = truncated_sum(x, where(is_below, bias, -bias));
  return where(logical_or(is_below, is_above), shifted, 0);
}

Decomposition define_shrink(AttributeReader& node) {
  const float threshold = node.real("lambd").value_or(0.5F);
  const float bias = node.real("bias").value_or(0);
  return one_output([=](const Inputs& inputs) {
    const Tensor& x = inputs[0];
    return kIntegers.contains(x.type()) ? shrink_integers(x, threshold, bias)
                                        : shrink(x, threshold, bias);
  });
}

Decomposition define_prelu(AttributeReader& node) {
  const bool has_slope_per_channel = node.opset() < 7;
  return one_output([=](const Inputs& inputs) {
    const Tensor& x = inputs[0];
    Tensor slope = inputs[1];
    if (has_slope_per_channel && slope.rank() == 1 && x.rank() > 2) {
      Shape shape = Shape::filled(x.rank() - 1, 1);
      shape[0] = count_of(slope);
      slope = reshape(slope, shape);
    }
    if (broadcast_shapes(shape_of(x), shape_of(slope)) != shape_of(x)) {
      reject("the slope has shape {}, which does not broadcast to x's, {}", slope.shape(),
             x.shape());
    }
    return where(less(x, 0), x * slope, x);
  });
}

double largest_finite(DataType float_type) {
  switch (float_type) {
    case DataType::Float16: return 0x1.ffcp15;
    case DataType::BFloat16: return 0x1.fep127;
    case DataType::Float: return std::numeric_limits<float>::max();
    default: return std::numeric_limits<double>::max();
  }
}

// A bound that is left out is the type's limit, which clips only an infinity.
Tensor clip_bound(const Tensor& given, std::string_view name, double sign, DataType type) {
  if (!given.defined()) {
    return scalar(sign * (kFloats.contains(type) ? largest_finite(type) : 0x1p64), type);
  }
  if (given.size() != 1) reject("{} has shape {}; it must be one value", name, given.shape());
  return given.rank() == 0 ? given : reshape(given, {});
}

Decomposition define_clip(AttributeReader& node) {
  const bool has_inputs = node.opset() >= 11;
  const std::optional<float> low = has_inputs ? std::nullopt : node.real("min");
  const std::optional<float> high = has_inputs ? std::nullopt : node.real("max");
  return one_output([=](const Inputs& inputs) {
    if (!has_inputs && inputs.size() > 1) reject("min and max are inputs only from opset 11");
    const DataType type = inputs[0].type();
    return clip(inputs[0],
                clip_bound(low ? scalar(*low, type) : optional_input(inputs, 1), "min", -1, type),
                clip_bound(high ? scalar(*high, type) : optional_input(inputs, 2), "max", 1, type));
  });
}

double read_number(const Tensor& value, std::string_view name, double fallback) {
  if (!value.defined()) return fallback;
  if (value.size() != 1) reject("{} has shape {}; it must be one value", name, value.shape());
  return as_type(value, DataType::Double).to_vector<double>()[0];
}

Decomposition define_dropout(AttributeReader& node) {
  node.ignore("seed");
  const std::int64_t opset = node.opset();
  const float ratio = opset < 12 ? node.real("ratio").value_or(0.5F) : 0.5F;
  const bool trains = opset < 7 && !node.flag("is_test", false);
  const bool has_mask = node.output_count() > 1;
  return [=](const Inputs& inputs) {
    if (opset < 12 && inputs.size() > 1) reject("ratio is an input only from opset 12");
    if (read_number(optional_input(inputs, 2), "training_mode", trains ? 1 : 0) != 0 &&
        read_number(optional_input(inputs, 1), "ratio", ratio) != 0) {
      fail(ErrorCode::Unsupported, "random dropout, in training mode, is not supported");
    }
    const Tensor& x = inputs[0];
    if (!has_mask) return Inputs{x};
    return Inputs{x, expand(scalar(1, opset < 10 ? x.type() : DataType::Bool), shape_of(x))};
  };
}

}  // namespace

Definitions activation_operators() {
  return {
      with_alpha("LeakyRelu", 1, LeakyRelu, 0.01F),
      with_alpha("Elu", 1, Elu, 1),
      with_alpha("Celu", 12, Celu, 1),
      with_alpha("Swish", 24, Swish, 1),
      with_alpha("ThresholdedRelu", 1, ThresholdedRelu, 1),  // Experimental before opset 10.
      plain("HardSwish", 14, HardSwish),
      plain("Mish", 18, Mish),
      plain("Softplus", 1, Softplus),
      plain("Softsign", 1, Softsign),
      {"Selu", 1, {1, 1}, define_selu},
      {"HardSigmoid", 1, {1, 1}, define_hard_sigmoid},
      {"Gelu", 20, {1, 1}, define_gelu},
      {"Shrink", 9, {1, 1}, define_shrink},
      {"PRelu", 1, {2, 2}, define_prelu},
      {"Clip", 1, {1, 3}, define_clip},
      {"Dropout", 1, {1, 3}, define_dropout},
  };
}

}  // namespace tercet::composites
