#include "core/kernels/element_op.hpp"

#include <array>
#include <optional>

#include "core/base/fail.hpp"

namespace tercet {
namespace {

constexpr bool kGivesBool = true;
constexpr bool kSameType = false;
constexpr bool kKeepsZero = true;
constexpr bool kMovesZero = false;
constexpr TypeSet kInexact = kFloats | kComplex;
constexpr UlpBounds kExact{0, 0};
constexpr UlpBounds kElementary{2, 4};
constexpr UlpBounds kExactOnCpu{0, 3};  // No GPU API promises exact division or square root.

using E = ElementOp;
using U = UnaryOp;
using A = ActivationOp;
using B = BinaryOp;

std::span<const ElementOpRow> table() {
  // clang-format off
  static const auto rows = std::to_array<ElementOpRow>({
    {E::Exp,   Unary{U::Exp},   "exp",         "Exp",        kInexact, kSameType,  kMovesZero, kElementary},
    {E::Log,   Unary{U::Log},   "log",         "Log",        kInexact, kSameType,  kMovesZero, kElementary},
    {E::Sqrt,  Unary{U::Sqrt},  "sqrt",        "Sqrt",       kInexact, kSameType,  kKeepsZero, kExactOnCpu},
    {E::Recip, Unary{U::Recip}, "recip",       "Reciprocal", kInexact, kSameType,  kMovesZero, kExactOnCpu},
    {E::Abs,   Unary{U::Abs},   "abs",         "Abs",        kNumbers, kSameType,  kKeepsZero, kExact},
    {E::Neg,   Unary{U::Neg},   "neg",         "Neg",        kNumbers, kSameType,  kKeepsZero, kExact},
    {E::Sin,   Unary{U::Sin},   "sin",         "Sin",        kInexact, kSameType,  kKeepsZero, kElementary},
    {E::Cos,   Unary{U::Cos},   "cos",         "Cos",        kInexact, kSameType,  kMovesZero, kElementary},
    {E::Tan,   Unary{U::Tan},   "tan",         "Tan",        kInexact, kSameType,  kKeepsZero, {3, 4}},
    {E::Sinh,  Unary{U::Sinh},  "sinh",        "Sinh",       kInexact, kSameType,  kKeepsZero, kElementary},
    {E::Cosh,  Unary{U::Cosh},  "cosh",        "Cosh",       kInexact, kSameType,  kMovesZero, kElementary},
    {E::Asin,  Unary{U::Asin},  "asin",        "Asin",       kInexact, kSameType,  kKeepsZero, kElementary},
    {E::Acos,  Unary{U::Acos},  "acos",        "Acos",       kInexact, kSameType,  kMovesZero, kElementary},
    {E::Atan,  Unary{U::Atan},  "atan",        "Atan",       kInexact, kSameType,  kKeepsZero, kElementary},
    {E::Asinh, Unary{U::Asinh}, "asinh",       "Asinh",      kInexact, kSameType,  kKeepsZero, kElementary},
    {E::Acosh, Unary{U::Acosh}, "acosh",       "Acosh",      kInexact, kSameType,  kMovesZero, kElementary},
    {E::Atanh, Unary{U::Atanh}, "atanh",       "Atanh",      kInexact, kSameType,  kKeepsZero, kElementary},
    {E::Ceil,  Unary{U::Ceil},  "ceil",        "Ceil",       kReals,   kSameType,  kKeepsZero, kExact},
    {E::Floor, Unary{U::Floor}, "floor",       "Floor",      kReals,   kSameType,  kKeepsZero, kExact},
    {E::Erf,   Unary{U::Erf},   "erf",         "Erf",        kFloats,  kSameType,  kKeepsZero, kElementary},
    {E::Not,   Unary{U::Not},   "logical_not", "Not",        kBool,    kGivesBool, kMovesZero, kExact},
    {E::Sign,  Unary{U::Sign},  "sign",        "Sign",       kNumbers, kSameType,  kKeepsZero, kExact},
    {E::Round, Unary{U::Round}, "round",       "Round",      kNumbers, kSameType,  kKeepsZero, kExact},
    {E::IsInf, Unary{U::IsInf}, "isinf",       "IsInf",      kNumbers, kGivesBool, kKeepsZero, kExact},
    {E::IsNaN, Unary{U::IsNaN}, "isnan",       "IsNaN",      kNumbers, kGivesBool, kKeepsZero, kExact},

    {E::Relu,    Activation{A::Relu},    "relu",    "Relu",    kReals,   kSameType, kKeepsZero, kExact},
    {E::Sigmoid, Activation{A::Sigmoid}, "sigmoid", "Sigmoid", kFloats,  kSameType, kMovesZero, {4, 4}},
    {E::Tanh,    Activation{A::Tanh},    "tanh",    "Tanh",    kInexact, kSameType, kKeepsZero, {4, 4}},

    {E::Add,          Binary{B::Add},          "add",           "Add",            kNumbers,  kSameType,  kKeepsZero, kExact},
    {E::Subtract,     Binary{B::Subtract},     "subtract",      "Sub",            kNumbers,  kSameType,  kKeepsZero, kExact},
    {E::Multiply,     Binary{B::Multiply},     "multiply",      "Mul",            kNumbers,  kSameType,  kKeepsZero, kExact},
    {E::Divide,       Binary{B::Divide},       "divide",        "Div",            kNumbers,  kSameType,  kMovesZero, kExactOnCpu},
    {E::Minimum,      Binary{B::Minimum},      "minimum",       "Min",            kOrdered,  kSameType,  kKeepsZero, kExact},
    {E::Maximum,      Binary{B::Maximum},      "maximum",       "Max",            kOrdered,  kSameType,  kKeepsZero, kExact},
    {E::Equal,        Binary{B::Equal},        "equal",         "Equal",          kAllTypes, kGivesBool, kMovesZero, kExact},
    {E::NotEqual,     Binary{B::NotEqual},     "not_equal",     "",               kAllTypes, kGivesBool, kKeepsZero, kExact},
    {E::Less,         Binary{B::Less},         "less",          "Less",           kOrdered,  kGivesBool, kKeepsZero, kExact},
    {E::LessEqual,    Binary{B::LessEqual},    "less_equal",    "LessOrEqual",    kOrdered,  kGivesBool, kMovesZero, kExact},
    {E::Greater,      Binary{B::Greater},      "greater",       "Greater",        kOrdered,  kGivesBool, kKeepsZero, kExact},
    {E::GreaterEqual, Binary{B::GreaterEqual}, "greater_equal", "GreaterOrEqual", kOrdered,  kGivesBool, kMovesZero, kExact},
    {E::And,          Binary{B::And},          "logical_and",   "And",            kBool,     kGivesBool, kKeepsZero, kExact},
    {E::Or,           Binary{B::Or},           "logical_or",    "Or",             kBool,     kGivesBool, kKeepsZero, kExact},
    {E::Xor,          Binary{B::Xor},          "logical_xor",   "Xor",            kBool,     kGivesBool, kKeepsZero, kExact},

    {E::Power,         Binary{B::Power},         "pow",            "",           kReals,    kSameType, kMovesZero, {1, 2}},
    {E::Fmod,          Binary{B::Fmod},          "fmod",           "",           kReals,    kSameType, kMovesZero, kExact},
    {E::Modulo,        Binary{B::Modulo},        "modulo",         "",           kReals,    kSameType, kMovesZero, kExact},
    {E::DivideRounded, Binary{B::DivideRounded}, "divide_rounded", "",           kFloats,   kSameType, kMovesZero, kExact},
    {E::BitwiseAnd,    Binary{B::BitwiseAnd},    "bitwise_and",    "BitwiseAnd", kIntegers, kSameType, kKeepsZero, kExact},
    {E::BitwiseOr,     Binary{B::BitwiseOr},     "bitwise_or",     "BitwiseOr",  kIntegers, kSameType, kKeepsZero, kExact},
    {E::BitwiseXor,    Binary{B::BitwiseXor},    "bitwise_xor",    "BitwiseXor", kIntegers, kSameType, kKeepsZero, kExact},
    {E::ShiftLeft,     Binary{B::ShiftLeft},     "shift_left",     "",           kIntegers, kSameType, kKeepsZero, kExact},
    {E::ShiftRight,    Binary{B::ShiftRight},    "shift_right",    "",           kIntegers, kSameType, kKeepsZero, kExact},
  });
  // clang-format on
  static_assert(rows.size() == static_cast<std::size_t>(E::Input), "one row per operator");
  return rows;
}

// The rows by the values of one enum, which `key_of` gives for those that have one.
template <class Enum>
class RowIndex {
 public:
  template <class KeyOf>
  RowIndex(std::string_view enum_name, const KeyOf& key_of) : enum_name_(enum_name) {
    for (const ElementOpRow& row : table()) {
      if (const std::optional<Enum> key = key_of(row)) rows_.at(static_cast<int>(*key)) = &row;
    }
  }

  const ElementOpRow& operator[](Enum value) const {
    const auto number = static_cast<std::size_t>(value);
    if (number >= rows_.size() || rows_[number] == nullptr)
      reject("{} has no value {}", enum_name_, static_cast<int>(value));
    return *rows_[number];
  }

 private:
  std::string_view enum_name_;
  std::array<const ElementOpRow*, static_cast<std::size_t>(E::Input)> rows_{};
};

template <class Descriptor, class Enum>
const ElementOpRow& row_by_descriptor(Enum value, std::string_view enum_name) {
  static const RowIndex<Enum> rows(enum_name, [](const ElementOpRow& row) {
    const auto* descriptor = std::get_if<Descriptor>(&row.descriptor);
    return descriptor == nullptr ? std::nullopt : std::optional(descriptor->op);
  });
  return rows[value];
}

}  // namespace

std::span<const ElementOpRow> element_ops() { return table(); }

const ElementOpRow& row_of(ElementOp op) {
  static const RowIndex<E> rows("the table", [](const ElementOpRow& row) { return row.op; });
  return rows[op];
}
const ElementOpRow& row_of(UnaryOp op) { return row_by_descriptor<Unary>(op, "UnaryOp"); }
const ElementOpRow& row_of(ActivationOp op) {
  return row_by_descriptor<Activation>(op, "ActivationOp");
}
const ElementOpRow& row_of(BinaryOp op) { return row_by_descriptor<Binary>(op, "BinaryOp"); }

}  // namespace tercet
