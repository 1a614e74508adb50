#include "neon/quantized/row_rounding.hpp"

#include <bit>
#include <cmath>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "neon/quantized/row_rounding.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tercet::neon::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<float> kFloatTag;
constexpr hn::RebindToSigned<decltype(kFloatTag)> kIntegerTag;
constexpr std::int64_t kLanes = hn::MaxLanes(kFloatTag);
constexpr float kLargestByte = 127;

// By their bits, so that a NaN is the largest.
float largest_magnitude(const float* from, std::int64_t count) {
  auto largest = Zero(kIntegerTag);
  for (std::int64_t i = 0; i < count; i += kLanes)
    largest = Max(largest, BitCast(kIntegerTag, Abs(LoadU(kFloatTag, from + i))));
  return std::bit_cast<float>(GetLane(MaxOfLanes(kIntegerTag, largest)));
}

// Returns the sum of the bytes.
std::int32_t round_block(const float* from, std::int64_t count, float factor, std::int8_t* to) {
  const hn::Rebind<std::int8_t, decltype(kFloatTag)> bytes;
  auto sum = Zero(kIntegerTag);
  for (std::int64_t i = 0; i < count; i += kLanes) {
    const auto wholes = NearestInt(LoadU(kFloatTag, from + i) * Set(kFloatTag, factor));
    sum += wholes;
    StoreU(DemoteTo(bytes, wholes), bytes, to + i);
  }
  return GetLane(SumOfLanes(kIntegerTag, sum));
}

void part_even_from_odd(std::int8_t* bytes, std::int64_t count) {
  constexpr hn::Full128<std::int8_t> kTag;
  alignas(16) static constexpr std::int8_t kOrder[] = {0, 2,  4,  6,  1, 3,  5,  7,
                                                       8, 10, 12, 14, 9, 11, 13, 15};
  for (std::int64_t i = 0; i < count; i += std::ssize(kOrder))
    StoreU(TableLookupBytes(LoadU(kTag, bytes + i), Load(kTag, kOrder)), kTag, bytes + i);
}

void round_row(const quantized::RowToRound& job) {
  // The factor for a smaller block would overflow, so that counts as zeros.
  constexpr float kLeastLargest = 0x1p-120F;
  for (std::int64_t block = 0; block < job.blocks; ++block)
    job.facts[block].scale = largest_magnitude(job.from + block * job.block_terms, job.block_terms);
  for (std::int64_t block = 0; block < job.blocks; ++block) {
    const std::int64_t first = block * job.block_terms;
    const float largest = job.facts[block].scale;
    const float scale = largest * (1 / kLargestByte);
    if (!(largest >= kLeastLargest && largest <= hwy::HighestValue<float>())) {
      std::fill_n(job.bytes + first, job.block_terms, 0);
      job.facts[block] = {scale, 0, 0};
      continue;
    }
    const std::int32_t sum =
        round_block(job.from + first, job.block_terms, kLargestByte / largest, job.bytes + first);
    job.facts[block] = {scale, sum * job.start_factor, static_cast<float>(sum) * scale};
  }
  if (job.parts_even_from_odd) part_even_from_odd(job.bytes, job.blocks * job.block_terms);
}

void quantize_in_place(float* row, std::int64_t count) {
  auto lows = Zero(kFloatTag);
  auto highs = lows;
  for (std::int64_t i = 0; i < count; i += kLanes) {
    lows = Min(lows, LoadU(kFloatTag, row + i));
    highs = Max(highs, LoadU(kFloatTag, row + i));
  }
  const float low = GetLane(MinOfLanes(kFloatTag, lows));
  const float range = GetLane(MaxOfLanes(kFloatTag, highs)) - low;
  const float step = range == 0 ? 1 : range / UINT8_MAX;
  if (!std::isfinite(largest_magnitude(row, count)) || !std::isfinite(range) || step == 0) {
    std::fill_n(row, count, step == 0 ? 0 : std::numeric_limits<float>::quiet_NaN());
    return;
  }
  const auto least = Set(kFloatTag, std::max<float>(std::nearbyint(low / step), -UINT8_MAX));
  const auto most = least + Set(kFloatTag, UINT8_MAX);
  const auto steps = Set(kFloatTag, step);
  for (std::int64_t i = 0; i < count; i += kLanes)
    StoreU(Clamp(Round(LoadU(kFloatTag, row + i) / steps), least, most) * steps, kFloatTag,
           row + i);
}

quantized::RoundRow choose_round_row() { return round_row; }
quantized::QuantizeInPlace choose_quantize_in_place() { return quantize_in_place; }

}  // namespace
}  // namespace tercet::neon::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tercet::neon {

HWY_EXPORT(choose_round_row);
HWY_EXPORT(choose_quantize_in_place);

quantized::QuantizeInPlace quantized::quantize_in_place_function() {
  return HWY_DYNAMIC_DISPATCH(choose_quantize_in_place)();
}

quantized::RoundRow quantized::round_row_function() {
  return HWY_DYNAMIC_DISPATCH(choose_round_row)();
}

}  // namespace tercet::neon
#endif
