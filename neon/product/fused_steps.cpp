#include "neon/product/fused_steps.hpp"

#include <bit>
#include <cmath>
#include <cstring>

#include "core/kernels/product_type.hpp"
#include "neon/product/scratch_layout.hpp"

namespace tercet::neon::product {
namespace {

constexpr int kNoInstruction = -1;

float float_of(std::uint64_t bits) {
  return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
}

bool is_number(DataType type, std::uint64_t bits) {
  return type == DataType::Float ? !std::isnan(float_of(bits)) : (bits & 0x7FFF) <= 0x7C00;
}

// Follows the product's value through the map, for as long as each step is the next that an
// Epilogue has and nothing else reads the value.
class StepMatcher {
 public:
  StepMatcher(const KernelSpec& spec, const FusedMap& map, const Dims& shape,
              const Abilities& abilities)
      : spec_(spec),
        map_(map),
        shape_(shape),
        abilities_(abilities),
        all_(map.expression.instructions()),
        steps_{.type = abilities.sums} {
    for (int i = 0; i < std::ssize(all_); ++i) {
      if (all_[i].op == ElementOp::Input && all_[i].immediate == 0) value_ = i;
    }
  }

  FusedSteps match() && {
    if (value_ != kNoInstruction && abilities_.finishing != Finishing::Nothing && reach_floats()) {
      steps_.scale = take_operand(ElementOp::Multiply, Varies::ByColumn);
      steps_.shift = take_operand(ElementOp::Add, Varies::ByColumn);
      steps_.addend = take_operand(ElementOp::Add, Varies::Freely);
      steps_.low = take_number(ElementOp::Maximum);
      steps_.high = take_number(ElementOp::Minimum);
      if (can_round_to_bytes()) take_rounding();
    }
    steps_.rest = {rest_of_expression(), map_.shape, map_.inputs};
    return std::move(steps_);
  }

 private:
  enum class Varies : std::uint8_t { ByColumn, Freely };

  // The only instruction that reads the value, if it is `op`.
  int reader(ElementOp op) const {
    int found = kNoInstruction;
    for (int i = 0; i < std::ssize(all_); ++i) {
      for (int k = 0; k < all_[i].operand_count; ++k) {
        if (all_[i].operands[k] != value_) continue;
        if (found != kNoInstruction || all_[i].op != op) return kNoInstruction;
        found = i;
      }
    }
    return found;
  }

  const Instruction& other_operand(int step) const {
    const auto& operands = all_[step].operands;
    return all_[operands[operands[0] == value_ ? 1 : 0]];
  }

  bool take_cast(TypeSet to) {
    const int step = reader(ElementOp::Cast);
    if (step == kNoInstruction || !to.contains(all_[step].type)) return false;
    value_ = step;
    return true;
  }

  bool reach_floats() {
    if (all_[value_].type != DataType::Int32) {
      if (all_[value_].type != abilities_.sums) return false;
    } else {
      take_integer_bias();
      if (!take_cast({DataType::Float})) return false;
      steps_.type = DataType::Float;
    }
    steps_.result = Epilogue::Result::Floats;
    return true;
  }

  void take_integer_bias() {
    const std::int64_t most = abilities_.most_integer_bias;
    const int before = value_;
    if (most >= 0) steps_.integer_bias = take_operand(ElementOp::Add, Varies::ByColumn);
    if (!steps_.integer_bias ||
        facts_about(*steps_.integer_bias, DataType::Int32).magnitude_bound <= most ||
        most > INT32_MAX)
      return;
    steps_.integer_bias.reset();
    value_ = before;
  }

  StepOperand repeated(DataType type, std::uint64_t bits) const {
    StepOperand operand{.numbers = std::vector<std::byte>(shape_.back() * size_of(type))};
    for (std::size_t at = 0; at < operand.numbers.size(); at += size_of(type))
      std::memcpy(&operand.numbers[at], &bits, size_of(type));
    return operand;
  }

  std::optional<StepOperand> take_operand(ElementOp op, Varies varies) {
    const int step = reader(op);
    if (step == kNoInstruction) return std::nullopt;
    const Instruction& other = other_operand(step);
    StepOperand operand;
    if (other.op == ElementOp::Constant) {
      operand = repeated(other.type, other.immediate);
    } else {
      if (other.op != ElementOp::Input || other.immediate == 0) return std::nullopt;
      const std::optional<View> view = reshaped(map_.inputs[other.immediate - 1], shape_);
      if (!view || view->strides[2] != 1) return std::nullopt;
      const auto step_along = [&](int axis) {
        return shape_[axis] == 1 ? 0 : view->strides[axis] * bytes_of(other.type);
      };
      operand = {spec_.inputs.size() + other.immediate - 1,
                 {},
                 view->offset * bytes_of(other.type),
                 step_along(0),
                 step_along(1)};
      if (varies == Varies::ByColumn && operand.row_step != 0) return std::nullopt;
    }
    value_ = step;
    return operand;
  }

  // A constant that is not NaN, as the second operand.
  std::optional<std::uint64_t> take_number(ElementOp op) {
    const int step = reader(op);
    if (step == kNoInstruction) return std::nullopt;
    const Instruction& other = all_[all_[step].operands[1]];
    if (other.op != ElementOp::Constant || !is_number(other.type, other.immediate))
      return std::nullopt;
    value_ = step;
    return other.immediate;
  }

  ConstantFacts facts_about(StepOperand& operand, DataType type) const {
    if (operand.input) return spec_.facts_about(*operand.input);
    return facts_of(*borrow_host(operand.numbers.data(), size_of(type), nullptr), {type});
  }

  // The kernels' rounding does not expect NaN, which only integer sums with finite terms rule out.
  bool can_round_to_bytes() {
    const auto is_finite = [this](std::optional<StepOperand>& operand) {
      return !operand || facts_about(*operand, DataType::Float).is_finite;
    };
    return abilities_.finishing == Finishing::AllSteps && product_type(spec_) == DataType::Int32 &&
           !steps_.addend && is_finite(steps_.scale) && is_finite(steps_.shift);
  }

  bool take_whole_number() {
    const int step = reader(ElementOp::Round);
    if (step != kNoInstruction) value_ = step;
    return step != kNoInstruction ||
           take_number(ElementOp::DivideRounded) == std::bit_cast<std::uint32_t>(1.0F);
  }

  // Rounding and saturating keep the order of values, so the clipping may come last.
  void take_rounding() {
    const int before = value_;
    const bool is_whole = take_whole_number();
    float zero_point = float_of(take_number(ElementOp::Add).value_or(0));
    if (!is_whole || std::abs(zero_point) > 255 || zero_point != std::trunc(zero_point) ||
        !take_cast(kByteIntegers)) {
      value_ = before;
      return;
    }
    steps_.result = Epilogue::Result::Bytes;
    steps_.type = all_[value_].type;
    const std::uint8_t flip = steps_.type == DataType::Uint8 ? 0x80 : 0;
    zero_point -= static_cast<float>(flip);
    const auto as_byte = [&](const std::optional<std::uint64_t>& bound, float otherwise) {
      const float whole = bound ? std::nearbyint(float_of(*bound)) + zero_point : otherwise;
      return static_cast<std::int8_t>(std::clamp<float>(whole, INT8_MIN, INT8_MAX));
    };
    steps_.rounding = {static_cast<std::int32_t>(zero_point), as_byte(steps_.low, INT8_MIN),
                       as_byte(steps_.high, INT8_MAX), flip};
    if (!steps_.scale) steps_.scale = repeated(DataType::Float, std::bit_cast<std::uint32_t>(1.0F));
  }

  // Input 0 is what the kernel stores, which may be wider than the value that it stands for.
  Expression rest_of_expression() const {
    if (value_ == kNoInstruction) return map_.expression;
    std::vector<Instruction> instructions(all_.begin(), all_.end());
    instructions[value_] = {ElementOp::Input, all_[value_].type};
    Expression after(std::move(instructions));
    after.finish(static_cast<int>(all_.size()) - 1);

    const bool wraps =
        kIntegers.contains(steps_.type) && size_of(steps_.type) == size_of(all_[value_].type);
    Expression rest;
    std::vector inputs{rest.input(0, wraps ? all_[value_].type : steps_.type)};
    for (const View& input : map_.inputs)
      inputs.push_back(rest.input(static_cast<int>(inputs.size()), input.type));
    rest.finish(rest.paste(after, inputs));
    return rest;
  }

  const KernelSpec& spec_;
  const FusedMap& map_;
  const Dims& shape_;
  Abilities abilities_;
  std::span<const Instruction> all_;
  int value_ = kNoInstruction;
  FusedSteps steps_;
};

}  // namespace

FusedMap identity_map(DataType type, std::int64_t size) {
  FusedMap map{{}, {size}, {}};
  map.expression.input(0, type);
  return map;
}

FusedSteps share_out_steps(const KernelSpec& spec, const Dims& shape, const Abilities& abilities) {
  if (spec.store) return StepMatcher(spec, *spec.store, shape, abilities).match();
  const FusedMap map = identity_map(product_type(spec), spec.output.size());
  return StepMatcher(spec, map, shape, abilities).match();
}

}  // namespace tercet::neon::product
