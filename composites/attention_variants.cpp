#include "composites/attention_variants.hpp"

#include <cmath>

#include "composites/choice.hpp"
#include "composites/families.hpp"
#include "composites/heads.hpp"
#include "core/operators/families.hpp"

namespace tercet::composites {
namespace {

// The state is float32 [batch, heads of keys, width of a key, width of a value].
class LinearAttention {
 public:
  explicit LinearAttention(AttributeReader& node)
      : rule_(read_choice<Rule>(node, "update_rule",
                                {{"gated_delta", {true, true}},
                                 {"linear", {false, false}},
                                 {"gated", {true, false}},
                                 {"delta", {false, true}}})),
        query_heads_(required(node.integer("q_num_heads"), "q_num_heads")),
        heads_(required(node.integer("kv_num_heads"), "kv_num_heads")),
        scale_(node.real("scale").value_or(0)) {
    node.ignore("chunk_size");
    if (heads_ < 1 || query_heads_ < 1 || query_heads_ % heads_ != 0)
      fail(ErrorCode::InvalidFile, "q_num_heads is {}; it must be a multiple of kv_num_heads, {}",
           query_heads_, heads_);
  }

  Inputs start(Inputs inputs) const {
    inputs.resize(kInputs);
    if (inputs[kDecay].defined() != rule_.decays || inputs[kBeta].defined() != rule_.corrects)
      reject(
          "the gated rules alone take decay, the delta rules alone take beta, and they need them");
    const Tensor queries = by_tokens(inputs, kQuery, "query", query_heads_);
    const Tensor keys = by_tokens(inputs, kKey, "key", heads_);
    const Tensor values = by_tokens(inputs, kValue, "value", heads_);
    const Shape key = shape_of(keys);
    const Shape state{key[1], heads_, key[4], shape_of(values)[4]};
    const Tensor& past = inputs[kPast];
    if (shape_of(queries)[4] != key[4] || (past.defined() && shape_of(past) != state))
      reject("query has shape {} and past_state {}, but the state is {}", inputs[kQuery].shape(),
             past.shape(), state);
    const Tensor decays = rule_.decays ? exp(by_tokens(inputs, kDecay, "decay", heads_)) : keys;
    const Tensor rates =
        rule_.corrects
            ? by_tokens(inputs, kBeta, "beta", shape_of(inputs[kBeta]).back() == 1 ? 1 : heads_)
            : keys;
    if (rule_.corrects && shape_of(rates)[4] != 1)
      reject("beta has shape {}; it must end in 1 or {}", inputs[kBeta].shape(), heads_);
    return {
        past.defined() ? as_type(past, DataType::Float) : expand(scalar(0, DataType::Float), state),
        reshape(queries, {key[0], key[1], heads_, query_heads_ / heads_, key[4]}),
        keys,
        values,
        decays,
        rates};
  }

  Inputs step(const Inputs& rows) const {
    const auto as_column = [](const Tensor& row) { return transpose(row, {0, 1, 3, 2}); };
    const Tensor& key = rows[2];
    Tensor state = rule_.decays ? rows[0] * as_column(rows[4]) : rows[0];
    const Tensor value = rule_.corrects ? rows[5] * (rows[3] - matmul(key, state)) : rows[3];
    state = state + as_column(key) * value;
    return {state, matmul(rows[1], state)};
  }

  Inputs finish(const Inputs& given) const {
    const Inputs inputs(given.begin() + 2, given.end());
    const Shape state = shape_of(given[0]);
    const double scale =
        scale_ != 0 ? scale_ : 1 / std::sqrt(static_cast<double>(state[2].pinned()));
    const Tensor outputs =
        reshape(given[1], {shape_of(inputs[kQuery])[1], state[0], query_heads_ * state[3]});
    const Tensor past = optional_input(inputs, kPast);
    return {as_type(transpose(outputs, {1, 0, 2}) * scale, inputs[kQuery].type()),
            as_type(given[0], (past.defined() ? past : inputs[kQuery]).type())};
  }

 private:
  enum Input : std::uint8_t { kQuery, kKey, kValue, kPast, kDecay, kBeta, kInputs };

  struct Rule {
    bool decays;
    bool corrects;
  };

  // [tokens, batch, heads, 1, width].
  static Tensor by_tokens(const Inputs& inputs, Input input, std::string_view name,
                          std::int64_t heads) {
    const Tensor& x = inputs[input];
    operators::expect_type(name, x.type(), kHalfFloats | TypeSet{DataType::Float});
    if (x.rank() != 3 || shape_of(x).slice(0, 2) != shape_of(inputs[kQuery]).slice(0, 2))
      reject("{} has shape {}; it must have rank 3, and query's batch and length", name, x.shape());
    return unsqueeze(transpose(by_heads(widened(x), heads, name), {2, 0, 1, 3}), {3});
  }

  Rule rule_;
  std::int64_t query_heads_;
  std::int64_t heads_;
  float scale_;
};

template <auto Part>
Decomposition define_linear_attention(AttributeReader& node) {
  return std::bind_front(Part, LinearAttention(node));
}

// Written as exporters write it, so that a session finds the attention where the subgraphs allow.
Tensor for_each_query_head(const Tensor& x, Extent heads, std::string_view name) {
  const Shape shape = shape_of(x);
  if (shape.size() != 4 || shape[1] == 0 || heads % shape[1] != 0)
    reject("{} has shape {}; it must have rank 4, and heads that divide {}", name, shape, heads);
  if (shape[1] == heads) return x;
  return reshape(
      expand(unsqueeze(x, {2}), {shape[0], shape[1], heads / shape[1], shape[2], shape[3]}),
      {shape[0], heads, shape[2], shape[3]});
}

Decomposition define_flex_scores(AttributeReader& node) {
  node.ignore("score_mod");
  node.ignore("prob_mod");
  const std::optional<std::int64_t> precision = node.integer("softmax_precision");
  const DataType type = precision ? data_type_from(*precision) : DataType::Undefined;
  return one_output([=, scale = node.real("scale")](const Inputs& inputs) {
    const Shape shape = shape_of(inputs[0]);
    if (shape.size() != 4) reject("Q has shape {}; it must have rank 4", shape);
    const Tensor keys = for_each_query_head(widened(inputs[1]), shape[1], "K");
    const Tensor scores = matmul(widened(inputs[0]), transpose(keys, {0, 1, 3, 2})) *
                          (scale ? *scale : 1 / std::sqrt(static_cast<double>(shape[3].pinned())));
    return precision ? as_type(scores, type) : scores;
  });
}

Tensor weighted_values(AttributeReader& /*node*/, const Inputs& inputs) {
  if (inputs[0].rank() != 4)
    reject("its subgraph gives shape {}; it must keep the shape", inputs[0].shape());
  const Tensor weights = widened(inputs[0]);
  const Tensor values =
      for_each_query_head(as_type(inputs[1], weights.type()), shape_of(weights)[1], "V");
  return as_type(matmul(weights, values), inputs[1].type());
}

}  // namespace

const Definition& linear_attention_step() {
  static const Definition definition{
      "step", 0, {}, define_linear_attention<&LinearAttention::step>};
  return definition;
}

const Definition& linear_attention_results() {
  static const Definition definition{
      "results", 0, {}, define_linear_attention<&LinearAttention::finish>};
  return definition;
}

const Definition& flex_attention_result() {
  static const Definition definition = definition_by<weighted_values>("result");
  return definition;
}

Definitions linear_attention_operators() {
  return {{"LinearAttention", 27, {3, 6}, define_linear_attention<&LinearAttention::start>}};
}

Definitions preview_operators() { return {{"FlexAttention", 1, {3, 3}, define_flex_scores}}; }

}  // namespace tercet::composites
