// The functions of one tensor's elements. NaN, infinities and the sign of zero follow C99 Annex F.
#pragma once

#include <array>
#include <utility>

#include "tercet/tensor.hpp"

#pragma GCC visibility push(default)
namespace tercet {

/// Names and numbers are TensorRT's.
enum class UnaryOp {
  Exp = 0,
  Log = 1,
  Sqrt = 2,
  Recip = 3,
  Abs = 4,
  Neg = 5,
  Sin = 6,
  Cos = 7,
  Tan = 8,
  Sinh = 9,
  Cosh = 10,
  Asin = 11,
  Acos = 12,
  Atan = 13,
  Asinh = 14,
  Acosh = 15,
  Atanh = 16,
  Ceil = 17,
  Floor = 18,
  Erf = 19,
  Not = 20,
  Sign = 21,
  Round = 22,
  IsInf = 23,
  IsNaN = 24,
};

Tensor unary(UnaryOp op, const Tensor& x);

inline Tensor exp(const Tensor& x) { return unary(UnaryOp::Exp, x); }
inline Tensor log(const Tensor& x) { return unary(UnaryOp::Log, x); }
inline Tensor sqrt(const Tensor& x) { return unary(UnaryOp::Sqrt, x); }
inline Tensor recip(const Tensor& x) { return unary(UnaryOp::Recip, x); }
inline Tensor abs(const Tensor& x) { return unary(UnaryOp::Abs, x); }
inline Tensor neg(const Tensor& x) { return unary(UnaryOp::Neg, x); }
inline Tensor sin(const Tensor& x) { return unary(UnaryOp::Sin, x); }
inline Tensor cos(const Tensor& x) { return unary(UnaryOp::Cos, x); }
inline Tensor tan(const Tensor& x) { return unary(UnaryOp::Tan, x); }
inline Tensor sinh(const Tensor& x) { return unary(UnaryOp::Sinh, x); }
inline Tensor cosh(const Tensor& x) { return unary(UnaryOp::Cosh, x); }
inline Tensor asin(const Tensor& x) { return unary(UnaryOp::Asin, x); }
inline Tensor acos(const Tensor& x) { return unary(UnaryOp::Acos, x); }
inline Tensor atan(const Tensor& x) { return unary(UnaryOp::Atan, x); }
inline Tensor asinh(const Tensor& x) { return unary(UnaryOp::Asinh, x); }
inline Tensor acosh(const Tensor& x) { return unary(UnaryOp::Acosh, x); }
inline Tensor atanh(const Tensor& x) { return unary(UnaryOp::Atanh, x); }
inline Tensor ceil(const Tensor& x) { return unary(UnaryOp::Ceil, x); }
inline Tensor floor(const Tensor& x) { return unary(UnaryOp::Floor, x); }
inline Tensor erf(const Tensor& x) { return unary(UnaryOp::Erf, x); }
inline Tensor logical_not(const Tensor& x) { return unary(UnaryOp::Not, x); }
inline Tensor sign(const Tensor& x) { return unary(UnaryOp::Sign, x); }
inline Tensor round(const Tensor& x) { return unary(UnaryOp::Round, x); }
inline Tensor isinf(const Tensor& x) { return unary(UnaryOp::IsInf, x); }
inline Tensor isnan(const Tensor& x) { return unary(UnaryOp::IsNaN, x); }

namespace detail {

/// What each gives. The Python module has a function for each line.
inline constexpr auto kUnarySummaries = std::to_array<std::pair<UnaryOp, const char*>>({
    {UnaryOp::Exp, "e to the power of x."},
    {UnaryOp::Log, "The natural logarithm."},
    {UnaryOp::Sqrt, "The square root."},
    {UnaryOp::Recip, "1 / x."},
    {UnaryOp::Abs, "The magnitude, which is real for a complex x."},
    {UnaryOp::Neg, "-x."},
    {UnaryOp::Sin, "The sine."},
    {UnaryOp::Cos, "The cosine."},
    {UnaryOp::Tan, "The tangent."},
    {UnaryOp::Sinh, "The hyperbolic sine."},
    {UnaryOp::Cosh, "The hyperbolic cosine."},
    {UnaryOp::Asin, "The inverse sine."},
    {UnaryOp::Acos, "The inverse cosine."},
    {UnaryOp::Atan, "The inverse tangent."},
    {UnaryOp::Asinh, "The inverse hyperbolic sine."},
    {UnaryOp::Acosh, "The inverse hyperbolic cosine."},
    {UnaryOp::Atanh, "The inverse hyperbolic tangent."},
    {UnaryOp::Ceil, "Rounds up."},
    {UnaryOp::Floor, "Rounds down."},
    {UnaryOp::Erf, "The error function."},
    {UnaryOp::Not, "Negates bools."},
    {UnaryOp::Sign, "-1, 0 or 1, and NaN for NaN."},
    {UnaryOp::Round, "Rounds to the nearest, and ties to even."},
    {UnaryOp::IsInf, "Whether each element is infinite."},
    {UnaryOp::IsNaN, "Whether each element is NaN."},
});

}  // namespace detail
}  // namespace tercet
#pragma GCC visibility pop
