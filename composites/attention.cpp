// Attention and RotaryEmbedding.
#include <cmath>
#include <limits>

#include "api/layers/attention.hpp"
#include "composites/families.hpp"
#include "composites/heads.hpp"
#include "core/base/fail.hpp"
#include "core/tensor/types.hpp"
#include "core/tensor/view.hpp"

namespace tercet::composites {
namespace {

constexpr double kMasked = -std::numeric_limits<double>::infinity();

// Each query head's matrices times those of the key or value head that its group shares.
Tensor grouped_product(const Tensor& a, const Tensor& b) {
  const Shape shape = shape_of(a);
  const Extent groups = shape_of(b)[1];
  if (groups == 0 || shape[1] % groups != 0)
    reject("there are {} query heads, which is no multiple of the {} of K or V", shape[1], groups);
  const Tensor stacked = reshape(a, {shape[0], groups, shape[1] / groups, shape[2], shape[3]});
  return reshape(matmul(stacked, unsqueeze(b, {2})),
                 {shape[0], shape[1], shape[2], shape_of(b)[3]});
}

// One that is shorter than the keys hides the rest.
Tensor padded_mask(const Tensor& mask, Extent keys) {
  const Extent missing = mask.rank() > 0 ? keys - shape_of(mask).back() : 0;
  if (missing <= 0) return mask;
  const Shape before = Shape::filled(mask.rank(), 0);
  Shape after = before;
  after.back() = missing;
  return compute_symbolic(pad_by(before, after),
                          {mask, scalar(mask.type() == DataType::Bool ? 0 : kMasked, mask.type())});
}

Tensor masked_scores(Tensor scores, const AttentionOperands& operands) {
  const Shape shape = shape_of(scores);
  if (const Tensor& mask = operands.mask; mask.defined()) {
    if (broadcast_shapes(shape_of(mask), shape) != shape)
      reject("attn_mask has shape {}, which does not broadcast to {}", mask.shape(), shape);
    scores = mask.type() == DataType::Bool ? where(mask, scores, kMasked)
                                           : scores + as_type(mask, scores.type());
  }
  if (!operands.spans.defined()) return scores;
  const Tensor ends = unsqueeze(slice(operands.spans, -1, 1, 2), {-3});
  return where(less(iota(shape[3], DataType::Int32), ends), scores, kMasked);
}

class StandardAttention {
 public:
  explicit StandardAttention(AttributeReader& node)
      : query_heads_(node.integer("q_num_heads").value_or(0)),
        key_heads_(node.integer("kv_num_heads").value_or(0)),
        scale_(node.real("scale")),
        softcap_(node.real("softcap").value_or(0)),
        is_causal_(node.flag("is_causal", false)),
        reported_stage_(node.integer("qk_matmul_output_mode").value_or(0)),
        reports_scores_(node.output_count() > 3 && node.names_output(3)) {
    if (const auto type = node.integer("softmax_precision")) softmax_type_ = data_type_from(*type);
    if (reported_stage_ < 0 || reported_stage_ > 3)
      fail(ErrorCode::InvalidFile, "qk_matmul_output_mode is {}; it must be 0 to 3",
           reported_stage_);
  }

  Inputs operator()(const Inputs& inputs) const {
    const AttentionOperands operands = operands_of(inputs);
    const auto is_double = [](const Tensor& x) { return x.type() == DataType::Double; };
    const bool needs_scores = reports_scores_ || is_double(operands.queries) ||
                              is_double(operands.values) || softmax_type_ == DataType::Double ||
                              shape_of(operands.queries)[3] == 0;
    const auto [result, reported] =
        needs_scores
            ? written_out(operands)
            : std::pair(transpose(attend(operands, scale_, std::max(softcap_, 0.0F)), {0, 2, 1, 3}),
                        Tensor());
    return {inputs[0].rank() == 3 ? with_heads_joined(result) : result, operands.keys,
            operands.values, reported};
  }

 private:
  AttentionOperands operands_of(const Inputs& inputs) const {
    const Tensor new_keys = by_heads(inputs[1], key_heads_, "K");
    AttentionOperands operands{
        by_heads(inputs[0], query_heads_, "Q"), after_past(optional_input(inputs, 4), new_keys),
        after_past(optional_input(inputs, 5), by_heads(inputs[2], key_heads_, "V"))};
    const Shape queries = shape_of(operands.queries);
    const Extent keys = shape_of(operands.keys)[2];
    if (const Tensor mask = optional_input(inputs, 3); mask.defined())
      operands.mask = padded_mask(
          kIntegers.contains(mask.type()) ? cast(mask, operands.queries.type()) : mask, keys);
    if (is_causal_)
      operands.spans = causal_spans(positions_after(keys - shape_of(new_keys)[2], queries[2]));
    if (const Tensor lengths = optional_input(inputs, 6); lengths.defined())
      operands.spans = spans_within(operands.spans, reshape(lengths, {queries[0]}));
    return operands;
  }

  // The result, and the scores that are reported.
  std::pair<Tensor, Tensor> written_out(const AttentionOperands& operands) const {
    const Tensor scores = scores_of(operands.queries, operands.keys);
    const Tensor capped =
        softcap_ > 0 ? as_type(tanh(widened(scores) / softcap_) * softcap_, scores.type()) : scores;
    const Tensor masked = count_of(scores) == 0 ? capped : masked_scores(capped, operands);
    Tensor weights =
        as_type(softmax(as_type(masked, softmax_type_.value_or(masked.type()))), scores.type());
    // A query with every key masked, as in a padded batch, attends to nothing. Its NaN would spread
    // to all others in the next layer.
    if (count_of(scores) > 0 && (operands.mask.defined() || operands.spans.defined()))
      weights = where(equal(max(masked, {-1}, true), kMasked), 0, weights);
    return {as_type(grouped_product(as_type(weights, operands.values.type()), operands.values),
                    scores.type()),
            Inputs{scores, capped, masked, weights}[reported_stage_]};
  }

  Tensor scores_of(const Tensor& queries, const Tensor& keys) const {
    const double scale =
        scale_ ? *scale_ : 1 / std::sqrt(static_cast<double>(shape_of(queries)[3].pinned()));
    const Tensor columns = transpose(keys, {0, 1, 3, 2});
    // A 16-bit product could overflow before it is scaled, so there the factors share the scale.
    if (!kHalfFloats.contains(queries.type())) return grouped_product(queries, columns) * scale;
    const double root = std::sqrt(std::abs(scale));
    return grouped_product(queries * std::copysign(root, scale), columns * root);
  }

  std::int64_t query_heads_;
  std::int64_t key_heads_;
  std::optional<float> scale_;
  float softcap_;
  bool is_causal_;
  std::int64_t reported_stage_;
  bool reports_scores_;
  std::optional<DataType> softmax_type_;
};

// [batch, sequence, pairs].
Tensor angles_for(const Tensor& cache, const Tensor& positions, std::int64_t pairs) {
  if (cache.rank() != (positions.defined() ? 2 : 3) || shape_of(cache).back() != pairs) {
    reject("a cache has shape {}; it must have rank {}, and end in {}", cache.shape(),
           positions.defined() ? 2 : 3, pairs);
  }
  if (positions.defined() && positions.rank() != 2)
    reject("position_ids has shape {}; it must have rank 2", positions.shape());
  return positions.defined() ? gather(cache, positions) : cache;
}

Decomposition define_rotary_embedding(AttributeReader& node) {
  const std::int64_t heads = node.integer("num_heads").value_or(0);
  const std::int64_t given_width = node.integer("rotary_embedding_dim").value_or(0);
  const bool is_interleaved = node.flag("interleaved", false);
  return one_output([=](const Inputs& inputs) {
    const Tensor x = by_heads(inputs[0], heads, "X");
    const std::int64_t size = shape_of(x)[3].pinned();
    const std::int64_t width = given_width == 0 ? size : given_width;
    if (width < 0 || width > size || width % 2 != 0)
      reject("the rotated width is {}; it must be even, and at most the head size, {}", width,
             size);
    const Tensor positions = optional_input(inputs, 3);
    const Tensor result = rotated(x, angles_for(inputs[1], positions, width / 2),
                                  angles_for(inputs[2], positions, width / 2), is_interleaved);
    return inputs[0].rank() == 3 ? with_heads_joined(result) : result;
  });
}

}  // namespace

Definitions attention_operators() {
  return {
      {"Attention",
       23,
       {3, 7},
       [](AttributeReader& node) { return Decomposition(StandardAttention(node)); }},
      {"RotaryEmbedding", 23, {3, 4}, define_rotary_embedding},
  };
}

}  // namespace tercet::composites
