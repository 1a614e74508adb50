// Looking back from a value, for the passes that find formulas.
#pragma once

#include <bit>
#include <optional>
#include <span>

#include "core/ir/program.hpp"
#include "core/kernels/constant_facts.hpp"
#include "core/tensor/handles.hpp"

namespace tercet {

class Patterns {
 public:
  explicit Patterns(const Program& program) : program_(program) {}

  const Shape& shape_at(int value) const { return program_.values[value].info.shape; }
  DataType type_at(int value) const { return program_.values[value].info.type; }
  int rank_at(int value) const { return shape_at(value).size(); }

  /// Null unless an operator of that kind gives the value.
  template <class Op>
  const Op* writer_as(int value) const {
    const Operation* writer = program_.writer_of(value);
    return writer != nullptr ? std::get_if<Op>(&writer->op()) : nullptr;
  }
  /// Of the operator that gives the value.
  int operand_of(int value, int position = 0) const {
    return program_.writer_of(value)->operands[position];
  }

  /// Empty unless that operator gives the value.
  std::span<const int> operands_of(int value, const Operator& op) const {
    const Operation* writer = program_.writer_of(value);
    return writer != nullptr && writer->op() == op ? writer->operands : std::span<const int>();
  }

  /// Of a constant of one element.
  std::optional<std::uint64_t> bits_at(int value) const {
    const auto* constant = std::get_if<Tensor>(&program_.values[value].source);
    if (constant == nullptr || constant->size() != 1) return std::nullopt;
    return uniform_bits(*Internal::state(*constant).buffer, Internal::state(*constant).view);
  }

  /// The same for a float32 that adds no axis to the value that it meets.
  std::optional<float> number_at(int value, int other) const {
    const std::optional<std::uint64_t> bits = bits_at(value);
    if (!bits || type_at(value) != DataType::Float || rank_at(value) > rank_at(other))
      return std::nullopt;
    return std::bit_cast<float>(static_cast<std::uint32_t>(*bits));
  }

 protected:
  const Program& program() const { return program_; }

 private:
  const Program& program_;
};

}  // namespace tercet
