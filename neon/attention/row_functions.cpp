#include "neon/attention/row_functions.hpp"

#include "core/kernels/attention_shape.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "neon/attention/row_functions.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "neon/math/exponential-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tercet::neon::HWY_NAMESPACE::math {
namespace {

using attention::Dots;
using attention::kBlockKeys;
using attention::Scores;

constexpr FloatTag kTag;
constexpr std::int64_t kLanes = hn::MaxLanes(kTag);
constexpr std::int64_t kLineBytes = 64;

constexpr float kBiasedRounder = kRounder + kExponentBias;
constexpr Constants<6> kAddends{kBiasedRounder, kExpm1[3], kExpm1[2], kExpm1[1], kExpm1[0], 1};

// NEON's fmla overwrites its addend. A copy of a register would take a vector pipe's time, and a
// load does not.
template <int kIndex>
HWY_INLINE Floats addend() {
#if HWY_ARCH_ARM
  static constexpr float kValue = kAddends[kIndex];
  static constexpr float32x4_t kVector{kValue, kValue, kValue, kValue};
  float32x4_t vector;
  asm volatile("ldr %q0, [%1]" : "=w"(vector) : "r"(&kVector));
  return Floats(vector);
#else
  return splat(kAddends[kIndex]);
#endif
}

// e^x for x up to 0, each step on all the vectors, which overlaps their latencies. Nothing
// subnormal comes of it. One part of ln 2 will do, since x is no more precise than that.
template <int kCount>
HWY_INLINE void exponentiate(Floats (&x)[kCount]) {
  Floats powers[kCount];
  Floats sums[kCount];
  const auto each = [](const auto& step) HWY_ATTR {
#pragma GCC unroll 4
    for (int i = 0; i < kCount; ++i) step(i);
  };
  each([&](int i) HWY_ATTR {
    const Floats rounded = MulAdd(x[i], splat(kLog2E), addend<0>());
    const Floats power = from_bits(hn::ShiftLeft<kFractionBits>(bits_of(rounded)));
    const Mask is_negligible = x[i] < splat(-87);
    powers[i] = IfThenZeroElse(is_negligible, power);
    x[i] = IfThenZeroElse(is_negligible,
                          NegMulAdd(rounded - splat(kBiasedRounder), splat(kLn2[0]), x[i]));
  });
  each([&](int i) HWY_ATTR { sums[i] = MulAdd(x[i], splat(kExpm1[4]), addend<1>()); });
  each([&](int i) HWY_ATTR { sums[i] = MulAdd(x[i], sums[i], addend<2>()); });
  each([&](int i) HWY_ATTR { sums[i] = MulAdd(x[i], sums[i], addend<3>()); });
  each([&](int i) HWY_ATTR { sums[i] = MulAdd(x[i], sums[i], addend<4>()); });
  each([&](int i) HWY_ATTR { sums[i] = MulAdd(x[i], sums[i], addend<5>()); });
  each([&](int i) HWY_ATTR { x[i] = MulAdd(x[i] * sums[i], powers[i], powers[i]); });
}

HWY_INLINE Floats weight_of(Floats x) {
  Floats one[] = {x};
  exponentiate(one);
  return one[0];
}

void cap_and_bias(const Scores& job, std::int64_t row, std::int64_t padded) {
  float* const scores = job.scores + row * kBlockKeys;
  for (std::int64_t i = 0; job.softcap != 0 && i < padded; i += kLanes)
    Store(Tanh::common(Load(kTag, scores + i)) * splat(job.softcap), kTag, scores + i);
  if (job.biases == nullptr) return;
  const float* const biases = job.biases[row];
#pragma GCC unroll 4
  for (std::int64_t i = 0; i < padded; i += kLanes) {
    const Floats bias = LoadU(kTag, biases + i);
    Store(IfThenZeroElse(bias < splat(kSwallowingBias), Load(kTag, scores + i)) + bias, kTag,
          scores + i);
  }
}

void hide_unseen(float* scores, product::Range seen, std::int64_t padded) {
  const Floats hidden = splat(-kInfinity);
  for (std::int64_t i = 0; i < seen.first; i += kLanes)
    Store(IfThenElse(FirstN(kTag, seen.first - i), hidden, Load(kTag, scores + i)), kTag,
          scores + i);
  for (std::int64_t i = seen.end() / kLanes * kLanes; i < padded; i += kLanes) {
    const Mask is_seen = FirstN(kTag, std::max<std::int64_t>(seen.end() - i, 0));
    Store(IfThenElse(is_seen, Load(kTag, scores + i), hidden), kTag, scores + i);
  }
}

// A NaN may be missed here, but not in the total of the weights.
float largest_of(const float* scores, std::int64_t padded, float before) {
  Floats even = splat(before);
  Floats odd = Load(kTag, scores + padded - kLanes);
  for (std::int64_t i = 0; i + kLanes < padded; i += 2 * kLanes) {
    even = Max(even, Load(kTag, scores + i));
    odd = Max(odd, Load(kTag, scores + i + kLanes));
  }
  return GetLane(MaxOfLanes(kTag, Max(even, odd)));
}

// From `i` on, in steps of kVectors and then of fewer. It returns their sums.
template <int kVectors>
HWY_INLINE Floats to_weights(float* scores, std::int64_t i, std::int64_t padded, Floats origin) {
  Floats total = Zero(kTag);
  for (; i + kVectors * kLanes <= padded; i += kVectors * kLanes) {
    Floats weights[kVectors];
#pragma GCC unroll 4
    for (int k = 0; k < kVectors; ++k) weights[k] = Load(kTag, scores + i + k * kLanes) - origin;
    exponentiate(weights);
#pragma GCC unroll 4
    for (int k = 0; k < kVectors; ++k) Store(weights[k], kTag, scores + i + k * kLanes);
#pragma GCC unroll 4
    for (int k = 1; k < kVectors; ++k) weights[0] += weights[k];
    total += weights[0];
  }
  if constexpr (kVectors > 1) total += to_weights<kVectors / 2>(scores, i, padded, origin);
  return total;
}

// Each step goes through all rows before the next, so that short rows overlap in the pipeline.
void weigh(const Scores& job) {
  const std::int64_t rows = std::ssize(job.seen);
  const std::int64_t padded = product::round_up(job.keys, kLanes);
  HWY_ALIGN float origins[product::round_up(attention::kStripRows, kLanes)];
  HWY_ALIGN float factors[std::size(origins)]{};
  for (std::int64_t row = 0; row < rows; ++row) {
    cap_and_bias(job, row, padded);
    hide_unseen(job.scores + row * kBlockKeys, job.seen[row], padded);
  }
  for (std::int64_t row = 0; row < rows; ++row) {
    const float largest = largest_of(job.scores + row * kBlockKeys, padded, job.largest[row]);
    origins[row] = largest == -kInfinity ? 0 : largest;
    factors[row] = job.largest[row] - origins[row];
    job.largest[row] = largest;
  }
  for (std::int64_t row = 0; row < rows; row += kLanes)
    Store(weight_of(Load(kTag, factors + row)), kTag, factors + row);
  for (std::int64_t row = 0; row < rows; ++row) {
    const bool has_sums = job.totals[row] != 0;
    const Floats totals =
        to_weights<4>(job.scores + row * kBlockKeys, 0, padded, splat(origins[row]));
    job.totals[row] = job.totals[row] * factors[row] + GetLane(SumOfLanes(kTag, totals));
    if (!has_sums || factors[row] == 1) continue;
    float* const sums = job.sums + row * job.sums_pitch;
    for (std::int64_t i = 0; i < job.sums_pitch; i += kLanes)
      Store(Load(kTag, sums + i) * splat(factors[row]), kTag, sums + i);
  }
}

// The sums of neighbouring lanes: those of `low`, and then those of `high`.
HWY_INLINE Floats pair_sums(Floats low, Floats high) {
  return ConcatEven(kTag, high, low) + ConcatOdd(kTag, high, low);
}

// The products with kKeys keys, each spread over kLanes / kKeys neighbouring lanes.
template <int kKeys>
HWY_INLINE Floats dots_with(const float* query, const float* const* keys, std::int64_t depth) {
  if constexpr (kKeys > 4) {
    return pair_sums(dots_with<kKeys / 2>(query, keys, depth),
                     dots_with<kKeys / 2>(query, keys + kKeys / 2, depth));
  } else {
    Floats sums[4] = {Zero(kTag), Zero(kTag), Zero(kTag), Zero(kTag)};
#pragma GCC unroll 4
    for (std::int64_t i = 0; i < depth; i += kLanes) {
      const Floats terms = Load(kTag, query + i);
#pragma GCC unroll 4
      for (int k = 0; k < 4; ++k) sums[k] = MulAdd(terms, LoadU(kTag, keys[k] + i), sums[k]);
    }
    return pair_sums(pair_sums(sums[0], sums[1]), pair_sums(sums[2], sums[3]));
  }
}

HWY_INLINE void prefetch(const std::byte* from, std::int64_t bytes) {
#pragma GCC unroll 4
  for (std::int64_t i = 0; i < bytes; i += kLineBytes) __builtin_prefetch(from + i, 0, 2);
}

// A head's keys lie apart where the heads are interleaved, which hides them from the processor's
// own prefetcher.
void multiply(const Dots& job) {
  constexpr std::int64_t kKeysAhead = 16;
  for (std::int64_t first = 0; first < job.key_count; first += kLanes) {
    const float* keys[kLanes];
    for (std::int64_t k = 0; k < kLanes; ++k) {
      const std::int64_t key = std::min(first + k, job.key_count - 1);
      keys[k] = reinterpret_cast<const float*>(job.keys.address(key));
      prefetch(job.keys.address(key + kKeysAhead), job.depth * sizeof(float));
      prefetch(job.upcoming.address(key), job.upcoming_bytes);
    }
    for (std::int64_t row = 0; row < job.rows; ++row) {
      Store(dots_with<kLanes>(job.queries + row * job.depth, keys, job.depth), kTag,
            job.scores + row * kBlockKeys + first);
    }
  }
}

bool are_at_most(const float* from, std::int64_t count, float limit) {
  for (std::int64_t i = 0; i < count; i += kLanes) {
    if (!AllTrue(kTag, LoadU(kTag, from + i) <= splat(limit))) return false;
  }
  return true;
}

void scale(const float* from, float factor, float* to, std::int64_t count) {
  std::int64_t i = 0;
#pragma GCC unroll 4
  for (; i + kLanes <= count; i += kLanes)
    StoreU(LoadU(kTag, from + i) * splat(factor), kTag, to + i);
  for (; i < count; ++i) to[i] = from[i] * factor;
}

void add_scaled(const float* from, float factor, float* to, std::int64_t count) {
  std::int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes)
    StoreU(MulAdd(LoadU(kTag, from + i), splat(factor), LoadU(kTag, to + i)), kTag, to + i);
  for (; i < count; ++i) to[i] += from[i] * factor;
}

void biases_of(const std::uint8_t* from, float* to, std::int64_t count) {
  const hn::Rebind<std::uint8_t, FloatTag> bytes;
  for (std::int64_t i = 0; i < count; i += kLanes) {
    const auto is_hidden = PromoteTo(WordTag(), LoadU(bytes, from + i)) == Zero(WordTag());
    StoreU(IfThenElseZero(RebindMask(kTag, is_hidden), splat(-kInfinity)), kTag, to + i);
  }
}

}  // namespace
}  // namespace tercet::neon::HWY_NAMESPACE::math

namespace tercet::neon::HWY_NAMESPACE {

attention::RowFunctions attention_functions() {
  return {math::kLanes, math::weigh,      math::multiply, math::are_at_most,
          math::scale,  math::add_scaled, math::biases_of};
}

}  // namespace tercet::neon::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tercet::neon {

HWY_EXPORT(attention_functions);

attention::RowFunctions attention::row_functions() {
  return HWY_DYNAMIC_DISPATCH(attention_functions)();
}

}  // namespace tercet::neon
#endif
