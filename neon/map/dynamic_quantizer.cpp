#include "neon/map/dynamic_quantizer.hpp"

#include <algorithm>
#include <cstring>

namespace tercet::neon {

DynamicQuantizer::DynamicQuantizer(DataType to)
    : divide_rounded_(binary_function(ElementOp::DivideRounded, DataType::Float)) {
  chain_.to = to;
}

std::optional<DynamicQuantizer> DynamicQuantizer::ending_at(const Expression& expression,
                                                            const KernelSpec& spec, int index) {
  const std::span<const Instruction> all = expression.instructions();
  const auto is_on_floats = [](const Instruction& instruction, ElementOp op) {
    return instruction.op == op && instruction.type == DataType::Float;
  };
  const auto is_uniform_input = [&](int value) {
    if (all[value].op != ElementOp::Input) return false;
    const View& view = spec.inputs[all[value].immediate];
    return std::ranges::count(view.strides, 0) == view.rank();
  };
  const Instruction& cast = all[index];
  if (cast.op != ElementOp::Cast || (cast.type != DataType::Uint8 && cast.type != DataType::Int8))
    return std::nullopt;
  const Instruction& sum = all[cast.operands[0]];
  if (!is_on_floats(sum, ElementOp::Add)) return std::nullopt;
  const Instruction& quotient = all[sum.operands[0]];
  const Instruction& offset = all[sum.operands[1]];
  if (!is_on_floats(quotient, ElementOp::DivideRounded) || !is_on_floats(offset, ElementOp::Cast) ||
      all[offset.operands[0]].type != cast.type || !is_uniform_input(offset.operands[0]) ||
      !is_uniform_input(quotient.operands[1]))
    return std::nullopt;
  DynamicQuantizer quantizer(cast.type);
  quantizer.operands = {quotient.operands[0], quotient.operands[1], offset.operands[0]};
  return quantizer;
}

void DynamicQuantizer::operator()(const RegisterChain::Arrays& arrays, void* to,
                                  std::size_t count) const {
  const auto [values, scales, zero_points] = arrays;
  float scale = 0;
  std::memcpy(&scale, scales, sizeof(scale));
  const bool is_signed = chain_.to == DataType::Int8;
  const float zero_point = is_signed ? static_cast<float>(static_cast<std::int8_t>(*zero_points))
                                     : static_cast<float>(*zero_points);
  const float lowest = (is_signed ? -128.0F : 0) - zero_point;
  const bool is_usual = RegisterChain::Rounding::takes(scale);
  RegisterChain chain = chain_;  // It has no links, so this allocates nothing.
  chain.rounding = {is_usual ? scale : 1, lowest, lowest + 255, zero_point};
  if (is_usual) return chain(arrays, to, count);

  alignas(64) std::array<float, 256> quotients;
  for (std::size_t start = 0; start < count; start += quotients.size()) {
    const std::size_t length = std::min(quotients.size(), count - start);
    divide_rounded_(values + start * sizeof(float), scales, quotients.data(), length);
    chain({reinterpret_cast<const std::byte*>(quotients.data())},
          static_cast<std::byte*>(to) + start, length);
  }
}

}  // namespace tercet::neon
