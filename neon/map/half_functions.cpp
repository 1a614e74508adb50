#include "neon/map/half_functions.hpp"

#if defined(__aarch64__)

#include <arm_neon.h>

#include <cstring>

namespace tercet::neon {
namespace {

using Halves = float16x8_t;
constexpr std::size_t kLanes = 8;

[[gnu::always_inline]] inline Halves splat(float x) {
  return vdupq_n_f16(static_cast<float16_t>(x));
}

Halves load_halves(const void* array, std::int64_t index) {
  return vld1q_f16(static_cast<const float16_t*>(array) + index);
}

void store_halves(Halves values, void* array, std::int64_t index) {
  vst1q_f16(static_cast<float16_t*>(array) + index, values);
}

Halves load_first(const void* array, std::size_t index, std::size_t count) {
  Halves values{};
  std::memcpy(&values, static_cast<const float16_t*>(array) + index, count * sizeof(float16_t));
  return values;
}

// Four vectors at a time hide each other's latency on an in-order core.
template <auto kFunction, class... Arrays>
void transform(void* to, std::size_t count, Arrays... from) {
  constexpr std::size_t kVectors = 4;
  std::size_t i = 0;
  for (; i + kVectors * kLanes <= count; i += kVectors * kLanes) {
    Halves results[kVectors];
#pragma GCC unroll 4
    for (std::size_t k = 0; k < kVectors; ++k)
      results[k] = kFunction(load_halves(from, i + k * kLanes)...);
#pragma GCC unroll 4
    for (std::size_t k = 0; k < kVectors; ++k) store_halves(results[k], to, i + k * kLanes);
  }
  for (; i + kLanes <= count; i += kLanes) store_halves(kFunction(load_halves(from, i)...), to, i);
  if (i == count) return;
  const Halves last = kFunction(load_first(from, i, count - i)...);
  std::memcpy(static_cast<float16_t*>(to) + i, &last, (count - i) * sizeof(float16_t));
}

template <ElementOp kOp>
[[gnu::always_inline]] inline Halves combined(Halves a, Halves b) {
  if constexpr (kOp == ElementOp::Add) return vaddq_f16(a, b);
  if constexpr (kOp == ElementOp::Subtract) return vsubq_f16(a, b);
  if constexpr (kOp == ElementOp::Multiply) return vmulq_f16(a, b);
  return kOp == ElementOp::Minimum ? vminq_f16(a, b) : vmaxq_f16(a, b);
}

template <ElementOp kOp>
void combine(const void* a, const void* b, void* to, std::size_t count) {
  transform<combined<kOp>>(to, count, a, b);
}

// With e = exp(-|x|), it is 1 / (1 + e), times e below zero. Where e would be subnormal it is 0.
[[gnu::always_inline]] inline Halves sigmoid(Halves x) {
  // The sum has no bits for a fraction, and its low five are the exponent field of 2^-n.
  constexpr float kMagic = 1536 + 15;
  const Halves magnitude = vminq_f16(vabsq_f16(x), splat(10.4F));
  const Halves shifted = vfmsq_f16(splat(kMagic), magnitude, splat(1.442695F));
  const Halves n = vsubq_f16(shifted, splat(kMagic));
  const Halves power = vreinterpretq_f16_u16(vshlq_n_u16(vreinterpretq_u16_f16(shifted), 10));
  // ln 2 in two parts. What is left is within ln 2 / 2 of zero.
  const Halves r = vfmaq_f16(vfmaq_f16(magnitude, n, splat(0.693359375F)), n, splat(-0.000212194F));
  const Halves series = vfmaq_f16(splat(-1), r, vfmaq_f16(splat(0.504F), r, splat(-0.1676F)));
  const Halves e = vfmaq_f16(power, vmulq_f16(power, r), series);
  return vdivq_f16(vbslq_f16(vcltzq_f16(x), e, splat(1)), vaddq_f16(e, splat(1)));
}

template <int kTaps>
void fold_vectors(const pooling::Fold fold) {
  const std::int64_t taps = kTaps > 0 ? kTaps : fold.taps;
  const auto fold_one = [&](std::int64_t from, std::int64_t to) {
    Halves most = load_halves(fold.from, from);
#pragma GCC unroll 2
    for (std::int64_t tap = 1; tap < taps; ++tap)
      most = vmaxq_f16(most, load_halves(fold.from, from + tap * fold.tap_step));
    store_halves(most, fold.to, to);
  };
  const std::int64_t last = fold.length - std::int64_t{kLanes};
  for (std::int64_t row = 0; row < fold.rows; ++row) {
    for (std::int64_t i = 0; i < last; i += kLanes)
      fold_one(row * fold.from_step + i, row * fold.to_step + i);
    fold_one(row * fold.from_step + last, row * fold.to_step + last);
  }
}

}  // namespace

BinaryFunction half_binary_function(ElementOp op) {
  switch (op) {
    using enum ElementOp;
    case Add: return combine<Add>;
    case Subtract: return combine<Subtract>;
    case Multiply: return combine<Multiply>;
    case Minimum: return combine<Minimum>;
    case Maximum: return combine<Maximum>;
    default: return nullptr;
  }
}

void half_sigmoid(const void* x, void* to, std::size_t count) { transform<sigmoid>(to, count, x); }

void fold_half_maxima(const pooling::Fold& fold) {
  if (fold.length == 0) return;
  if (fold.taps == 2) return fold_vectors<2>(fold);
  if (fold.taps == 3) return fold_vectors<3>(fold);
  if (fold.taps > 0) return fold_vectors<0>(fold);
  const std::int64_t last = fold.length - std::int64_t{kLanes};
  for (std::int64_t row = 0; row < fold.rows; ++row) {
    for (std::int64_t i = 0; i < fold.length; i += kLanes)
      store_halves(splat(-__builtin_inff()), fold.to, row * fold.to_step + (i < last ? i : last));
  }
}

}  // namespace tercet::neon

#endif
