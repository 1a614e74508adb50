#include "scheduler/passes/magnitudes.hpp"

#include <algorithm>

#include "scheduler/compiling/host_values.hpp"
#include "scheduler/direct.hpp"

namespace tercet {
namespace {

using enum Magnitude;

constexpr float kLargestOrdinary = 256;  // Its square is the first that float16 cannot hold.
constexpr float kLeastUsefulFloat16 = 0x1p-10F;  // Leaves only four octaves of normal numbers.

Magnitude of_constant(const Tensor& values, const BackendPtr& cpu) {
  const auto extreme = [&](ReduceOp op) {
    const Tensor result = execute(Reduce{op}, {&values, 1}, {}, cpu);
    return *reinterpret_cast<const float*>(Internal::state(result).buffer->host_data());
  };
  if (values.size() == 0) return Ordinary;
  const float largest = std::max(extreme(ReduceOp::Max), -extreme(ReduceOp::Min));
  if (largest > 0 && largest < kLeastUsefulFloat16) return Tiny;
  return largest <= kLargestOrdinary ? Ordinary : Large;
}

class Estimator {
 public:
  Estimator(const Program& program, const NarrowingRules& rules, const BackendPtr& cpu)
      : program_(program), rules_(rules), cpu_(cpu), dependences_(dependences_in(program)) {}

  std::vector<Magnitude> estimate() && {
    for (int value = 0; value < std::ssize(program_.values); ++value) known_.push_back(of(value));
    return std::move(known_);
  }

 private:
  Magnitude of(int value) {
    if (program_.values[value].info.type != DataType::Float) return Ordinary;
    if (is_constant(value)) return in_example(value);
    const Operation* call = program_.writer_of(value);
    if (call == nullptr) return is_precomputed(value) ? in_example(value) : Ordinary;
    if (rules_.wide_nodes.contains(call->node)) return Large;
    const Magnitude estimate =
        std::visit([&](const auto& op) { return of(op, call->operands); }, call->op());
    // Other requests have other extents, so the example can only count against narrowing.
    return estimate == Ordinary && is_precomputed(value) ? in_example(value) : estimate;
  }

  bool is_constant(int value) const { return dependences_[value] == Dependence::Nothing; }
  bool is_precomputed(int value) const { return dependences_[value] != Dependence::Data; }
  Magnitude in_example(int value) {
    return of_constant(constants_.value_of(program_, value), cpu_);
  }

  // Their results are taken to be of the size of their operands.
  template <class Op>
  requires MovesElements<Op> || GivesIntegers<Op> ||
      OneOf<Op, MatMul, BlockedConvolution, SegmentMatMul, Recurrence, Pool, Resize, Dequantize,
            ScatterElements, ScatterNd>
          Magnitude of(const Op& /*op*/, std::span<const int> operands)
  const { return widest(operands); }

  // It gives a mean of its values.
  Magnitude of(const Attention& /*op*/, std::span<const int> operands) const {
    return widest(operands.subspan(2, 1));
  }

  Magnitude of(const BlockQuantizedMatMul& /*op*/, std::span<const int> operands) const {
    return widest(operands.first(1));
  }

  // A folded batch norm makes some weights large, but not the layer's results.
  Magnitude of(const Convolution& /*op*/, std::span<const int> operands) const {
    return widest(is_precomputed(operands[1]) ? operands.first(1) : operands);
  }

  Magnitude of(const Unary& op, std::span<const int> operands) const {
    switch (op.op) {
      using enum UnaryOp;
      case Recip: return known_[operands[0]] == Large ? Inverse : Large;
      case Sqrt:
      case Abs:
      case Neg:
      case Ceil:
      case Floor:
      case Round: return widest(operands);
      case Log:
      case Sin:
      case Cos:
      case Asin:
      case Acos:
      case Atan:
      case Asinh:
      case Acosh:
      case Atanh:
      case Erf:
      case Sign: return Ordinary;
      default: return Large;  // The exponentials, and whatever is not known to be safe.
    }
  }

  Magnitude of(const Activation& op, std::span<const int> operands) const {
    return is_bounded(op.op) ? Ordinary : widest(operands);
  }

  Magnitude of(const Binary& op, std::span<const int> operands) const {
    const int a = operands[0];
    const int b = operands[1];
    if (op.op == BinaryOp::Power || (op.op == BinaryOp::Multiply && a == b)) return Large;
    if (op.op == BinaryOp::Multiply && (known_[a] == Tiny || known_[b] == Tiny)) return Large;
    if (op.op == BinaryOp::Multiply && known_[a] == Inverse) return times_inverse(b, a);
    if (op.op == BinaryOp::Multiply && known_[b] == Inverse) return times_inverse(a, b);
    if (op.op != BinaryOp::Divide) return widest(operands);
    if (is_constant(b)) return known_[b] == Tiny ? Large : widest(operands);
    return known_[b] == Large ? times_inverse(a, b) : Large;
  }

  Magnitude of(const Cast& /*op*/, std::span<const int> operands) const {
    const DataType from = program_.values[operands[0]].info.type;
    return size_of(from) == 1 && from != DataType::Float8E8M0 ? Ordinary : Large;
  }

  Magnitude of(const Reduce& op, std::span<const int> operands) const {
    return op.op == ReduceOp::Sum || op.op == ReduceOp::Product ? Large : widest(operands);
  }

  Magnitude of(const OneOf<CumulativeSum, CastBits> auto& /*op*/,
               std::span<const int> /*operands*/) const {
    return Large;
  }

  Magnitude of(const SegmentReduce& op, std::span<const int> operands) const {
    return op.op == SegmentOp::Sum ? Large : widest(operands);
  }

  Magnitude of(const Normalize& op, std::span<const int> operands) const {
    return widest(operands.subspan(op.op == NormalizeOp::LogSoftmax ? 0 : 1));
  }

  Magnitude widest(std::span<const int> operands) const {
    Magnitude result = Ordinary;
    for (const int operand : operands) {
      if (known_[operand] == Large) return Large;
      if (known_[operand] == Inverse) result = Inverse;
    }
    return result;
  }

  // A measure of the data normalises the factor. A length need not.
  Magnitude times_inverse(int factor, int measure) const {
    if (is_precomputed(measure)) return Large;
    return is_precomputed(factor) || known_[factor] == Inverse ? Inverse : Ordinary;
  }

  const Program& program_;
  const NarrowingRules& rules_;
  const BackendPtr& cpu_;
  std::vector<Dependence> dependences_;
  HostValues constants_{{}, cpu_};
  std::vector<Magnitude> known_;
};

}  // namespace

bool is_bounded(ActivationOp op) {
  return op == ActivationOp::Sigmoid || op == ActivationOp::Tanh ||
         op == ActivationOp::HardSigmoid || op == ActivationOp::Softsign;
}

std::vector<Magnitude> estimate_magnitudes(const Program& program, const NarrowingRules& rules,
                                           const BackendPtr& cpu) {
  return Estimator(program, rules, cpu).estimate();
}

}  // namespace tercet
