// The scalar reference: float64 for floats, exact for integers. It shares no code with the kernels,
// nor with the lowering and the shape rules in core.
#pragma once

#include <vector>

#include "conformance/array.hpp"
#include "core/element_op.hpp"
#include "tercet/operators.hpp"

namespace tercet::conformance {

/// How near each element of a result must be.
enum class Rule {
  SameBits,  ///< The operator moves bits, so even NaN payloads must match.
  Exact,     ///< Correctly rounded. Any NaN stands for any other.
  Ulps,      ///< Within `Expected::ulps`.
  Sum,       ///< Within `Expected::margins`, then rounded.
};

struct Expected {
  Array values;  ///< The correctly rounded result.
  Rule rule = Rule::Exact;

  // Per element, under the rules Ulps and Sum only.
  std::vector<double> unrounded{};
  std::vector<bool> pinned{};  ///< Exact all the same, such as exp(0).

  UlpBounds ulps{};               ///< For the result's type.
  std::vector<double> margins{};  ///< Per element.
};

/// The result of `op`. The inputs must have passed validate().
Expected reference(const Operator& op, const std::vector<Array>& inputs);

/// An operator of the table in float64. A unary one ignores `b`; a predicate gives 0 or 1.
double real_reference(ElementOp op, double a, double b = 0);

/// The same for an integer or a bool, before the result wraps to its type.
Integer integer_reference(ElementOp op, Integer a, Integer b = 0);

}  // namespace tercet::conformance
