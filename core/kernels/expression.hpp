// The one form in which a chain of elementwise operators is described to the CPU and to the GPU.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "core/kernels/element_op.hpp"

namespace tercet {

struct Instruction {
  ElementOp op = ElementOp::Input;
  DataType type = DataType::Undefined;  ///< Of the result.
  int operand_count = 0;
  std::array<int, 3> operands{};  ///< Earlier instructions. Select has condition, x, y.
  std::uint64_t immediate = 0;    ///< Input: its number. Constant: as element_bits() gives.

  friend bool operator==(const Instruction&, const Instruction&) = default;
};

/// A list of instructions whose last gives the result. So that a chain equals its operators run one
/// by one, a back end rounds each result to its type and never contracts two instructions.
///
/// Input, Constant and Select move bits, NaN payloads included, except that a bool Input reads any
/// non-zero byte as 1. Sign gives +0 for both zeros. Minimum and Maximum take -0 as less than +0.
///
/// Each builder returns the number of the instruction that holds its result. They simplify, so a
/// back end never sees: Relu; Greater or GreaterEqual; Ceil, Floor, Round, IsInf or IsNaN of an
/// integer; Abs of an unsigned integer; Minimum or Maximum of bools; a Cast to the same type.
class Expression {
 public:
  Expression() = default;
  /// From the instructions() of another.
  explicit Expression(std::vector<Instruction> instructions)
      : instructions_(std::move(instructions)) {}

  int input(int number, DataType type);
  int constant(DataType type, std::uint64_t bits);
  int unary(ElementOp op, int x);
  int binary(ElementOp op, int a, int b);
  int cast(int x, DataType to);
  /// The same bits, as another type of their size. Neither is a bool.
  int reinterpret(int x, DataType to);
  int select(int condition, int x, int y);

  /// Appends `other`, with `inputs[i]`, cast if need be, in place of its Input i. An instruction
  /// that is here already is not repeated.
  int paste(const Expression& other, std::span<const int> inputs);

  /// Makes `value` the result, and drops the instructions that it does not need.
  void finish(int value);

  std::span<const Instruction> instructions() const { return instructions_; }
  DataType type_of(int value) const { return instructions_[value].type; }
  DataType result_type() const { return instructions_.back().type; }

  /// Its operators joined by underscores, for the name of a kernel: "exp_select", "copy", "fill".
  std::string name() const;

  friend bool operator==(const Expression&, const Expression&) = default;

 private:
  int append(const Instruction& instruction);

  std::vector<Instruction> instructions_;
};

}  // namespace tercet
