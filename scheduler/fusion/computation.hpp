// What one task computes, at any extents: an operator, a map, or both fused.
#pragma once

#include <optional>
#include <vector>

#include "core/operators/definition.hpp"

namespace tercet {

/// An expression over views of one shape.
struct SymbolicMap {
  Expression expression;
  Shape shape;
  std::vector<SymbolicView> inputs;
};

/// It names no buffer. Its inputs are those of `map`, or else the operator's, and then those of
/// `store`.
struct Computation {
  struct Call {
    SymbolicOperator op;
    std::vector<SymbolicView> operands;
    SymbolicInfo result;
  };

  SymbolicInfo result;  ///< It is stored contiguously.
  /// Beside a call, which is then a reduction, it gives that its one operand. See KernelSpec::load.
  std::optional<SymbolicMap> map{};
  std::optional<Call> call{};
  std::optional<SymbolicMap> store{};  ///< See KernelSpec::store.
  /// Beside a Concat along the first axis, it gives the last operand, whose place its inputs take.
  std::optional<SymbolicMap> tail{};
  FastMath fast_math{};
  /// For an operator that packs weights: which of its inputs are constants.
  std::vector<std::optional<ConstantFacts>> constants{};

  /// None if the result is empty.
  Launches launches_at(const ExtentValues& extents) const;

  /// Of one of its inputs, if it has no tail.
  const SymbolicView& input_view(std::size_t input) const;
  /// Each once. Two requests that agree on these have the same launches.
  std::vector<Extent> symbolic_extents() const;

  /// As for two extents.
  friend bool is_same(const Computation& a, const Computation& b);
  std::size_t hash() const;
};

}  // namespace tercet
