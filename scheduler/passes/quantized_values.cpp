// In a QDQ model every value is quantised and dequantised again. These rules move each Quantize up
// to where its operand comes from, so that what lies between stays in 8 bits.
#include <algorithm>
#include <bit>
#include <optional>

#include "core/operators/definition.hpp"
#include "scheduler/fusion/grouping.hpp"
#include "scheduler/fusion/schedule.hpp"
#include "scheduler/passes/passes.hpp"
#include "scheduler/passes/rewriter.hpp"

namespace tercet {
namespace {

// Bounds the search behind each Quantize, so that the pass takes linear time.
constexpr int kMostSteps = 64;

// The operands of Quantize and Dequantize.
enum QuantizationOperand : std::uint8_t { kData, kStep, kOrigin };

// Whether each result is one of its operands' elements, chosen in a way that a positive scale
// keeps.
bool only_picks(const Operator& op) {
  if (const auto* pool = std::get_if<Pool>(&op)) return pool->op == PoolOp::Max;
  if (const auto* resize = std::get_if<Resize>(&op)) {
    return resize->interpolation == Interpolation::Nearest &&
           resize->coordinates != ResizeCoordinates::CropAndResize;
  }
  return is_view_operator(op) || std::holds_alternative<Concat>(op);
}

// Whether scaling all its operands by a positive number scales its result.
bool is_homogeneous(const Operator& op) {
  const auto* binary = std::get_if<Binary>(&op);
  if (binary == nullptr) return op == Operator(Activation{ActivationOp::Relu});
  return binary->op == BinaryOp::Add || binary->op == BinaryOp::Minimum ||
         binary->op == BinaryOp::Maximum;
}

class QuantizeMover {
 public:
  explicit QuantizeMover(const Program& program)
      : program_(program), rewriter_(program), readers_(program.values.size()) {
    const std::vector<Materialization> materializations = decide_materialization(program);
    for (const int output : program.outputs) ++readers_[output];
    for (std::size_t value = 0; value < materializations.size(); ++value) {
      const Operation* call = program.writer_of(value);
      if (call == nullptr || materializations[value] == Materialization::Dead) continue;
      for (const int operand : call->operands) ++readers_[operand];
    }
  }

  Program apply() {
    return rewriter_.apply([this](int value, const Operation& call) {
      if (!std::holds_alternative<Quantize>(call.op()) || !is_plain(call, value)) return Tensor();
      int steps_left = kMostSteps;
      if (is_picked_from_bytes(call.operands[kData], steps_left))
        return quantized(call.operands[kData], call);
      const Tensor in_steps =
          divided(call.operands[kData], rewriter_[call.operands[kStep]], kMostSteps);
      if (!in_steps.defined()) return Tensor();
      return rewriter_.record(
          Quantize{}, {in_steps, Tensor::from({1.0F}, {}), rewriter_[call.operands[kOrigin]]});
    });
  }

 private:
  const SymbolicInfo& info_at(int value) const { return program_.values[value].info; }

  // Of a constant that has one element.
  std::optional<std::uint64_t> constant_bits(int value) const {
    if (info_at(value).shape.product() != 1) return std::nullopt;
    const Operation* call = program_.writer_of(value);
    if (call != nullptr && is_view_operator(call->op())) value = call->operands[0];
    const auto* constant = std::get_if<Tensor>(&program_.values[value].source);
    if (constant == nullptr) return std::nullopt;
    const TensorState& state = Internal::state(*constant);
    return uniform_bits(*state.buffer, state.view);
  }

  // A Quantize or Dequantize of 8 bits, with one zero point and one float32 scale. That is
  // positive, and so moderate that nothing in between overflows or is subnormal.
  bool is_plain(const Operation& call, int value) const {
    const std::optional<std::uint64_t> step = constant_bits(call.operands[kStep]);
    if (!step || info_at(call.operands[kStep]).type != DataType::Float ||
        !constant_bits(call.operands[kOrigin]) ||
        !kByteIntegers.contains(info_at(call.operands[kOrigin]).type) ||
        info_at(value).shape != info_at(call.operands[kData]).shape)
      return false;
    const auto scale = std::bit_cast<float>(static_cast<std::uint32_t>(*step));
    return scale >= 0x1p-100F && scale <= 0x1p100F;
  }

  bool is_picked_from_bytes(int value, int& steps_left) const {
    const Operation* call = program_.writer_of(value);
    if (call == nullptr || --steps_left < 0) return false;
    if (std::holds_alternative<Dequantize>(call->op())) return is_plain(*call, value);
    return only_picks(call->op()) && std::ranges::all_of(call->operands, [&](int operand) {
             return is_picked_from_bytes(operand, steps_left);
           });
  }

  // For such a value. Quantising again as before undoes dequantising.
  Tensor quantized(int value, const Operation& quantize) {
    const Operation& call = *program_.writer_of(value);
    std::vector<Tensor> operands;
    if (!std::holds_alternative<Dequantize>(call.op())) {
      for (const int operand : call.operands) operands.push_back(quantized(operand, quantize));
      return rewriter_.record(call.symbolic_op(), operands);
    }
    bool is_same = true;
    operands = {rewriter_[value]};
    for (const QuantizationOperand parameter : {kStep, kOrigin}) {
      const int before = call.operands[parameter];
      const int after = quantize.operands[parameter];
      is_same &= info_at(before).type == info_at(after).type &&
                 constant_bits(before) == constant_bits(after);
      operands.push_back(rewriter_.record(Reshape{{}}, {rewriter_[after]}));
    }
    return is_same ? rewriter_[call.operands[kData]] : rewriter_.record(Quantize{}, operands);
  }

  // If the value is an integer product's sums, scaled, shifted and clipped by constants: its value
  // over `step`, with the division done on those constants.
  Tensor divided(int value, const Tensor& step, int steps_left) {
    const Operation* call = program_.writer_of(value);
    if (call == nullptr || readers_[value] > 1 || steps_left == 0) return {};
    const auto varies = [this](int operand) { return !rewriter_.is_precomputed(operand); };
    if (std::ranges::count_if(call->operands, varies) != 1) return {};
    const int data = *std::ranges::find_if(call->operands, varies);
    const bool scales_sums =
        call->op() == Operator(Binary{BinaryOp::Multiply}) && is_cast_of_sums(data);
    if (!scales_sums && !is_homogeneous(call->op())) return {};

    const Tensor before = scales_sums ? rewriter_[data] : divided(data, step, steps_left - 1);
    if (!before.defined()) return {};
    std::vector<Tensor> operands = rewriter_.operands_of(*call);
    for (std::size_t i = 0; i < operands.size(); ++i) {
      operands[i] = call->operands[i] == data ? before : finite_quotient(operands[i], step);
    }
    return rewriter_.record(call->symbolic_op(), operands);
  }

  // An infinite scale would make NaN of a zero.
  Tensor finite_quotient(const Tensor& constant, const Tensor& step) {
    const auto with = [this](BinaryOp op, const Tensor& a, const Tensor& b) {
      return rewriter_.record(Binary{op}, {a, b});
    };
    const Tensor quotient = with(BinaryOp::Divide, constant, step);
    return with(BinaryOp::Maximum, with(BinaryOp::Minimum, quotient, Tensor::from({0x1p90F}, {})),
                Tensor::from({-0x1p90F}, {}));
  }

  bool is_cast_of_sums(int value) const {
    const Operation* cast = program_.writer_of(value);
    if (cast == nullptr || !std::holds_alternative<Cast>(cast->op())) return false;
    const Operation* sums = program_.writer_of(cast->operands[0]);
    if (sums != nullptr && sums->op() == Operator(Binary{BinaryOp::Add}))  // Of a bias.
      sums = program_.writer_of(sums->operands[0]);
    return sums != nullptr && (std::holds_alternative<IntegerMatMul>(sums->op()) ||
                               std::holds_alternative<IntegerConvolution>(sums->op()));
  }

  const Program& program_;
  Rewriter rewriter_;
  std::vector<int> readers_;
};

}  // namespace

void keep_values_quantized(Program& program) {
  // A dynamically quantised model has none such.
  const std::vector<bool> is_precomputed = precomputed_values(program);
  const auto has_fixed_step = [&](const Operation& call) {
    return is_precomputed[call.operands[kStep]];
  };
  if (has_operation_of<Dequantize>(program) && has_operation_of<Quantize>(program, has_fixed_step))
    program = QuantizeMover(program).apply();
}

}  // namespace tercet
