// MultiHeadAttention and Attention of the domain com.microsoft, which ONNX Runtime's optimiser
// writes.
#include "api/layers/attention.hpp"
#include "composites/families.hpp"
#include "composites/heads.hpp"
#include "core/base/fail.hpp"

namespace tercet::composites {
namespace {

class MultiHead {
 public:
  explicit MultiHead(AttributeReader& node)
      : heads(required(node.integer("num_heads"), "num_heads")),
        scale_(node.real("scale")),
        padding_bias_(node.real("mask_filter_value").value_or(-10000)),
        is_causal_(node.flag("unidirectional", false)) {
    if (scale_ == 0) scale_.reset();
  }

  /// The last `new_keys` are those of the queries. Padding only lowers a score, so a batch that is
  /// all padding still attends.
  Tensor result(AttentionOperands operands, Extent new_keys, const Tensor& padding,
                const Tensor& bias) const {
    const Shape queries = shape_of(operands.queries);
    const Extent keys = shape_of(operands.keys)[2];
    operands.mask = bias;
    if (padding.defined()) {
      const Tensor lowered =
          where(is_real(padding, queries[0], keys), scalar(0, DataType::Float), padding_bias_);
      operands.mask = bias.defined() ? widened(bias) + lowered : lowered;
    }
    if (is_causal_ && queries[2] != 1)
      operands.spans = causal_spans(positions_after(keys - new_keys, queries[2]));
    return with_heads_joined(transpose(attend(operands, scale_), {0, 2, 1, 3}));
  }

  std::int64_t heads;

 private:
  // From a mask for each key, or from where each batch's keys end and then where they start.
  static Tensor is_real(const Tensor& padding, Extent batches, Extent keys) {
    if (padding.rank() == 2) return greater(unsqueeze(padding, {1, 2}), 0);
    if (padding.rank() == 3) return greater(unsqueeze(padding, {1}), 0);
    const bool has_starts = count_of(padding) != batches;
    if (padding.rank() != 1 || (has_starts && count_of(padding) != 2 * batches))
      fail(ErrorCode::Unsupported, "a mask of shape {} is not supported", padding.shape());
    const Tensor numbers = iota(keys, padding.type());
    const auto bounds = [&](Extent first) {
      return unsqueeze(slice(padding, 0, first, first + batches), {1, 2, 3});
    };
    const Tensor is_early = less(numbers, bounds(0));
    return has_starts ? logical_and(is_early, greater_equal(numbers, bounds(batches))) : is_early;
  }

  std::optional<float> scale_;
  float padding_bias_;
  bool is_causal_;
};

// Of [batch, sequence, heads, parts, size].
Tensor packed_part(const Tensor& x, int part) {
  return transpose(squeeze(slice(x, 3, part, part + 1), {3}), {0, 2, 1, 3});
}

// Keys and values that come as heads have had their bias already.
AttentionOperands projected_heads(const Inputs& inputs, std::int64_t heads) {
  const Tensor& bias = inputs[3];
  const bool is_packed = inputs[0].rank() == 5 || inputs[1].rank() == 5;
  if (is_packed && bias.defined())
    fail(ErrorCode::Unsupported, "a bias for packed heads is not supported");
  if (inputs[0].rank() == 5)
    return {packed_part(inputs[0], 0), packed_part(inputs[0], 1), packed_part(inputs[0], 2)};
  if (is_packed)
    return {by_heads(inputs[0], heads, "query"), packed_part(inputs[1], 0),
            packed_part(inputs[1], 1)};
  if (inputs[0].rank() != 3 || !inputs[1].defined() || !inputs[2].defined())
    reject("query must have rank 3 and come with key and value, unless it packs those");
  const auto with_bias = [&](int input, std::string_view name) {
    const Tensor& x = inputs[input];
    if (!bias.defined() || x.rank() != 3) return by_heads(x, heads, name);
    const Extent first = input * shape_of(inputs[0])[2];
    return by_heads(x + slice(bias, 0, first, first + shape_of(x)[2]), heads, name);
  };
  return {with_bias(0, "query"), with_bias(1, "key"), with_bias(2, "value")};
}

Decomposition define_multi_head(AttributeReader& node) {
  if (node.output_count() > 3 && node.names_output(3))
    fail(ErrorCode::Unsupported, "the output qk is not supported");
  return [layer = MultiHead(node)](Inputs inputs) {
    enum Input : std::uint8_t { kPadding = 4, kBias, kPastKeys, kPastValues, kCount };
    if (inputs.size() > kCount)
      fail(ErrorCode::Unsupported, "a past of fixed length is not supported");
    inputs.resize(kCount);
    AttentionOperands operands = projected_heads(inputs, layer.heads);
    const Extent new_keys = shape_of(operands.keys)[2];
    operands.keys = after_past(inputs[kPastKeys], operands.keys);
    operands.values = after_past(inputs[kPastValues], operands.values);
    return Inputs{layer.result(operands, new_keys, inputs[kPadding], inputs[kBias]), operands.keys,
                  operands.values};
  };
}

Decomposition define_projecting_attention(AttributeReader& node) {
  if (node.flag("do_rotary", false) || node.flag("past_present_share_buffer", false))
    fail(ErrorCode::Unsupported, "do_rotary and past_present_share_buffer are not supported");
  const Dims sizes = node.dims("qkv_hidden_sizes");
  if (!sizes.empty() && sizes.size() != 3)
    fail(ErrorCode::InvalidFile, "qkv_hidden_sizes is {}; it must have three", sizes);
  const bool gives_present = node.output_count() > 1 && node.names_output(1);
  return [=, layer = MultiHead(node)](Inputs inputs) {
    enum Input : std::uint8_t { kInput, kWeights, kProjectionBias, kPadding, kPast, kBias, kCount };
    inputs.resize(kCount);
    Tensor all = matmul(inputs[kInput], inputs[kWeights]);
    if (inputs[kProjectionBias].defined()) all = all + inputs[kProjectionBias];
    if (all.rank() != 3)
      reject("the input has shape {}; it must have rank 3", inputs[kInput].shape());
    const Extent total = shape_of(all)[2];
    const Shape widths = sizes.empty() ? Shape::filled(3, total / 3) : Shape(sizes);
    if (widths[0] + widths[1] + widths[2] != total)
      reject("the weights have {} columns, which do not divide into {}", total, widths);
    const auto part = [&](Extent first, Extent count) {
      return by_heads(slice(all, 2, first, first + count), layer.heads, "a projection");
    };
    const auto past = [&](int which) {
      return inputs[kPast].defined() ? squeeze(slice(inputs[kPast], 0, which, which + 1), {0})
                                     : Tensor();
    };
    const AttentionOperands operands{part(0, widths[0]),
                                     after_past(past(0), part(widths[0], widths[1])),
                                     after_past(past(1), part(widths[0] + widths[1], widths[2]))};
    Inputs outputs{layer.result(operands, shape_of(all)[1], inputs[kPadding], inputs[kBias])};
    if (gives_present)
      outputs.push_back(
          concat({unsqueeze(operands.keys, {0}), unsqueeze(operands.values, {0})}, 0));
    return outputs;
  };
}

}  // namespace

Definitions multi_head_operators() {
  return {
      {"MultiHeadAttention", 1, {1, 10}, define_multi_head},
      {"Attention", 1, {2, 7}, define_projecting_attention},
  };
}

}  // namespace tercet::composites
