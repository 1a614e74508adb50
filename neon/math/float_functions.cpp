#include "neon/math/float_functions.hpp"

#include <algorithm>
#include <array>
#include <numbers>
#include <type_traits>
#include <utility>

#include "neon/math/wide_map.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "neon/math/float_functions.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "neon/math/erf-inl.hpp"
#include "neon/math/exponential-inl.hpp"
#include "neon/math/logarithm-inl.hpp"
#include "neon/math/trigonometry-inl.hpp"
#include "neon/math/vector-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tercet::neon::HWY_NAMESPACE::math {
namespace {

constexpr std::size_t kLanes = hn::MaxLanes(FloatTag());

struct SquareRoot : NeverRare {
  static HWY_INLINE Floats common(Floats x) { return Sqrt(x); }
};

struct Reciprocal : NeverRare {
  static HWY_INLINE Floats common(Floats x) { return splat(1) / x; }
};

template <class... Masks>
HWY_INLINE Mask any_of(Mask first, Masks... others) {
  ((first = Or(first, others)), ...);
  return first;
}

// Stops before the first block that is partial or has a rare lane, and returns how many elements it
// did. With no call in the loop, the constants stay in registers.
template <class Function, std::size_t... kVector>
std::size_t map_common_blocks(const float* from, float* to, std::size_t count,
                              std::index_sequence<kVector...> /*vectors*/) {
  constexpr std::size_t kBlock = sizeof...(kVector) * kLanes;
  const FloatTag d;
  std::size_t done = 0;
  for (; done + kBlock <= count; done += kBlock, from += kBlock, to += kBlock) {
    const Floats x[] = {LoadU(d, from + kVector * kLanes)...};
    if constexpr (!std::is_base_of_v<NeverRare, Function>) {
      if (HWY_UNLIKELY(!AllFalse(d, any_of(Function::is_rare(x[kVector])...)))) break;
    }
    const Floats y[] = {Function::common(x[kVector])...};
    (StoreU(y[kVector], d, to + kVector * kLanes), ...);
  }
  return done;
}

// For any inputs, but only whole vectors.
template <class Function>
HWY_NOINLINE void map_vectors(const float* from, float* to, std::size_t count) {
  for (std::size_t i = 0; i < count; i += kLanes) {
    StoreU(evaluate<Function>(LoadU(FloatTag(), from + i)), FloatTag(), to + i);
  }
}

// Runs less than one vector through a buffer.
HWY_NOINLINE void map_tail(FloatFunction whole, const float* from, float* to, std::size_t count) {
  std::array<float, kLanes> buffer;
  buffer.fill(from[0]);  // Padding of another value could bring in the rare path.
  std::copy_n(from, count, buffer.data());
  whole(buffer.data(), buffer.data(), kLanes);
  std::copy_n(buffer.data(), count, to);
}

// Works on kVectors at once, to hide the latency of a multiply-add on an in-order core. Take the
// most that leave the function's constants in NEON's registers.
template <class Function, std::size_t kVectors>
void map_array(const float* from, float* to, std::size_t count) {
  // Rare inputs come in runs, such as the masked part of a softmax row.
  constexpr std::size_t kRareStretch = 16 * kLanes;
  const std::size_t whole = count - count % kLanes;
  for (std::size_t done = 0; done < whole;) {
    done += map_common_blocks<Function>(from + done, to + done, whole - done,
                                        std::make_index_sequence<kVectors>());
    const std::size_t stretch = std::min(kRareStretch, whole - done);
    if (stretch > 0) map_vectors<Function>(from + done, to + done, stretch);
    done += stretch;
  }
  if (whole < count) map_tail(map_vectors<Function>, from + whole, to + whole, count - whole);
}

}  // namespace
}  // namespace tercet::neon::HWY_NAMESPACE::math

namespace tercet::neon::HWY_NAMESPACE {

FloatFunction choose_float_function(ElementOp op) {
  using math::map_array;
  switch (op) {
    case ElementOp::Exp: return map_array<math::Exp, 4>;
    case ElementOp::Log: return map_array<math::Log, 4>;
    case ElementOp::Sqrt: return map_array<math::SquareRoot, 4>;
    case ElementOp::Recip: return map_array<math::Reciprocal, 4>;
    case ElementOp::Sin: return map_array<math::Sin, 3>;
    case ElementOp::Cos: return map_array<math::Cos, 3>;
    case ElementOp::Tan: return map_array<math::Tan, 3>;
    case ElementOp::Sinh: return map_array<math::Sinh, 3>;
    case ElementOp::Cosh: return map_array<math::Cosh, 3>;
    case ElementOp::Asin: return map_array<math::Asin, 3>;
    case ElementOp::Acos: return map_array<math::Acos, 3>;
    case ElementOp::Atan: return map_array<math::Atan, 2>;
    case ElementOp::Asinh: return map_array<math::Asinh, 2>;
    case ElementOp::Acosh: return map_array<math::Acosh, 2>;
    case ElementOp::Atanh: return map_array<math::Atanh, 3>;
    case ElementOp::Erf: return map_array<math::Erf, 2>;
    case ElementOp::Sigmoid: return map_array<math::Sigmoid, 4>;
    case ElementOp::Tanh: return map_array<math::Tanh, 3>;
    default: return nullptr;
  }
}

FloatFunction choose_silu_function() { return math::map_array<math::Silu, 4>; }
FloatFunction choose_exported_gelu_function() { return math::map_array<math::ExportedGelu, 2>; }

}  // namespace tercet::neon::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tercet::neon {

HWY_EXPORT(choose_float_function);
HWY_EXPORT(choose_silu_function);
HWY_EXPORT(choose_exported_gelu_function);

FloatFunction silu_function() { return HWY_DYNAMIC_DISPATCH(choose_silu_function)(); }
FloatFunction exported_gelu_function() {
  return HWY_DYNAMIC_DISPATCH(choose_exported_gelu_function)();
}

FloatFunction float_function(ElementOp op) {
  return HWY_DYNAMIC_DISPATCH(choose_float_function)(op);
}

UnaryFunction wide_elementary_function(ElementOp op, DataType type) {
  // The exponent is never positive, so a very negative x does not overflow on its way to about
  // zero.
  const auto sigmoid = [](double x) {
    const double small = std::exp(-std::abs(x));
    return (x < 0 ? small : 1) / (1 + small);
  };
  switch (op) {
    case ElementOp::Exp: return on_wide_type(type, [](auto x) { return std::exp(x); });
    case ElementOp::Log: return on_wide_type(type, [](auto x) { return std::log(x); });
    case ElementOp::Sin: return on_wide_angles(type, [](auto x) { return std::sin(x); });
    case ElementOp::Cos: return on_wide_angles(type, [](auto x) { return std::cos(x); });
    case ElementOp::Tan: return on_wide_angles(type, [](auto x) { return std::tan(x); });
    case ElementOp::Sinh: return on_wide_type(type, [](auto x) { return std::sinh(x); });
    case ElementOp::Cosh: return on_wide_type(type, [](auto x) { return std::cosh(x); });
    case ElementOp::Tanh: return on_wide_type(type, [](auto x) { return std::tanh(x); });
    case ElementOp::Asin: return on_wide_type(type, [](auto x) { return std::asin(x); });
    case ElementOp::Acos: return on_wide_type(type, [](auto x) { return std::acos(x); });
    case ElementOp::Atan: return on_wide_type(type, [](auto x) { return std::atan(x); });
    case ElementOp::Asinh: return on_wide_type(type, [](auto x) { return std::asinh(x); });
    case ElementOp::Acosh: return on_wide_type(type, [](auto x) { return std::acosh(x); });
    case ElementOp::Atanh: return on_wide_type(type, [](auto x) { return std::atanh(x); });
    case ElementOp::Erf: return on_wide_type(type, [](double x) { return std::erf(x); });
    case ElementOp::Sigmoid: return on_wide_type(type, sigmoid);
    default: return nullptr;
  }
}

}  // namespace tercet::neon
#endif
