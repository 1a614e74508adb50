// GroupQueryAttention and RotaryEmbedding of the domain com.microsoft, which decoders use.
#include <algorithm>

#include "api/layers/attention.hpp"
#include "composites/families.hpp"
#include "composites/heads.hpp"
#include "core/base/fail.hpp"

namespace tercet::composites {
namespace {

Tensor rotated_at(const Tensor& heads, const Tensor& positions, const Tensor& cosines,
                  const Tensor& sines, bool is_interleaved) {
  if (cosines.rank() != 2 || sines.rank() != 2)
    reject("cos_cache and sin_cache must both be given, as matrices");
  return rotated(heads, gather(cosines, positions), gather(sines, positions), is_interleaved);
}

class GroupQueryAttention {
 public:
  explicit GroupQueryAttention(AttributeReader& node)
      : heads_(required(node.integer("num_heads"), "num_heads")),
        key_heads_(required(node.integer("kv_num_heads"), "kv_num_heads")),
        window_(node.integer("local_window_size").value_or(-1)),
        scale_(node.real("scale")),
        softcap_(std::max(node.real("softcap").value_or(0), 0.0F)),
        is_causal_(node.flag("causal", true)),
        rotates_(node.flag("do_rotary", false)),
        is_interleaved_(node.flag("rotary_interleaved", false)) {
    constexpr std::int64_t kMostHeads = 1 << 20;
    if (std::min(heads_, key_heads_) < 1 || std::max(heads_, key_heads_) > kMostHeads)
      fail(ErrorCode::InvalidFile, "num_heads is {} and kv_num_heads {}; each must be 1 to {}",
           heads_, key_heads_, kMostHeads);
    if (scale_ == 0) scale_.reset();
    const float epsilon = node.real("qk_norm_epsilon").value_or(1e-6F);
    query_epsilon_ = node.real("q_norm_epsilon").value_or(epsilon);
    key_epsilon_ = node.real("k_norm_epsilon").value_or(epsilon);
    for (const std::string_view name :
         {"smooth_softmax", "qk_output", "sliding_window_cache", "kv_cache_bit_width"}) {
      if (node.integer(name).value_or(0) > 0)
        fail(ErrorCode::Unsupported, "{} is not supported", name);
    }
    for (const std::string_view name : {"k_quant_type", "v_quant_type"}) {
      if (node.text(name).value_or("NONE") != "NONE")
        fail(ErrorCode::Unsupported, "a quantised cache is not supported");
    }
  }

  Inputs operator()(Inputs inputs) const {
    inputs.resize(kInputCount);
    constexpr std::array<std::pair<Input, std::string_view>, 4> kLacking{
        {{kHeadSink, "head_sink"},
         {kKeyScale, "k_scale"},
         {kValueScale, "v_scale"},
         {kQueryLengths, "a length for each batch's queries"}}};
    for (const auto& [input, name] : kLacking) {
      if (inputs[input].defined()) fail(ErrorCode::Unsupported, "{} is not supported", name);
    }
    AttentionOperands operands = heads_of(inputs);
    const Timeline timeline = timeline_of(inputs, shape_of(operands.queries));
    if (rotates_) {
      const Tensor positions = rotary_positions(inputs[kPositions], timeline);
      for (Tensor* heads : {&operands.queries, &operands.keys})
        *heads = rotated_at(*heads, positions, inputs[kCosines], inputs[kSines], is_interleaved_);
    }
    operands.keys = present(inputs[kPastKeys], operands.keys, timeline);
    operands.values = present(inputs[kPastValues], operands.values, timeline);
    if (is_causal_) operands.spans = causal_spans(timeline.positions, window_);
    if (!timeline.appends) operands.spans = spans_within(operands.spans, inputs[kLastKeys] + 1);
    AttentionOperands seen = operands;
    if (shape_of(operands.keys)[2] != timeline.total) {
      seen.keys = slice(operands.keys, 2, 0, timeline.total);
      seen.values = slice(operands.values, 2, 0, timeline.total);
    }
    if (inputs[kBias].defined()) seen.mask = slice(inputs[kBias], -1, 0, timeline.total);
    return {with_heads_joined(transpose(attend(seen, scale_, softcap_), {0, 2, 1, 3})),
            operands.keys, operands.values};
  }

 private:
  enum Input : std::uint8_t {
    kQueries,
    kKeys,
    kValues,
    kPastKeys,
    kPastValues,
    kLastKeys,
    kTotalLength,
    kCosines,
    kSines,
    kPositions,
    kBias,
    kHeadSink,
    kKeyScale,
    kValueScale,
    kQueryNorm,
    kKeyNorm,
    kQueryLengths,
    kInputCount
  };

  // Where the new keys go in each batch's cache.
  struct Timeline {
    Extent total;
    bool is_first;     // The queries are all the keys, and may be padded at their end.
    bool appends;      // Every batch has a full past, which they follow.
    Tensor positions;  // Int32 [batch or 1, sequence].
  };

  AttentionOperands heads_of(const Inputs& inputs) const {
    if (inputs[kKeys].defined() != inputs[kValues].defined())
      reject("key and value must both be given, or neither");
    AttentionOperands heads;
    if (inputs[kKeys].defined()) {
      heads = {by_heads(inputs[kQueries], heads_, "query"),
               by_heads(inputs[kKeys], key_heads_, "key"),
               by_heads(inputs[kValues], key_heads_, "value")};
    } else {
      const Tensor all = by_heads(inputs[kQueries], heads_ + 2 * key_heads_, "query");
      heads = {slice(all, 1, 0, heads_), slice(all, 1, heads_, heads_ + key_heads_),
               slice(all, 1, heads_ + key_heads_, INT64_MAX)};
    }
    if (shape_of(heads.keys)[2] != shape_of(heads.queries)[2])
      fail(ErrorCode::Unsupported, "key and query must have one length");
    if (inputs[kQueryNorm].defined())
      heads.queries = rms_norm(heads.queries, inputs[kQueryNorm], {-1}, query_epsilon_);
    if (inputs[kKeyNorm].defined())
      heads.keys = rms_norm(heads.keys, inputs[kKeyNorm], {-1}, key_epsilon_);
    return heads;
  }

  static Timeline timeline_of(Inputs& inputs, const Shape& queries) {
    if (!inputs[kLastKeys].defined() || !inputs[kTotalLength].defined())
      fail(ErrorCode::InvalidFile, "seqlens_k and total_sequence_length must be given");
    inputs[kLastKeys] = reshape(inputs[kLastKeys], {queries[0]});
    const Extent count = queries[2];
    const Extent past = inputs[kPastKeys].rank() == 4 ? shape_of(inputs[kPastKeys])[2] : 0;
    Timeline timeline{read_extent(inputs[kTotalLength], "total_sequence_length"), false, false, {}};
    timeline.is_first = timeline.total == count;
    timeline.appends = timeline.total == past + count;
    for (const Extent last : read_extents(inputs[kLastKeys], "seqlens_k")) {
      if (timeline.appends && last + 1 == timeline.total) continue;
      timeline.appends = false;
      const Extent least = timeline.is_first ? 0 : count - 1;
      const Extent most = std::min(timeline.total, past + count) - 1;
      if (last < least || last > most)
        reject("seqlens_k has {}; it must be {} to {}", last, least, most);
    }
    if (timeline.appends || timeline.is_first) {
      timeline.positions = unsqueeze(positions_after(timeline.total - count, count), {0});
    } else {
      timeline.positions = unsqueeze(inputs[kLastKeys], {1}) + positions_after(1 - count, count);
    }
    return timeline;
  }

  static Tensor rotary_positions(const Tensor& given, const Timeline& timeline) {
    if (!given.defined()) return timeline.positions;
    return timeline.is_first ? slice(reshape(given, {count_of(given)}), 0, 0, 1) +
                                   as_type(timeline.positions, given.type())
                             : given;
  }

  // Each batch's past up to its first new row, then those, and then zeros.
  static Tensor present(const Tensor& past, const Tensor& added, const Timeline& timeline) {
    Tensor joined = after_past(past, added);
    if (timeline.appends) return joined;
    Shape shape = shape_of(joined);
    const Extent count = shape_of(added)[2];
    const Extent old = shape[2] - count;
    shape[2] = std::max(old, timeline.total);
    const Tensor rows = reshape(iota(shape[2], DataType::Int32), {1, 1, shape[2], 1});
    const Tensor ahead = rows - unsqueeze(slice(timeline.positions, 1, 0, 1), {2, 3});
    const Tensor is_filled = less(ahead, tensor_of(count, DataType::Int32));
    const Tensor sources =
        where(is_filled, where(less(ahead, 0), rows, ahead + tensor_of(old, DataType::Int32)), 0);
    return where(is_filled, gather_elements(joined, expand(sources, shape), 2), 0);
  }

  std::int64_t heads_;
  std::int64_t key_heads_;
  std::int64_t window_;
  std::optional<float> scale_;
  float softcap_;
  bool is_causal_;
  bool rotates_;
  bool is_interleaved_;
  float query_epsilon_ = 0;
  float key_epsilon_ = 0;
};

// One position is that of the first in each sequence.
Decomposition define_rotation(AttributeReader& node) {
  const std::int64_t given_heads = node.integer("num_heads").value_or(0);
  const std::int64_t width = node.integer("rotary_embedding_dim").value_or(0);
  const bool is_interleaved = node.flag("interleaved", false);
  if (node.flag("is_packed_batching", false) || node.real("scale").value_or(1) != 1)
    fail(ErrorCode::Unsupported, "is_packed_batching and scale are not supported");
  return one_output([=](const Inputs& inputs) {
    const Tensor& x = inputs[0];
    if (x.rank() < 3 || inputs[2].rank() != 2 || count_of(inputs[2]) == 0)
      reject("the input has shape {} and cos_cache {}; they need rank 3 or 4, and 2", x.shape(),
             inputs[2].shape());
    const Extent pairs = width > 0 ? width / 2 : shape_of(inputs[2])[1];
    const Tensor heads = by_heads(
        x,
        given_heads > 0 || pairs == 0 ? given_heads : (shape_of(x).back() / (2 * pairs)).pinned(),
        "the input");
    const Tensor positions =
        count_of(inputs[1]) == 1
            ? reshape(inputs[1], {1, 1}) + iota(shape_of(heads)[2], inputs[1].type())
            : inputs[1];
    const Tensor result = rotated_at(heads, positions, slice(inputs[2], 1, 0, pairs),
                                     slice(inputs[3], 1, 0, pairs), is_interleaved);
    return x.rank() == 3 ? with_heads_joined(result) : result;
  });
}

}  // namespace

Definitions group_query_operators() {
  return {
      {"GroupQueryAttention",
       1,
       {1, 17},
       [](AttributeReader& node) { return Decomposition(GroupQueryAttention(node)); }},
      {"RotaryEmbedding", 1, {4, 4}, define_rotation},
  };
}

}  // namespace tercet::composites
