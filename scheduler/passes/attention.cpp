// Exporters write attention as a product, some scales and masks, a softmax and another product,
// often on keys and values whose heads they have repeated. Attention reads those where they lie.
#include <algorithm>
#include <cmath>

#include "core/kernels/attention_shape.hpp"
#include "scheduler/passes/passes.hpp"
#include "scheduler/passes/patterns.hpp"
#include "scheduler/passes/rewriter.hpp"

namespace tercet {
namespace {

struct WrittenAttention {
  /// Is added to the scores, or else with `fill` takes the place of some.
  struct Mask {
    int value;
    std::optional<int> fill{};
    bool hides_where_true = false;
  };

  Attention op{1, 0, UndefinedRows::Nan};
  int queries = kNoValue;
  int key_columns = kNoValue;
  int values = kNoValue;
  std::vector<Mask> masks{};  ///< The outermost first.
};

class AttentionFinder : Patterns {
 public:
  AttentionFinder(const Program& program, const BackendPtr& cpu)
      : Patterns(program), cpu_(cpu), rewriter_(program), readers_(program.values.size()) {
    for (const int output : program.outputs) ++readers_[output];
    for (std::size_t value = readers_.size(); value-- > 0;) {
      const Operation* call = program.writer_of(value);
      if (call == nullptr || readers_[value] == 0) continue;
      for (const int operand : call->operands) ++readers_[operand];
    }
  }

  Program apply() {
    return rewriter_.apply([this](int value, const Operation& /*call*/) {
      const std::optional<WrittenAttention> found = attention_at(value);
      return found && suits_kernels(*found, value) ? record(*found) : Tensor();
    });
  }

 private:
  std::optional<WrittenAttention> attention_at(int value) const {
    const std::span<const int> factors = operands_of(value, MatMul{});
    if (factors.empty() || type_at(value) != DataType::Float || readers_[factors[0]] != 1)
      return std::nullopt;
    WrittenAttention found{.values = factors[1]};
    int weights = factors[0];
    if (const auto parts = operands_of(weights, Where{}); !parts.empty()) {
      const std::span<const int> tested = operands_of(parts[0], Unary{UnaryOp::IsNaN});
      weights = parts[2];
      if (tested.empty() || tested[0] != weights || number_at(parts[1], weights) != 0.0F ||
          readers_[weights] != 2 || readers_[parts[0]] != 1)
        return std::nullopt;
      found.op.undefined_rows = UndefinedRows::Zero;
    }
    const auto* softmax = writer_as<Normalize>(weights);
    if (softmax == nullptr || softmax->op != NormalizeOp::Softmax ||
        (softmax->axes != Dims{-1} && softmax->axes != Dims{rank_at(weights) - 1}))
      return std::nullopt;
    return with_masked_scores(operand_of(weights), found);
  }

  std::optional<WrittenAttention> with_masked_scores(int scores,
                                                     const WrittenAttention& found) const {
    constexpr std::size_t kMostMasks = 3;
    if (readers_[scores] != 1 || found.masks.size() > kMostMasks) return std::nullopt;
    const std::span<const int> terms = operands_of(scores, Binary{BinaryOp::Add});
    const std::span<const int> choices = operands_of(scores, Where{});
    if (terms.empty() && choices.empty()) return with_capped_scores(scores, found);
    for (const int side : {0, 1}) {
      const int inner = terms.empty() ? choices[1 + side] : terms[side];
      if (!is_same(shape_at(inner), shape_at(scores))) continue;
      WrittenAttention masked = found;
      if (terms.empty()) {
        if (!(number_at(choices[2 - side], inner).value_or(0) < kSwallowingBias)) continue;
        masked.masks.push_back({choices[0], choices[2 - side], side == 1});
      } else {
        masked.masks.push_back({terms[1 - side]});
      }
      if (auto whole = with_masked_scores(inner, masked)) return whole;
    }
    return std::nullopt;
  }

  std::optional<WrittenAttention> with_capped_scores(int scores, WrittenAttention found) const {
    double scale = 1;
    scores = unscaled(scores, scale);
    if (const auto capped = operands_of(scores, Activation{ActivationOp::Tanh});
        !capped.empty() && readers_[scores] == 1 && scale > 0) {
      found.op.softcap = static_cast<float>(scale);
      if (readers_[capped[0]] != 1) return std::nullopt;
      scores = unscaled(capped[0], scale);
    }
    const std::span<const int> factors = operands_of(scores, MatMul{});
    if (factors.empty() || readers_[scores] != 1) return std::nullopt;
    found.queries = unscaled(factors[0], scale);
    found.key_columns = unscaled(factors[1], scale);
    found.op.scale = static_cast<float>(scale);
    return std::isnormal(found.op.scale) && std::isfinite(found.op.softcap) ? std::optional(found)
                                                                            : std::nullopt;
  }

  // The value before it was multiplied or divided by numbers, which `scale` takes in.
  int unscaled(int value, double& scale) const {
    while (readers_[value] == 1) {
      const std::span<const int> quotient = operands_of(value, Binary{BinaryOp::Divide});
      const std::span<const int> parts =
          quotient.empty() ? operands_of(value, Binary{BinaryOp::Multiply}) : quotient;
      if (parts.empty()) break;
      const int side = quotient.empty() && number_at(parts[0], parts[1]) ? 1 : 0;
      const std::optional<float> number = number_at(parts[1 - side], parts[side]);
      if (!number) break;
      scale = quotient.empty() ? scale * *number : scale / *number;
      value = parts[side];
    }
    return value;
  }

  // A product packs a constant factor once, and keeps wide heads in the cache better.
  bool suits_kernels(const WrittenAttention& found, int result) const {
    constexpr std::int64_t kWidestHead = 256;
    const int rank = rank_at(result);
    const std::array operands{found.queries, found.key_columns, found.values};
    const auto is_unfit = [&](int value) {
      return rank_at(value) != rank || rewriter_.is_precomputed(value) ||
             shape_at(value).product() == 0;
    };
    if (rank < 3 || rank > 4 || std::ranges::any_of(operands, is_unfit)) return false;
    const Shape& queries = shape_at(found.queries);
    const Shape batch = shape_at(found.values).slice(0, rank - 2);
    const auto is_narrow = [&](Extent size) {
      return size.simplified().is_fixed() && size <= kWidestHead;
    };
    return is_narrow(queries.back()) && is_narrow(shape_at(found.values).back()) &&
           shape_at(found.key_columns).slice(0, rank - 2) == batch && batch[0] == queries[0] &&
           (rank == 3 || batch[1] == queries[1] || batch[1] == 1);
  }

  // If the value is [B, G, L, D] with each head repeated: that, and otherwise kNoValue.
  int before_repeating(int value) const {
    if (writer_as<Reshape>(value) == nullptr || rank_at(value) != 4) return kNoValue;
    const int expanded = operand_of(value);
    if (writer_as<Expand>(expanded) == nullptr || rank_at(expanded) != 5) return kNoValue;
    const int spaced = operand_of(expanded);
    if (writer_as<Unsqueeze>(spaced) == nullptr && writer_as<Reshape>(spaced) == nullptr)
      return kNoValue;
    const Shape& all = shape_at(expanded);
    const int heads = operand_of(spaced);
    const bool fits = is_same(shape_at(spaced), Shape{all[0], all[1], 1, all[3], all[4]}) &&
                      is_same(shape_at(heads), Shape{all[0], all[1], all[3], all[4]}) &&
                      shape_at(value) == Shape{all[0], all[1] * all[2], all[3], all[4]};
    return fits ? heads : kNoValue;
  }

  // From the innermost outwards, since a fill also takes the place of the masks within it.
  Tensor joined(std::vector<WrittenAttention::Mask> masks) {
    if (masks.size() == 1 && !masks[0].fill) {
      const std::span<const int> parts = operands_of(masks[0].value, Where{});
      if (!parts.empty() && number_at(parts[1], parts[0]) == 0.0F &&
          number_at(parts[2], parts[0]) == -INFINITY)
        return rewriter_[parts[0]];
    }
    Tensor bias;
    std::ranges::reverse(masks);
    for (const WrittenAttention::Mask& mask : masks) {
      const Tensor& own = rewriter_[mask.value];
      if (!mask.fill) {
        bias = bias.defined() ? rewriter_.record(Binary{BinaryOp::Add}, {bias, own}) : own;
        continue;
      }
      if (!bias.defined()) bias = small_constant({0.0F}, {}, cpu_);
      const Tensor& fill = rewriter_[*mask.fill];
      bias = rewriter_.record(
          Where{}, {own, mask.hides_where_true ? fill : bias, mask.hides_where_true ? bias : fill});
    }
    return bias;
  }

  Tensor record(const WrittenAttention& found) {
    const bool has_heads = rank_at(found.queries) == 4;
    const auto with_heads = [&](const Tensor& x) {
      return !has_heads && x.rank() == 3 ? rewriter_.record(Unsqueeze{{1}}, {x}) : x;
    };
    const Transpose last_two{{0, 1, 3, 2}};
    const std::span<const int> key_rows = operands_of(found.key_columns, last_two);
    const int keys = key_rows.empty() ? kNoValue : before_repeating(key_rows[0]);
    const int values = before_repeating(found.values);
    std::vector<Tensor> operands{with_heads(rewriter_[found.queries])};
    if (keys != kNoValue && values != kNoValue && shape_at(keys)[1] == shape_at(values)[1]) {
      operands.insert(operands.end(), {rewriter_[keys], rewriter_[values]});
    } else {
      operands.insert(operands.end(),
                      {rewriter_.record(last_two, {with_heads(rewriter_[found.key_columns])}),
                       with_heads(rewriter_[found.values])});
    }
    if (!found.masks.empty()) operands.push_back(with_heads(joined(found.masks)));
    const Tensor result = rewriter_.record(found.op, operands);
    return has_heads ? rewriter_.record(Transpose{{0, 2, 1, 3}}, {result})
                     : rewriter_.record(Squeeze{{2}}, {result});
  }

  const BackendPtr& cpu_;
  Rewriter rewriter_;
  std::vector<int> readers_;  // That are needed.
};

}  // namespace

void find_attention(Program& program, const BackendPtr& cpu) {
  if (has_operation_of<Normalize>(program,
                                  [](const Operation& call) {
                                    return std::get<Normalize>(call.op()).op ==
                                           NormalizeOp::Softmax;
                                  }) &&
      has_operation_of<MatMul>(program))
    program = AttentionFinder(program, cpu).apply();
}

}  // namespace tercet
