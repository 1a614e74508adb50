#include "weakest_gpu.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>

namespace tercet::testing {
namespace {

using uint = std::uint32_t;
using std::clamp;
using std::max;
using std::min;

thread_local WeakArithmetic weak;

/// Moving one keeps its bits, but arithmetic sees only worked().
struct Float {
  Float() = default;
  constexpr Float(float x) : value(x) {}
  float value = 0;
};

float worked(Float x) {
  if (std::isnormal(x.value)) return x.value;
  return std::isfinite(x.value) ? 0.0F * static_cast<float>(weak.bias) : 1234.5F;
}

/// The float that is furthest from `exact`, on the side of the bias, within `ulps`.
Float off_by(double ulps, double exact) {
  const auto binade =
      std::bit_cast<double>(std::bit_cast<std::uint64_t>(exact) & 0x7ff0000000000000);
  const double limit = exact + weak.bias * ulps * binade * 0x1p-23;
  const auto nearest = static_cast<float>(limit);
  const bool is_beyond = (nearest - limit) * weak.bias > 0;
  return worked(is_beyond ? std::nextafter(nearest, weak.bias * -INFINITY) : nearest);
}

Float operator+(Float a, Float b) { return worked(worked(a) + worked(b)); }
Float operator-(Float a, Float b) { return worked(worked(a) - worked(b)); }
Float operator*(Float a, Float b) { return worked(worked(a) * worked(b)); }
Float operator-(Float a) { return -worked(a); }
Float operator/(Float a, Float b) {
  if (std::abs(b.value) > 0x1p126F) return 0.0F;
  return off_by(2.5, static_cast<double>(worked(a)) / worked(b));
}
bool operator<(Float a, Float b) { return worked(a) < worked(b); }
bool operator>(Float a, Float b) { return b < a; }
bool operator<=(Float a, Float b) { return !(b < a); }

Float multiply_add(Float a, Float b, Float c) {
  return weak.fuses ? Float(worked(std::fma(worked(a), worked(b), worked(c)))) : a * b + c;
}
Float rsqrt(Float x) { return off_by(2, 1 / std::sqrt(static_cast<double>(worked(x)))); }
Float rint(Float x) { return std::rint(worked(x)); }
Float fabs(Float x) { return std::abs(worked(x)); }
Float max(Float a, float b) { return std::max(worked(a), b); }

uint float_bits(Float x) { return std::bit_cast<uint>(x.value); }
Float bits_float(uint bits) { return std::bit_cast<float>(bits); }
int to_int(uint x) { return static_cast<int>(x); }
int to_int(Float x) { return static_cast<int>(worked(x)); }
uint to_uint(int x) { return static_cast<uint>(x); }
uint to_uint(Float x) { return static_cast<uint>(worked(x)); }
Float to_float(int x) { return static_cast<float>(x); }
Float to_float(uint x) { return static_cast<float>(x); }
uint clz(uint x) { return std::countl_zero(x); }
uint mul_hi(uint a, uint b) { return std::uint64_t{a} * b >> 32; }

struct float2 {
  Float x, y;
};
struct uint2 {
  uint x, y;
};
struct uint4 {
  uint x, y, z, w;
};
float2 make_float2(Float x, Float y) { return {x, y}; }
uint2 make_uint2(uint x, uint y) { return {x, y}; }
uint2 operator^(uint2 a, uint2 b) { return {a.x ^ b.x, a.y ^ b.y}; }
uint4 make_uint4(uint x, uint y, uint z, uint w) { return {x, y, z, w}; }

#define STRUCT(name) struct name
#define precise
#ifdef __clang__
#pragma clang diagnostic ignored "-Wkeyword-macro"
#endif
#pragma GCC diagnostic ignored "-Wunused-function"
#define float Float
#include "math/acos.shader"
#include "math/acosh.shader"
#include "math/asin.shader"
#include "math/asinh.shader"
#include "math/atan.shader"
#include "math/atanh.shader"
#include "math/cos.shader"
#include "math/cosh.shader"
#include "math/divide.shader"
#include "math/divide_rounded.shader"
#include "math/erf.shader"
#include "math/exp.shader"
#include "math/log.shader"
#include "math/pow.shader"
#include "math/recip.shader"
#include "math/sigmoid.shader"
#include "math/sin.shader"
#include "math/sinh.shader"
#include "math/sqrt.shader"
#include "math/tan.shader"
#include "math/tanh.shader"
#undef float

template <Float (*Function)(Float)>
float run(float x) {
  return Function(x).value;
}

#define TERCET_LIKE_STD(name)                                       \
  {                                                                 \
#name, run < name##_f32>, [](double x) { return std::name(x); } \
  }
constexpr auto kFunctions = std::to_array<WeakFunction>({
    TERCET_LIKE_STD(acos),
    TERCET_LIKE_STD(acosh),
    TERCET_LIKE_STD(asin),
    TERCET_LIKE_STD(asinh),
    TERCET_LIKE_STD(atan),
    TERCET_LIKE_STD(atanh),
    TERCET_LIKE_STD(cos),
    TERCET_LIKE_STD(cosh),
    TERCET_LIKE_STD(erf),
    TERCET_LIKE_STD(exp),
    TERCET_LIKE_STD(log),
    TERCET_LIKE_STD(sin),
    TERCET_LIKE_STD(sinh),
    TERCET_LIKE_STD(sqrt),
    TERCET_LIKE_STD(tan),
    TERCET_LIKE_STD(tanh),
    {"recip", run<recip_f32>, [](double x) { return 1 / x; }},
    {"sigmoid", run<sigmoid_f32>, [](double x) { return 1 / (1 + std::exp(-x)); }},
});

}  // namespace

void use_arithmetic(const WeakArithmetic& arithmetic) { weak = arithmetic; }

std::span<const WeakFunction> weak_functions() { return kFunctions; }

float weak_divide(float a, float b) { return divide_f32(a, b).value; }
float weak_divide_rounded(float a, float b) { return divide_rounded_f32(a, b).value; }
float weak_pow(float a, float b) { return pow_f32(a, b).value; }

}  // namespace tercet::testing
