#include "composites/power.hpp"

#include <limits>

#include "composites/operands.hpp"
#include "core/base/fail.hpp"
#include "core/tensor/handles.hpp"
#include "core/tensor/types.hpp"

namespace tercet::composites {
namespace {

// Unlike sqrt, pow gives +0 for -0, and infinity for minus infinity.
Tensor half_power(const Tensor& x) {
  return where(isinf(x), std::numeric_limits<double>::infinity(), sqrt(x + 0));
}

// The constant exponents of norms and activations have formulas several times faster than pow().
// Undefined for any other exponent.
Tensor by_formula(const Tensor& base, const Tensor& exponent) {
  const bool is_known = Internal::state(exponent).builder == nullptr;
  if (!is_known || exponent.size() != 1 || exponent.rank() > base.rank()) return {};
  const double value = as_type(exponent, DataType::Double).to_vector<double>()[0];
  if (value == 1) return base;
  if (value == 2) return base * base;
  if (!kFloats.contains(base.type())) return {};
  if (value == -1) return recip(base);
  if (value != 3 && value != 0.5 && value != -0.5) return {};
  const Tensor x = widened(base);
  return as_type(value == 3  ? x * x * x
                 : value > 0 ? half_power(x)
                             : recip(half_power(x)),
                 base.type());
}

Tensor float_power(const Tensor& base, const Tensor& exponent) {
  const Tensor x = widened(base);
  Tensor power = pow(x, as_type(exponent, x.type()));
  if (!kIntegers.contains(exponent.type()) || size_of(exponent.type()) <= 2) return power;
  // A large odd exponent is even as a float.
  const Tensor is_odd = cast(bitwise_and(exponent, 1), DataType::Bool);
  return where(logical_and(is_odd, less(x, 0)), -abs(power), power);
}

Tensor integer_power(const Tensor& base, const Tensor& exponent) {
  if (kIntegers.contains(exponent.type())) {
    const DataType type = exponent.type() == DataType::Uint64 ? DataType::Uint64 : DataType::Int64;
    return pow(as_type(base, type), as_type(exponent, type));
  }
  // A whole exponent keeps the digits of the base that a float would lose.
  const Tensor y = widened(exponent);
  const Tensor is_whole = logical_and(equal(round(y), y), less(abs(y), 64));
  return where(is_whole, pow(as_type(base, DataType::Int64), cast(y, DataType::Int64)),
               cast(pow(cast(base, y.type()), y), DataType::Int64));
}

}  // namespace

Tensor mixed_power(const Tensor& base, const Tensor& exponent) {
  if (!kReals.contains(base.type()) || !kReals.contains(exponent.type())) {
    fail(ErrorCode::InvalidType,
         "the base has type {} and the exponent {}; both must be real numbers", base.type(),
         exponent.type());
  }
  if (Tensor power = by_formula(base, exponent); power.defined()) return power;
  if (base.type() == exponent.type()) return pow(base, exponent);
  return as_type(
      kFloats.contains(base.type()) ? float_power(base, exponent) : integer_power(base, exponent),
      base.type());
}

}  // namespace tercet::composites
