// Exporters write a norm, a softmax or a cosine as separate nodes, whose middle values are far
// larger than their first and last. To find where such a formula ends, each value has a degree: the
// power of the data's scale that it grows with. x has 1, mean(x * x) has 2 and its root 1 again, so
// x / sqrt(mean(x * x)) has 0. It is normalised, and returns to float16.
#include <algorithm>

#include "core/operators/definition.hpp"
#include "scheduler/planning/grouping.hpp"
#include "scheduler/rewriting/magnitudes.hpp"
#include "scheduler/rewriting/passes.hpp"
#include "scheduler/rewriting/rewriter.hpp"

namespace tercet {
namespace {

using Call = TapeEntry::Call;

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

bool adds_up(const Operator& op) {
  const auto* reduce = std::get_if<Reduce>(&op);
  return reduce != nullptr && (reduce->op == ReduceOp::Sum || reduce->op == ReduceOp::Mean);
}

class GrowthTracker {
 public:
  explicit GrowthTracker(const Program& program)
      : program_(program), is_constant_(constant_entries(program)), is_term_(is_constant_.size()) {
    for (std::size_t entry = is_term_.size(); entry-- > 0;) {
      const Call* call = program.call_at(entry);
      if (call != nullptr && (adds_up(call->op) || (is_term_[entry] && is_view_operator(call->op))))
        is_term_[call->operands[0]] = true;
    }
  }

  std::vector<Growth> track() && {
    for (int entry = 0; entry < std::ssize(is_term_); ++entry) known_.push_back(of(entry));
    return std::move(known_);
  }

 private:
  Growth of(int entry) const {
    if (is_constant_[entry] || !kFloats.contains(program_.entries[entry].info.type))
      return {Need::Nothing, 0};
    const Call* call = program_.call_at(entry);
    if (call == nullptr) return {};
    const Growth growth =
        std::visit([&](const auto& op) { return of(op, *call, entry); }, call->op);
    if (growth.need == Need::Nothing || growth.degree == 0) return {};
    return {growth.need, std::clamp(growth.degree, -kSteepDegree, kSteepDegree)};
  }

  template <class Op>
  Growth of(const Op& op, const Call& call, int /*entry*/) const {
    const Growth growth = greatest(call);
    return growth.need == Need::Range || is_view_operator(op) || is_elementwise(op) ? growth
                                                                                    : Growth();
  }

  Growth of(const Unary& op, const Call& call, int /*entry*/) const {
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

  Growth of(const Activation& op, const Call& call, int /*entry*/) const {
    return is_bounded(op.op) ? Growth() : known_[call.operands[0]];
  }

  Growth of(const Binary& op, const Call& call, int entry) const {
    const Growth a = known_[call.operands[0]];
    const Growth b = known_[call.operands[1]];
    const Need need = std::max(a.need, b.need);
    switch (op.op) {
      case BinaryOp::Multiply: {
        // The terms of a dot product grow as squares do.
        const bool is_square = call.operands[0] == call.operands[1] ||
                               (is_term_[entry] && a.degree > 0 && b.degree > 0);
        return {is_square ? Need::Range : need, a.degree + b.degree};
      }
      case BinaryOp::Divide: return {need, a.degree - b.degree};
      case BinaryOp::Power: return {Need::Range, kSteepDegree};
      default: return greatest(call);
    }
  }

  Growth of(const Reduce& op, const Call& call, int /*entry*/) const {
    const Growth x = known_[call.operands[0]];
    if (op.op == ReduceOp::Product) return {Need::Range, kSteepDegree};
    if (op.op == ReduceOp::Sum) return {Need::Range, x.degree};
    return {op.op == ReduceOp::Mean ? std::max(x.need, Need::Digits) : x.need, x.degree};
  }

  Growth of(const CumulativeSum& /*op*/, const Call& call, int /*entry*/) const {
    return {Need::Range, known_[call.operands[0]].degree};
  }

  Growth of(const Normalize& /*op*/, const Call& /*call*/, int /*entry*/) const { return {}; }

  // A node such as ReduceSumSquare works in float32, and ends by narrowing its own result. A Cast
  // node is the model's choice, and rounds.
  Growth of(const Cast& op, const Call& call, int /*entry*/) const {
    const Call* source = program_.call_at(call.operands[0]);
    const bool rounds =
        op.to == DataType::Float16 && (source == nullptr || source->node != call.node);
    return rounds ? Growth() : known_[call.operands[0]];
  }

  // Over the operands that are data.
  Growth greatest(const Call& call) const {
    Growth result{Need::Nothing, -kSteepDegree};
    for (const int operand : call.operands) {
      if (known_[operand].degree == 0) continue;
      result = {std::max(result.need, known_[operand].need),
                std::max(result.degree, known_[operand].degree)};
    }
    return result;
  }

  const Program& program_;
  std::vector<bool> is_constant_;
  std::vector<bool> is_term_;  // Of a sum or a mean.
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
    return rewriter_.apply([&](int entry, const Call& call) {
      const bool stays_wide = is_half(entry) && growths_[entry].need != Need::Nothing;
      if (!stays_wide && !reads_wide(entry, call)) return Tensor();
      Tensor result = rewriter_.record(
          stays_wide && std::holds_alternative<Cast>(call.op) ? Cast{DataType::Float} : call.op,
          widened_operands(call));
      if (stays_wide) wide_[entry] = result;
      const DataType type = program_.entries[entry].info.type;
      return result.type() == type ? result : rewriter_.record(Cast{type}, {result});
    });
  }

 private:
  bool is_half(int entry) const { return program_.entries[entry].info.type == DataType::Float16; }

  // A layer that reads a mean, as after a global pool, keeps its float16 weights.
  bool reads_wide(int entry, const Call& call) const {
    if (program_.entries[entry].info.type == DataType::String) return false;
    const Need least =
        is_elementwise(call.op) || is_reduction(call.op) ? Need::Digits : Need::Range;
    return std::ranges::any_of(call.operands, [&](int operand) {
      return wide_[operand].defined() && growths_[operand].need >= least;
    });
  }

  std::vector<Tensor> widened_operands(const Call& call) {
    std::vector<Tensor> operands = rewriter_.operands_of(call);
    for (std::size_t i = 0; i < operands.size(); ++i) {
      const int entry = call.operands[i];
      if (!is_half(entry)) continue;
      operands[i] = wide_[entry].defined() ? wide_[entry]
                                           : rewriter_.record(Cast{DataType::Float}, {operands[i]});
    }
    return operands;
  }

  const Program& program_;
  Rewriter rewriter_;
  std::vector<Growth> growths_;
  std::vector<Tensor> wide_;  // For the float16 entries that are kept as float32.
};

}  // namespace

void widen_float16_totals(Program& program) {
  const bool has_halves = std::ranges::any_of(
      program.entries, [](const TapeEntry& entry) { return entry.info.type == DataType::Float16; });
  if (has_halves) program = Widening(program).apply();
}

}  // namespace tercet
