#include "api/layers/attention.hpp"

#include <cmath>

#include "core/base/fail.hpp"
#include "core/operators/families.hpp"

namespace tercet {
namespace {

Tensor with_type(const Tensor& x, DataType type) { return x.type() == type ? x : cast(x, type); }

// A graph takes constants from the CPU, but a direct call's operands share a device.
Tensor beside(const Tensor& constant, const Tensor& x) {
  const bool is_recorded = Internal::state(x).builder || Internal::state(constant).builder;
  return is_recorded ? constant : constant.to(x.device());
}

void expect_defined(std::initializer_list<std::pair<std::string_view, Tensor>> operands) {
  for (const auto& [name, operand] : operands) {
    if (!operand.defined()) reject("{} is undefined", name);
  }
}

Tensor decompose_attention(AttributeReader& attributes, const Inputs& in) {
  return in_context(
      [] { return "attention"; },
      [&] {
        expect_defined({{"queries", in[0]}, {"keys", in[1]}, {"values", in[2]}});
        AttentionOperands operands{in[0], in[1], in[2], in[3]};
        const std::int64_t window = attributes.integer("window").value_or(0);
        const bool is_causal = attributes.flag("is_causal", false);
        if (window < 0 || (window > 0 && !is_causal))
          reject("window is {}; it must be 0, or with is_causal positive", window);
        if (is_causal && in[0].rank() == 4 && in[1].rank() == 4) {
          const Extent count = shape_of(in[0])[2];
          operands.spans = beside(
              causal_spans(positions_after(shape_of(in[1])[2] - count, count), window), in[0]);
        }
        const Tensor result =
            attend(operands, attributes.real("scale"), attributes.real("softcap").value_or(0));
        return copy(transpose(result, {0, 2, 1, 3}));
      });
}

// Each element meets the other of its pair through a reversed view, so all of it is one map.
Tensor rotate(const Tensor& x, const Tensor& cosines, const Tensor& sines, bool is_interleaved) {
  expect_defined({{"x", x}, {"cosines", cosines}, {"sines", sines}});
  operators::expect_type("x", x.type(), kFloats);
  if (x.rank() == 0 || cosines.rank() == 0 || shape_of(sines) != shape_of(cosines))
    reject(
        "x has shape {}, the cosines {} and the sines {}; each needs an axis, and the last two one "
        "shape",
        x.shape(), cosines.shape(), sines.shape());
  const int last = x.rank() - 1;
  const Extent size = shape_of(x).back();
  const Extent pairs = shape_of(cosines).back();
  Shape shape = shape_of(x);
  shape.back() = pairs;
  if (2 * pairs > size || broadcast_shapes(shape_of(cosines), shape) != shape)
    reject("the cosines have shape {}, which does not fit the pairs of x, of shape {}",
           cosines.shape(), x.shape());

  const int pair_axis = is_interleaved ? -1 : -2;
  const DataType type = x.type() == DataType::Double ? DataType::Double : DataType::Float;
  shape.insert(is_interleaved ? last + 1 : last, 2);
  const Tensor both = reshape(slice(x, last, 0, 2 * pairs), shape);
  const Tensor signs = beside(
      with_type(Tensor::from({-1.0F, 1.0F}, is_interleaved ? Dims{2} : Dims{2, 1}), type), x);
  const auto angles = [&](const Tensor& values) {
    return with_type(unsqueeze(values, {pair_axis}), type);
  };
  const Tensor turned =
      with_type(both, type) * angles(cosines) +
      with_type(slice(both, pair_axis, -1, INT64_MIN, -1), type) * (angles(sines) * signs);
  shape = shape_of(x);
  shape.back() = 2 * pairs;
  const Tensor result = reshape(with_type(turned, x.type()), shape);
  return 2 * pairs == size ? result : concat({result, slice(x, last, 2 * pairs, size)}, last);
}

Tensor decompose_rotation(AttributeReader& attributes, const Inputs& in) {
  return in_context(
      [] { return "rotary_embedding"; },
      [&] { return rotate(in[0], in[1], in[2], attributes.flag("is_interleaved", false)); });
}

}  // namespace

Tensor attend(const AttentionOperands& operands, std::optional<float> scale, float softcap) {
  const auto& [queries, keys, values, mask, spans] = operands;
  constexpr TypeSet kTypes{DataType::Float, DataType::Float16, DataType::BFloat16};
  operators::expect_type("queries", queries.type(), kTypes);
  operators::expect_type("keys", keys.type(), kTypes);
  operators::expect_type("values", values.type(), kTypes);
  const bool are_halves = keys.type() == DataType::Float16 && values.type() == DataType::Float16;
  const DataType cache_type = are_halves ? DataType::Float16 : DataType::Float;
  Inputs inputs{with_type(queries, DataType::Float), with_type(keys, cache_type),
                with_type(values, cache_type)};
  if (mask.defined()) {
    if (mask.type() != DataType::Bool) operators::expect_type("the mask", mask.type(), kFloats);
    inputs.push_back(mask.type() == DataType::Bool ? mask : with_type(mask, DataType::Float));
  }
  if (spans.defined()) inputs.push_back(spans);
  if (!scale) {
    const std::int64_t depth = queries.rank() > 0 ? shape_of(queries).back().pinned() : 1;
    scale = static_cast<float>(1 / std::sqrt(std::max<std::int64_t>(depth, 1)));
  }
  return with_type(compute(Attention{*scale, softcap}, inputs), queries.type());
}

Tensor causal_spans(const Tensor& positions, std::int64_t window) {
  const bool has_window = window > 0 && window < INT32_MAX;
  const auto pair = [&](std::int32_t first, std::int32_t second) {
    return beside(Tensor::from({first, second}, {2}), positions);
  };
  return unsqueeze(positions, {-1}) * pair(has_window ? 1 : 0, 1) +
         pair(has_window ? static_cast<std::int32_t>(1 - window) : 0, 1);
}

Tensor positions_after(Extent past, Extent count) {
  return cast(iota(count) + tensor_of(past), DataType::Int32);
}

Tensor attention(const Tensor& queries, const Tensor& keys, const Tensor& values,
                 const Tensor& mask, const AttentionOptions& options) {
  static const Definition definition = definition_by<decompose_attention>("attention");
  Attributes attributes{{"softcap", options.softcap},
                        {"is_causal", std::int64_t{options.is_causal ? 1 : 0}},
                        {"window", options.window}};
  if (options.scale) attributes.push_back({"scale", *options.scale});
  return compute_composite(definition, std::move(attributes), {queries, keys, values, mask});
}

Tensor rotary_embedding(const Tensor& x, const Tensor& cosines, const Tensor& sines,
                        bool is_interleaved) {
  static const Definition definition = definition_by<decompose_rotation>("rotary_embedding");
  return compute_composite(definition, {{"is_interleaved", std::int64_t{is_interleaved ? 1 : 0}}},
                           {x, cosines, sines});
}

}  // namespace tercet
