// The table of elementwise operators. It drives validation, ONNX import, the conformance cases and
// the docs.
#pragma once

#include <array>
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
  Input, Constant, Cast, Reinterpret, Select,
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
  std::variant<UnaryOp, ActivationOp, BinaryOp> choice;  ///< Of the public operator.
  std::string_view name;                                 ///< The public function.
  std::string_view onnx_name;                            ///< Empty if ONNX has no such operator.
  TypeSet types;    ///< Of the operands, which all have the same.
  bool gives_bool;  ///< See result_type().
  bool maps_zero_to_zero;
  UlpBounds ulps;

  DataType result_type(DataType operands) const {
    return gives_bool ? DataType::Bool : op == ElementOp::Abs ? real_type_of(operands) : operands;
  }
  int arity() const { return std::holds_alternative<BinaryOp>(choice) ? 2 : 1; }
  Operator descriptor() const;
};

namespace element_table {

inline constexpr bool kGivesBool = true;
inline constexpr bool kSameType = false;
inline constexpr bool kKeepsZero = true;
inline constexpr bool kMovesZero = false;
inline constexpr TypeSet kInexact = kFloats | kComplex;
inline constexpr UlpBounds kExact{0, 0};
inline constexpr UlpBounds kElementary{2, 4};
inline constexpr UlpBounds kExactOnCpu{0, 3};  // No GPU API promises exact division or square root.

using E = ElementOp;
using U = UnaryOp;
using A = ActivationOp;
using B = BinaryOp;

// clang-format off
inline constexpr auto kRows = std::to_array<ElementOpRow>({
  {E::Exp,   U::Exp,   "exp",         "Exp",        kInexact, kSameType,  kMovesZero, kElementary},
  {E::Log,   U::Log,   "log",         "Log",        kInexact, kSameType,  kMovesZero, kElementary},
  {E::Sqrt,  U::Sqrt,  "sqrt",        "Sqrt",       kInexact, kSameType,  kKeepsZero, kExactOnCpu},
  {E::Recip, U::Recip, "recip",       "Reciprocal", kInexact, kSameType,  kMovesZero, kExactOnCpu},
  {E::Abs,   U::Abs,   "abs",         "Abs",        kNumbers, kSameType,  kKeepsZero, kExact},
  {E::Neg,   U::Neg,   "neg",         "Neg",        kNumbers, kSameType,  kKeepsZero, kExact},
  {E::Sin,   U::Sin,   "sin",         "Sin",        kInexact, kSameType,  kKeepsZero, kElementary},
  {E::Cos,   U::Cos,   "cos",         "Cos",        kInexact, kSameType,  kMovesZero, kElementary},
  {E::Tan,   U::Tan,   "tan",         "Tan",        kInexact, kSameType,  kKeepsZero, {3, 4}},
  {E::Sinh,  U::Sinh,  "sinh",        "Sinh",       kInexact, kSameType,  kKeepsZero, kElementary},
  {E::Cosh,  U::Cosh,  "cosh",        "Cosh",       kInexact, kSameType,  kMovesZero, kElementary},
  {E::Asin,  U::Asin,  "asin",        "Asin",       kInexact, kSameType,  kKeepsZero, kElementary},
  {E::Acos,  U::Acos,  "acos",        "Acos",       kInexact, kSameType,  kMovesZero, kElementary},
  {E::Atan,  U::Atan,  "atan",        "Atan",       kInexact, kSameType,  kKeepsZero, kElementary},
  {E::Asinh, U::Asinh, "asinh",       "Asinh",      kInexact, kSameType,  kKeepsZero, kElementary},
  {E::Acosh, U::Acosh, "acosh",       "Acosh",      kInexact, kSameType,  kMovesZero, kElementary},
  {E::Atanh, U::Atanh, "atanh",       "Atanh",      kInexact, kSameType,  kKeepsZero, kElementary},
  {E::Ceil,  U::Ceil,  "ceil",        "Ceil",       kReals,   kSameType,  kKeepsZero, kExact},
  {E::Floor, U::Floor, "floor",       "Floor",      kReals,   kSameType,  kKeepsZero, kExact},
  {E::Erf,   U::Erf,   "erf",         "Erf",        kFloats,  kSameType,  kKeepsZero, kElementary},
  {E::Not,   U::Not,   "logical_not", "Not",        kBool,    kGivesBool, kMovesZero, kExact},
  {E::Sign,  U::Sign,  "sign",        "Sign",       kNumbers, kSameType,  kKeepsZero, kExact},
  {E::Round, U::Round, "round",       "Round",      kNumbers, kSameType,  kKeepsZero, kExact},
  {E::IsInf, U::IsInf, "isinf",       "IsInf",      kNumbers, kGivesBool, kKeepsZero, kExact},
  {E::IsNaN, U::IsNaN, "isnan",       "IsNaN",      kNumbers, kGivesBool, kKeepsZero, kExact},

  {E::Relu,    A::Relu,    "relu",    "Relu",    kReals,   kSameType, kKeepsZero, kExact},
  {E::Sigmoid, A::Sigmoid, "sigmoid", "Sigmoid", kFloats,  kSameType, kMovesZero, {4, 4}},
  {E::Tanh,    A::Tanh,    "tanh",    "Tanh",    kInexact, kSameType, kKeepsZero, {4, 4}},

  {E::Add,          B::Add,          "add",           "Add",            kNumbers,  kSameType,  kKeepsZero, kExact},
  {E::Subtract,     B::Subtract,     "subtract",      "Sub",            kNumbers,  kSameType,  kKeepsZero, kExact},
  {E::Multiply,     B::Multiply,     "multiply",      "Mul",            kNumbers,  kSameType,  kKeepsZero, kExact},
  {E::Divide,       B::Divide,       "divide",        "Div",            kNumbers,  kSameType,  kMovesZero, kExactOnCpu},
  {E::Minimum,      B::Minimum,      "minimum",       "Min",            kOrdered,  kSameType,  kKeepsZero, kExact},
  {E::Maximum,      B::Maximum,      "maximum",       "Max",            kOrdered,  kSameType,  kKeepsZero, kExact},
  {E::Equal,        B::Equal,        "equal",         "Equal",          kClassicTypes, kGivesBool, kMovesZero, kExact},
  {E::NotEqual,     B::NotEqual,     "not_equal",     "",               kClassicTypes, kGivesBool, kKeepsZero, kExact},
  {E::Less,         B::Less,         "less",          "Less",           kOrdered,  kGivesBool, kKeepsZero, kExact},
  {E::LessEqual,    B::LessEqual,    "less_equal",    "LessOrEqual",    kOrdered,  kGivesBool, kMovesZero, kExact},
  {E::Greater,      B::Greater,      "greater",       "Greater",        kOrdered,  kGivesBool, kKeepsZero, kExact},
  {E::GreaterEqual, B::GreaterEqual, "greater_equal", "GreaterOrEqual", kOrdered,  kGivesBool, kMovesZero, kExact},
  {E::And,          B::And,          "logical_and",   "And",            kBool,     kGivesBool, kKeepsZero, kExact},
  {E::Or,           B::Or,           "logical_or",    "Or",             kBool,     kGivesBool, kKeepsZero, kExact},
  {E::Xor,          B::Xor,          "logical_xor",   "Xor",            kBool,     kGivesBool, kKeepsZero, kExact},

  {E::Power,         B::Power,         "pow",            "",           kReals,    kSameType, kMovesZero, {1, 2}},
  {E::Fmod,          B::Fmod,          "fmod",           "",           kReals,    kSameType, kMovesZero, kExact},
  {E::Modulo,        B::Modulo,        "modulo",         "",           kReals,    kSameType, kMovesZero, kExact},
  {E::DivideRounded, B::DivideRounded, "divide_rounded", "",           kFloats,   kSameType, kMovesZero, kExact},
  {E::BitwiseAnd,    B::BitwiseAnd,    "bitwise_and",    "BitwiseAnd", kIntegers, kSameType, kKeepsZero, kExact},
  {E::BitwiseOr,     B::BitwiseOr,     "bitwise_or",     "BitwiseOr",  kIntegers, kSameType, kKeepsZero, kExact},
  {E::BitwiseXor,    B::BitwiseXor,    "bitwise_xor",    "BitwiseXor", kIntegers, kSameType, kKeepsZero, kExact},
  {E::ShiftLeft,     B::ShiftLeft,     "shift_left",     "",           kIntegers, kSameType, kKeepsZero, kExact},
  {E::ShiftRight,    B::ShiftRight,    "shift_right",    "",           kIntegers, kSameType, kKeepsZero, kExact},
});
// clang-format on
static_assert(kRows.size() == static_cast<std::size_t>(E::Input), "one row per operator");

}  // namespace element_table

/// Every row.
inline std::span<const ElementOpRow> element_ops() { return element_table::kRows; }

/// These throw for a value that has no row.
const ElementOpRow& row_of(ElementOp op);
const ElementOpRow& row_of(UnaryOp op);
const ElementOpRow& row_of(ActivationOp op);
const ElementOpRow& row_of(BinaryOp op);

}  // namespace tercet
