// Attention and RotaryEmbedding.
#include <cmath>
#include <limits>

#include "composites/families.hpp"
#include "core/base/fail.hpp"
#include "core/tensor/types.hpp"
#include "core/tensor/view.hpp"

namespace tercet::composites {
namespace {

constexpr double kMasked = -std::numeric_limits<double>::infinity();

// [batch, heads, sequence, size], from that or from [batch, sequence, heads * size].
Tensor by_heads(const Tensor& x, std::int64_t heads, std::string_view name) {
  if (x.rank() == 4) return x;
  const Shape shape = shape_of(x);
  if (x.rank() != 3) reject("{} has shape {}; it must have rank 3 or 4", name, shape);
  if (heads < 1 || shape[2] % heads != 0)
    reject("{} has shape {}, which does not divide into {} heads", name, shape, heads);
  return transpose(reshape(x, {shape[0], shape[1], heads, shape[2] / heads}), {0, 2, 1, 3});
}

Tensor with_heads_joined(const Tensor& x) {
  const Shape shape = shape_of(x);
  return reshape(transpose(x, {0, 2, 1, 3}), {shape[0], shape[2], shape[1] * shape[3]});
}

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

// Whether key j is no later than query i, which follows `past` keys. With fixed extents its rows
// are shifted views of one line, and otherwise it is fused into its reader, so it takes no
// quadratic memory.
Tensor causal_mask(Extent queries, Extent keys, Extent past) {
  if (!Shape{queries, keys, past}.is_fixed())
    return less_equal(iota(keys, DataType::Int32),
                      unsqueeze(cast(iota(queries) + tensor_of(past), DataType::Int32), {1}));
  const auto line =
      std::make_shared<Tensor>(less_equal(iota(queries + keys), tensor_of(queries + past)));
  return Tensor::wrap(line->bytes().data() + queries.pinned(),
                      {DataType::Bool, Shape{queries, keys}.pinned()}, {-1, 1}, line);
}

Tensor with_mask(const Tensor& scores, Tensor mask) {
  const bool is_bool = mask.type() == DataType::Bool;
  if (const Extent missing = mask.rank() > 0 ? shape_of(scores).back() - shape_of(mask).back() : 0;
      missing > 0) {
    const Shape before = Shape::filled(mask.rank(), 0);
    Shape after = before;
    after.back() = missing;
    mask =
        compute_symbolic(pad_by(before, after), {mask, scalar(is_bool ? 0 : kMasked, mask.type())});
  }
  if (broadcast_shapes(shape_of(mask), shape_of(scores)) != shape_of(scores))
    reject("attn_mask has shape {}, which does not broadcast to {}", mask.shape(), scores.shape());
  return is_bool ? where(mask, scores, kMasked) : scores + as_type(mask, scores.type());
}

class Attention {
 public:
  explicit Attention(AttributeReader& node)
      : query_heads_(node.integer("q_num_heads").value_or(0)),
        key_heads_(node.integer("kv_num_heads").value_or(0)),
        scale_(node.real("scale")),
        softcap_(node.real("softcap").value_or(0)),
        is_causal_(node.flag("is_causal", false)),
        reported_stage_(node.integer("qk_matmul_output_mode").value_or(0)) {
    if (const auto type = node.integer("softmax_precision")) softmax_type_ = data_type_from(*type);
    if (reported_stage_ < 0 || reported_stage_ > 3)
      fail(ErrorCode::InvalidFile, "qk_matmul_output_mode is {}; it must be 0 to 3",
           reported_stage_);
  }

  Inputs operator()(const Inputs& inputs) const {
    const Tensor queries = by_heads(inputs[0], query_heads_, "Q");
    Tensor keys = by_heads(inputs[1], key_heads_, "K");
    Tensor values = by_heads(inputs[2], key_heads_, "V");
    const Extent new_keys = shape_of(keys)[2];
    if (const Tensor past = optional_input(inputs, 4); past.defined())
      keys = concat({past, keys}, 2);
    if (const Tensor past = optional_input(inputs, 5); past.defined())
      values = concat({past, values}, 2);

    const Tensor scores = scores_of(queries, keys);
    const Tensor capped =
        softcap_ > 0 ? as_type(tanh(widened(scores) / softcap_) * softcap_, scores.type()) : scores;
    const Tensor masked = masked_scores(capped, inputs, shape_of(keys)[2] - new_keys);
    Tensor weights =
        as_type(softmax(as_type(masked, softmax_type_.value_or(masked.type()))), scores.type());
    // A query with every key masked, as in a padded batch, attends to nothing. Its NaN would spread
    // to all others in the next layer.
    if (optional_input(inputs, 3).defined() || optional_input(inputs, 6).defined())
      weights = where(equal(max(masked, {-1}, true), kMasked), 0, weights);
    const Tensor result =
        as_type(grouped_product(as_type(weights, values.type()), values), scores.type());
    return {inputs[0].rank() == 3 ? with_heads_joined(result) : result, keys, values,
            Inputs{scores, capped, masked, weights}[reported_stage_]};
  }

 private:
  Tensor scores_of(const Tensor& queries, const Tensor& keys) const {
    const double scale =
        scale_ ? *scale_ : 1 / std::sqrt(static_cast<double>(shape_of(queries)[3].pinned()));
    const Tensor columns = transpose(keys, {0, 1, 3, 2});
    // A 16-bit product could overflow before it is scaled, so there the factors share the scale.
    if (!kHalfFloats.contains(queries.type())) return grouped_product(queries, columns) * scale;
    const double root = std::sqrt(std::abs(scale));
    return grouped_product(queries * std::copysign(root, scale), columns * root);
  }

  Tensor masked_scores(Tensor scores, const Inputs& inputs, Extent past) const {
    const Shape shape = shape_of(scores);
    if (count_of(scores) == 0) return scores;
    if (const Tensor mask = optional_input(inputs, 3); mask.defined())
      scores = with_mask(scores, mask);
    if (is_causal_) scores = with_mask(scores, causal_mask(shape[2], shape[3], past));
    if (const Tensor lengths = optional_input(inputs, 6); lengths.defined())
      scores = with_mask(scores, less(iota(shape[3]), reshape(lengths, {shape[0], 1, 1, 1})));
    return scores;
  }

  std::int64_t query_heads_;
  std::int64_t key_heads_;
  std::optional<float> scale_;
  float softcap_;
  bool is_causal_;
  std::int64_t reported_stage_;
  std::optional<DataType> softmax_type_;
};

// [batch, 1, sequence, pairs].
Tensor angles_for(const Tensor& cache, const Tensor& positions, std::int64_t pairs) {
  if (cache.rank() != (positions.defined() ? 2 : 3) || shape_of(cache).back() != pairs) {
    reject("a cache has shape {}; it must have rank {}, and end in {}", cache.shape(),
           positions.defined() ? 2 : 3, pairs);
  }
  if (positions.defined() && positions.rank() != 2)
    reject("position_ids has shape {}; it must have rank 2", positions.shape());
  return widened(unsqueeze(positions.defined() ? gather(cache, positions) : cache, {1}));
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
    const std::int64_t pairs = width / 2;
    const Tensor cosine = angles_for(inputs[1], optional_input(inputs, 3), pairs);
    const Tensor sine = angles_for(inputs[2], optional_input(inputs, 3), pairs);
    const Tensor real = widened(is_interleaved ? slice(x, 3, 0, width, 2) : slice(x, 3, 0, pairs));
    const Tensor imaginary =
        widened(is_interleaved ? slice(x, 3, 1, width, 2) : slice(x, 3, pairs, width));

    const int pair_axis = is_interleaved ? 4 : 3;
    const auto as_part = [&](const Tensor& part) {
      return unsqueeze(as_type(part, x.type()), {pair_axis});
    };
    Shape shape = shape_of(x);
    shape[3] = width;
    Tensor result = reshape(concat({as_part(cosine * real - sine * imaginary),
                                    as_part(sine * real + cosine * imaginary)},
                                   pair_axis),
                            shape);
    if (width < size) result = concat({result, slice(x, 3, width, size)}, 3);
    return inputs[0].rank() == 3 ? with_heads_joined(result) : result;
  });
}

}  // namespace

Definitions attention_operators() {
  return {
      {"Attention",
       23,
       {3, 7},
       [](AttributeReader& node) { return Decomposition(Attention(node)); }},
      {"RotaryEmbedding", 23, {3, 4}, define_rotary_embedding},
  };
}

}  // namespace tercet::composites
