// Exporters write a norm, a softmax or a cosine as separate nodes, whose middle values are far
// larger than their first and last. To find where such a formula ends, each value has a degree: the
// power of the data's scale that it grows with. x has 1, mean(x * x) has 2 and its root 1 again, so
// x / sqrt(mean(x * x)) has 0. It is normalised, and returns to float16.
#include <algorithm>

#include "core/operators/definition.hpp"
#include "scheduler/fusion/grouping.hpp"
#include "scheduler/passes/magnitudes.hpp"
#include "scheduler/passes/passes.hpp"
#include "scheduler/passes/rewriter.hpp"

namespace tercet {
namespace {

// Of an exponential, or an unknown power. Only another of its kind cancels it.
constexpr double kSteepDegree = 64;

struct Growth {
  enum class Need : std::uint8_t {
    Nothing,
    Digits,  ///< A mean: it fits float16, but subtracting it would show the rounding.
    Range,
  };

  Need need = Need::Nothing;
  double degree = 1;
};

using Need = Growth::Need;

template <class Op, class... Kinds>
bool is_one_of(const Operator& op, Kinds... kinds) {
  const auto* known = std::get_if<Op>(&op);
  return known != nullptr && ((known->op == kinds) || ...);
}

bool multiplies_matrices(const Operator& op) {
  return std::holds_alternative<MatMul>(op) || std::holds_alternative<Convolution>(op);
}

// What becomes of a value before it meets a matmul or a convolution.
struct Use {
  bool is_measured = false;  ///< It is summed or normalised, or is in a ratio.
  bool is_in_ratio = false;  ///< At its own scale, it is under a root or in a quotient of data.
};

std::vector<Use> uses_in(const Program& program, const std::vector<bool>& is_precomputed) {
  std::vector<Use> uses(is_precomputed.size());
  for (std::size_t value = uses.size(); value-- > 0;) {
    const Operation* call = program.writer_of(value);
    if (call == nullptr || multiplies_matrices(call->op())) continue;
    const Operator& op = call->op();
    const bool ends_with_data = !call->operands.empty() && !is_precomputed[call->operands.back()];
    const bool changes_scale = is_one_of<Unary>(op, UnaryOp::Exp) ||
                               is_one_of<Binary>(op, BinaryOp::Power) ||
                               std::holds_alternative<Normalize>(op) ||
                               (is_one_of<Binary>(op, BinaryOp::Multiply) && ends_with_data &&
                                !is_precomputed[call->operands[0]]);
    const bool is_in_ratio = is_one_of<Unary>(op, UnaryOp::Sqrt, UnaryOp::Recip, UnaryOp::Log) ||
                             (is_one_of<Binary>(op, BinaryOp::Divide) && ends_with_data) ||
                             (uses[value].is_in_ratio && !changes_scale);
    const bool is_measured = is_in_ratio || uses[value].is_measured ||
                             is_one_of<Reduce>(op, ReduceOp::Sum, ReduceOp::Mean) ||
                             std::holds_alternative<Normalize>(op);
    for (const int operand : call->operands) {
      uses[operand].is_in_ratio |= is_in_ratio;
      uses[operand].is_measured |= is_measured;
    }
  }
  return uses;
}

class GrowthTracker {
 public:
  explicit GrowthTracker(const Program& program)
      : program_(program),
        is_precomputed_(precomputed_values(program)),
        uses_(uses_in(program, is_precomputed_)) {}

  std::vector<Growth> track() && {
    for (int value = 0; value < std::ssize(uses_); ++value) known_.push_back(of(value));
    return std::move(known_);
  }

 private:
  Growth of(int value) const {
    if (is_precomputed_[value] || !kFloats.contains(program_.values[value].info.type))
      return {Need::Nothing, 0};
    const Operation* call = program_.writer_of(value);
    if (call == nullptr) return {};
    const Growth growth =
        multiplies_matrices(call->op())
            ? of_product(*call, value)
            : std::visit([&](const auto& op) { return of(op, *call, value); }, call->op());
    if (growth.need == Need::Nothing || growth.degree == 0) return {};
    return {growth.need, std::clamp(growth.degree, -kSteepDegree, kSteepDegree)};
  }

  // A product of data in a ratio is a dot product, as in a length or a cosine. Any other is a
  // layer, after which a network returns to float16 unless a norm follows.
  Growth of_product(const Operation& call, int value) const {
    const double a = known_[call.operands[0]].degree;
    const double b = known_[call.operands[1]].degree;
    if (a > 0 && b > 0 && uses_[value].is_in_ratio) return {Need::Range, a + b};
    const Growth growth = greatest(call);
    return growth.need == Need::Range && uses_[value].is_measured ? growth : Growth();
  }

  template <class Op>
  Growth of(const Op& op, const Operation& call, int /*value*/) const {
    const Growth growth = greatest(call);
    return growth.need == Need::Range || is_view_operator(op) || is_elementwise(op) ? growth
                                                                                    : Growth();
  }

  Growth of(const Unary& op, const Operation& call, int /*value*/) const {
    const Growth x = known_[call.operands[0]];
    switch (op.op) {
      using enum UnaryOp;
      case Exp:
      case Sinh:
      case Cosh: return {Need::Range, kSteepDegree};
      case Sqrt: return {x.need, x.degree / 2};
      case Recip: return {x.need, -x.degree};
      case Abs:
      case Neg:
      case Ceil:
      case Floor:
      case Round: return x;
      default: return {};
    }
  }

  Growth of(const Activation& op, const Operation& call, int /*value*/) const {
    return is_bounded(op.op) ? Growth() : known_[call.operands[0]];
  }

  Growth of(const Binary& op, const Operation& call, int value) const {
    const Growth a = known_[call.operands[0]];
    const Growth b = known_[call.operands[1]];
    const Need need = std::max(a.need, b.need);
    switch (op.op) {
      case BinaryOp::Multiply: {
        // The terms of a dot product grow as squares do.
        const bool is_square = call.operands[0] == call.operands[1] ||
                               (uses_[value].is_measured && a.degree > 0 && b.degree > 0);
        return {is_square ? Need::Range : need, a.degree + b.degree};
      }
      case BinaryOp::Divide: return {need, a.degree - b.degree};
      case BinaryOp::Power: return {Need::Range, kSteepDegree};
      default: return greatest(call);
    }
  }

  Growth of(const Reduce& op, const Operation& call, int /*value*/) const {
    const Growth x = known_[call.operands[0]];
    if (op.op == ReduceOp::Product) return {Need::Range, kSteepDegree};
    if (op.op == ReduceOp::Sum) return {Need::Range, x.degree};
    return {op.op == ReduceOp::Mean ? std::max(x.need, Need::Digits) : x.need, x.degree};
  }

  Growth of(const CumulativeSum& /*op*/, const Operation& call, int /*value*/) const {
    return {Need::Range, known_[call.operands[0]].degree};
  }

  Growth of(const OneOf<Normalize, CastBits> auto& /*op*/, const Operation& /*call*/,
            int /*value*/) const {
    return {};
  }

  // A node such as ReduceSumSquare works in float32, and ends by narrowing its own result. A Cast
  // node is the model's choice, and rounds.
  Growth of(const Cast& op, const Operation& call, int /*value*/) const {
    const Operation* source = program_.writer_of(call.operands[0]);
    const bool rounds =
        op.to == DataType::Float16 && (source == nullptr || source->node != call.node);
    return rounds ? Growth() : known_[call.operands[0]];
  }

  // Over the operands that are data.
  Growth greatest(const Operation& call) const {
    Growth result{Need::Nothing, -kSteepDegree};
    for (const int operand : call.operands) {
      if (known_[operand].degree == 0) continue;
      result = {std::max(result.need, known_[operand].need),
                std::max(result.degree, known_[operand].degree)};
    }
    return result;
  }

  const Program& program_;
  std::vector<bool> is_precomputed_;
  std::vector<Use> uses_;
  std::vector<Growth> known_;
};

class Widening {
 public:
  explicit Widening(const Program& program)
      : program_(program),
        rewriter_(program),
        growths_(GrowthTracker(program).track()),
        wide_(growths_.size()) {}

  Program apply() {
    return rewriter_.apply([&](int value, const Operation& call) {
      const bool stays_wide = is_half(value) && growths_[value].need != Need::Nothing;
      if (!stays_wide && !reads_wide(value, call)) return Tensor();
      Tensor result = rewriter_.record(stays_wide && std::holds_alternative<Cast>(call.op())
                                           ? Cast{DataType::Float}
                                           : call.symbolic_op(),
                                       widened_operands(call));
      if (stays_wide) wide_[value] = result;
      const DataType type = program_.values[value].info.type;
      return result.type() == type ? result : rewriter_.record(Cast{type}, {result});
    });
  }

 private:
  bool is_half(int value) const { return program_.values[value].info.type == DataType::Float16; }

  // A layer that reads a mean, as after a global pool, keeps its float16 weights.
  bool reads_wide(int value, const Operation& call) const {
    if (program_.values[value].info.type == DataType::String ||
        std::holds_alternative<CastBits>(call.op()))
      return false;
    const Need least =
        is_elementwise(call.op()) || is_reduction(call.op()) ? Need::Digits : Need::Range;
    return std::ranges::any_of(call.operands, [&](int operand) {
      return wide_[operand].defined() && growths_[operand].need >= least;
    });
  }

  std::vector<Tensor> widened_operands(const Operation& call) {
    std::vector<Tensor> operands = rewriter_.operands_of(call);
    for (std::size_t i = 0; i < operands.size(); ++i) {
      const int value = call.operands[i];
      if (!is_half(value)) continue;
      operands[i] = wide_[value].defined() ? wide_[value]
                                           : rewriter_.record(Cast{DataType::Float}, {operands[i]});
    }
    return operands;
  }

  const Program& program_;
  Rewriter rewriter_;
  std::vector<Growth> growths_;
  std::vector<Tensor> wide_;  // For the float16 values that are kept as float32.
};

}  // namespace

void widen_float16_totals(Program& program) {
  const bool has_halves = std::ranges::any_of(
      program.values, [](const Value& value) { return value.info.type == DataType::Float16; });
  if (has_halves) program = Widening(program).apply();
}

}  // namespace tercet
