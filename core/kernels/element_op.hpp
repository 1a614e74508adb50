// The table of elementwise operators. It drives validation, ONNX import, the conformance cases and
// the docs.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "core/operators/lowered_operators.hpp"
#include "core/tensor/types.hpp"
#include "tercet/operators.hpp"

namespace tercet {

// clang-format off
enum class ElementOp : std::uint8_t {
  Exp, Log, Sqrt, Recip, Abs, Neg, Sin, Cos, Tan, Sinh, Cosh, Asin, Acos, Atan, Asinh, Acosh, Atanh,
  Ceil, Floor, Erf, Not, Sign, Round, IsInf, IsNaN,
  // The other activations are expressions.
  Relu, Sigmoid, Tanh,
  Add, Subtract, Multiply, Divide, Minimum, Maximum,
  Equal, NotEqual, Less, LessEqual, Greater, GreaterEqual, And, Or, Xor,
  Power, Fmod, Modulo, DivideRounded, BitwiseAnd, BitwiseOr, BitwiseXor, ShiftLeft, ShiftRight,
  // The other instructions of an Expression, which have no row in the table.
  Input, Constant, Cast, Select,
};
// clang-format on

/// The largest error of a float32 result, in ULP; 0 means correctly rounded. Where a bound is not
/// 0, float16 and bfloat16 results may be 1 ULP off. Float64 and complex results are the
/// standard library's.
struct UlpBounds {
  int cpu = 0;
  int gpu = 0;
};

struct ElementOpRow {
  ElementOp op;
  Operator descriptor;         ///< The public operator.
  std::string_view name;       ///< The public function.
  std::string_view onnx_name;  ///< Empty if ONNX has no such operator.
  TypeSet types;               ///< Of the operands, which all have the same.
  bool gives_bool;             ///< See result_type().
  bool maps_zero_to_zero;
  UlpBounds ulps;

  DataType result_type(DataType operands) const {
    return gives_bool ? DataType::Bool : op == ElementOp::Abs ? real_type_of(operands) : operands;
  }
  int arity() const { return std::holds_alternative<Binary>(descriptor) ? 2 : 1; }
};

/// Every row.
std::span<const ElementOpRow> element_ops();

/// These throw for a value that has no row.
const ElementOpRow& row_of(ElementOp op);
const ElementOpRow& row_of(UnaryOp op);
const ElementOpRow& row_of(ActivationOp op);
const ElementOpRow& row_of(BinaryOp op);

}  // namespace tercet
