#include "shaders/moved_types.hpp"

#include <variant>

#include "core/base/fail.hpp"
#include "core/kernels/resampling.hpp"
#include "core/tensor/types.hpp"

namespace tercet::shaders {
namespace {

void check_computes_on(DataType type) {
  if (type == DataType::Double) fail(ErrorCode::Unsupported, "Mali GPUs have no float64");
  if (kComplex.contains(type)) fail(ErrorCode::Unsupported, "complex arithmetic runs on the CPU");
}

bool only_moves(ElementOp op) {
  return op == ElementOp::Input || op == ElementOp::Constant || op == ElementOp::Select;
}

void check_instructions(const Expression& expression) {
  for (const Instruction& instruction : expression.instructions()) {
    if (only_moves(instruction.op)) continue;
    check_computes_on(expression.type_of(instruction.operands[0]));  // A second has the same type.
    check_computes_on(instruction.type);
  }
}

bool only_moves(const Primitive& primitive) {
  if (const auto* resize = std::get_if<ResizePrimitive>(&primitive)) {
    return resize->resampling->moves_bits;
  }
  const auto* scatter = std::get_if<ScatterPrimitive>(&primitive);
  return scatter != nullptr ? scatter->op == ScatterOp::Replace
                            : std::holds_alternative<GatherPrimitive>(primitive);
}

}  // namespace

void check_computed_types(const KernelSpec& spec) {
  if (spec.load) check_instructions(spec.load->expression);
  if (spec.store) check_instructions(spec.store->expression);
  if (const auto* map = std::get_if<MapPrimitive>(&spec.primitive)) {
    check_instructions(map->expression);
  } else if (!only_moves(spec.primitive)) {
    for (const View& input : spec.inputs) check_computes_on(input.type);
  }
}

}  // namespace tercet::shaders
