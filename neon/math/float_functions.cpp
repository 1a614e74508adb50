#include "neon/math/float_functions.hpp"

#include <algorithm>
#include <array>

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

// Four independent vectors hide the latency of a multiply-add on an in-order core.
constexpr std::size_t kBlock = 4 * kLanes;

struct SquareRoot : NeverRare {
  static HWY_INLINE Floats common(Floats x) { return Sqrt(x); }
};

struct Reciprocal : NeverRare {
  static HWY_INLINE Floats common(Floats x) { return splat(1) / x; }
};

// Stops before the first block that is partial or has a rare lane, and returns how many elements it
// did. With no call in the loop, the constants stay in registers.
template <class Function>
std::size_t map_common_blocks(const float* from, float* to, std::size_t count) {
  const FloatTag d;
  std::size_t done = 0;
  for (; done + kBlock <= count; done += kBlock, from += kBlock, to += kBlock) {
    const Floats x0 = LoadU(d, from);
    const Floats x1 = LoadU(d, from + kLanes);
    const Floats x2 = LoadU(d, from + 2 * kLanes);
    const Floats x3 = LoadU(d, from + 3 * kLanes);
    if constexpr (!std::is_base_of_v<NeverRare, Function>) {
      const Mask is_rare = Or(Or(Function::is_rare(x0), Function::is_rare(x1)),
                              Or(Function::is_rare(x2), Function::is_rare(x3)));
      if (HWY_UNLIKELY(!AllFalse(d, is_rare))) break;
    }
    const Floats y0 = Function::common(x0);
    const Floats y1 = Function::common(x1);
    const Floats y2 = Function::common(x2);
    const Floats y3 = Function::common(x3);
    StoreU(y0, d, to);
    StoreU(y1, d, to + kLanes);
    StoreU(y2, d, to + 2 * kLanes);
    StoreU(y3, d, to + 3 * kLanes);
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

template <class Function>
void map_array(const float* from, float* to, std::size_t count) {
  // Rare inputs come in runs, such as the masked part of a softmax row.
  constexpr std::size_t kRareStretch = 4 * kBlock;
  const std::size_t whole = count - count % kLanes;
  for (std::size_t done = 0; done < whole;) {
    done += map_common_blocks<Function>(from + done, to + done, whole - done);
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
    case ElementOp::Exp: return map_array<math::Exp>;
    case ElementOp::Log: return map_array<math::Log>;
    case ElementOp::Sqrt: return map_array<math::SquareRoot>;
    case ElementOp::Recip: return map_array<math::Reciprocal>;
    case ElementOp::Sin: return map_array<math::Sin>;
    case ElementOp::Cos: return map_array<math::Cos>;
    case ElementOp::Tan: return map_array<math::Tan>;
    case ElementOp::Sinh: return map_array<math::Sinh>;
    case ElementOp::Cosh: return map_array<math::Cosh>;
    case ElementOp::Asin: return map_array<math::Asin>;
    case ElementOp::Acos: return map_array<math::Acos>;
    case ElementOp::Atan: return map_array<math::Atan>;
    case ElementOp::Asinh: return map_array<math::Asinh>;
    case ElementOp::Acosh: return map_array<math::Acosh>;
    case ElementOp::Atanh: return map_array<math::Atanh>;
    case ElementOp::Erf: return map_array<math::Erf>;
    case ElementOp::Sigmoid: return map_array<math::Sigmoid>;
    case ElementOp::Tanh: return map_array<math::Tanh>;
    default: return nullptr;
  }
}

}  // namespace tercet::neon::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tercet::neon {

HWY_EXPORT(choose_float_function);

FloatFunction float_function(ElementOp op) {
  return HWY_DYNAMIC_DISPATCH(choose_float_function)(op);
}

}  // namespace tercet::neon
#endif
