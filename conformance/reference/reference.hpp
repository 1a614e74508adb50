// The scalar reference: float64 for narrower floats, long double for float64 and complex numbers,
// exact for integers. It shares no code with the kernels, nor with the lowering and the shape rules
// in core.
#pragma once

#include <complex>
#include <optional>
#include <string>
#include <vector>

#include "conformance/array.hpp"
#include "core/kernels/element_op.hpp"
#include "core/kernels/fast_math.hpp"
#include "tercet/operators.hpp"

namespace tercet::conformance {

using Precise = long double;
using PreciseComplex = std::complex<Precise>;

/// How near each element of a result must be.
enum class Rule {
  SameBits,  ///< The operator moves bits, so even NaN payloads must match.
  Exact,     ///< Correctly rounded. Any NaN stands for any other.
  Ulps,      ///< Within `Expected::ulps`.
  Sum,       ///< Within `Expected::margins`, then rounded.
  Near,  ///< Float64 and complex: within `Expected::discs`. Parts that are not finite are exact.
  ReadsBack,  ///< Text that reads back as the float that it was cast from.
};

/// The numbers that lie within `radius` of `exact`.
struct Disc {
  PreciseComplex exact;
  Precise radius = 0;
};

struct Expected {
  Array values;  ///< The correctly rounded result.
  Rule rule = Rule::Exact;

  // Per element, under the rules that allow an error.
  std::vector<double> unrounded{};  ///< Under Ulps and Sum.
  std::vector<Disc> discs{};        ///< Under Near.
  std::vector<bool> pinned{};       ///< Exact all the same, such as exp(0).

  UlpBounds ulps{};               ///< For the result's type.
  std::vector<double> margins{};  ///< Per element.
};

/// The result of `op`. The inputs must have passed validate().
Expected reference(const Operator& op, const std::vector<Array>& inputs);
/// The same, with the wider bounds of a session that allows `fast_math`.
Expected reference(const Operator& op, const std::vector<Array>& inputs, FastMath fast_math);

/// An operator of the table in float64. A unary one ignores `b`; a predicate gives 0 or 1.
double real_reference(ElementOp op, double a, double b = 0);

/// The same in long double.
Precise precise_reference(ElementOp op, Precise a, Precise b = 0);
/// Nothing unless the operator is an elementary function.
std::optional<PreciseComplex> analytic_reference(ElementOp op, PreciseComplex a);
PreciseComplex complex_reference(ElementOp op, PreciseComplex a, PreciseComplex b = {});

/// The same for an integer or a bool, before the result wraps to its type.
Integer integer_reference(ElementOp op, Integer a, Integer b = 0);

/// `text` as a real number or a bool of `type`; empty if it is none.
std::optional<Bits> from_text(DataType type, const std::string& text);

/// The elements of an array of floats or complex numbers.
std::vector<PreciseComplex> precise_values(const Array& x);

}  // namespace tercet::conformance
