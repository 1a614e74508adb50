#include "neon/product/byte_loops.hpp"

#include "core/tensor/types.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "neon/product/byte_loops.cpp"
#include <hwy/foreach_target.h>

#include "neon/vector/transform-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tercet::neon::HWY_NAMESPACE {
namespace {

std::uint32_t flip_and_sum(std::byte* line, std::int64_t count, std::uint8_t flip) {
  constexpr hn::Full128<std::uint8_t> kBytes;
  constexpr hn::Full128<std::uint64_t> kTotals;
  auto totals = hn::Zero(kTotals);
  for (std::int64_t i = 0; i < count; i += product::kLineUnit) {
    auto* const place = reinterpret_cast<std::uint8_t*>(line + i);
    const auto bytes = hn::Xor(hn::LoadU(kBytes, place), hn::Set(kBytes, flip));
    hn::StoreU(bytes, kBytes, place);
    totals = hn::Add(totals, hn::SumsOf8(hn::Xor(bytes, hn::Set(kBytes, 0x80))));
  }
  return hn::GetLane(hn::SumOfLanes(kTotals, totals)) - 128 * count;
}

void subtract_multiple(std::byte* sums, const std::byte* terms, std::uint32_t factor,
                       std::int64_t count) {
  constexpr Tag<std::uint32_t> kTag;
  constexpr std::int64_t kLanes = kVectorLanes<std::uint32_t>;
  auto* const to = reinterpret_cast<std::uint32_t*>(sums);
  const auto* const from = reinterpret_cast<const std::uint32_t*>(terms);
  std::int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes) {
    const auto products = hn::Mul(hn::Set(kTag, factor), hn::LoadU(kTag, from + i));
    hn::StoreU(hn::Sub(hn::LoadU(kTag, to + i), products), kTag, to + i);
  }
  for (; i < count; ++i) to[i] -= factor * from[i];
}

struct FlipSign {
  HWY_INLINE Vector<std::uint8_t> operator()(Vector<std::uint8_t> bytes) const {
    return hn::Xor(bytes, hn::Set(Tag<std::uint8_t>(), 0x80));
  }
};

product::ByteLoops target_byte_loops() {
  return {flip_and_sum, subtract_multiple,
          &Transform<Lanewise<FlipSign>, std::uint8_t, std::uint8_t>::run};
}

}  // namespace
}  // namespace tercet::neon::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tercet::neon {

HWY_EXPORT(target_byte_loops);

product::ByteLoops product::byte_loops() { return HWY_DYNAMIC_DISPATCH(target_byte_loops)(); }

ConvertFunction product::factor_conversion(DataType from, DataType to) {
  if (flip_between(from, to) != 0) return byte_loops().flip_signs;
  const bool are_alike = from == to || (kIntegers.contains(from) && kIntegers.contains(to) &&
                                        size_of(from) == size_of(to));
  return are_alike ? nullptr : convert_function(from, to);
}

}  // namespace tercet::neon
#endif
