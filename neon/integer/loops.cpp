#include "neon/integer/loops.hpp"

#include <cstring>

#if defined(__aarch64__)
#include <asm/hwcap.h>
#include <sys/auxv.h>
#endif

#include "neon/gemm/multiply.hpp"
#include "neon/integer/multiply.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "neon/integer/loops.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tercet::neon::integer::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <class Tag>
HWY_INLINE auto load_flipped(Tag tag, const std::byte* from, std::uint8_t flip) {
  return hn::Xor(hn::LoadU(tag, reinterpret_cast<const std::uint8_t*>(from)), hn::Set(tag, flip));
}

std::uint32_t flip_and_sum(std::byte* line, std::int64_t count, std::uint8_t flip) {
  constexpr hn::Full128<std::uint8_t> kBytes;
  constexpr hn::Full128<std::uint64_t> kTotals;
  auto totals = hn::Zero(kTotals);
  for (std::int64_t i = 0; i < count; i += kLineUnit) {
    const auto bytes = load_flipped(kBytes, line + i, flip);
    hn::StoreU(bytes, kBytes, reinterpret_cast<std::uint8_t*>(line + i));
    totals = hn::Add(totals, hn::SumsOf8(hn::Xor(bytes, hn::Set(kBytes, 0x80))));
  }
  return hn::GetLane(hn::SumOfLanes(kTotals, totals)) - 128 * count;
}

template <int kLanes = hn::MaxLanes(hn::ScalableTag<std::uint8_t>())>
void interleave(gemm::Source from, std::int64_t words, std::int64_t columns, std::uint8_t flip,
                std::byte* panel) {
  if constexpr (kLanes > kLineUnit) {
    if (columns % kLanes != 0) return interleave<kLineUnit>(from, words, columns, flip, panel);
  }
  constexpr hn::CappedTag<std::uint8_t, kLanes> kTag;
  auto* to = reinterpret_cast<std::uint8_t*>(panel);
  for (std::int64_t row = 0; row < words * kWordBytes; row += kWordBytes) {
    for (std::int64_t column = 0; column < columns; column += kLanes, to += kLanes * kWordBytes) {
      hn::StoreInterleaved4(load_flipped(kTag, from.address(row) + column, flip),
                            load_flipped(kTag, from.address(row + 1) + column, flip),
                            load_flipped(kTag, from.address(row + 2) + column, flip),
                            load_flipped(kTag, from.address(row + 3) + column, flip), kTag, to);
    }
  }
}

void correct(const Correction& job) {
  constexpr hn::ScalableTag<std::uint32_t> kTag;
  const auto [sums, row_terms, row_zeros, column_zeros, column_sums, rows, columns] = job;
  for (std::int64_t row = 0; row < rows; ++row) {
    auto* line = reinterpret_cast<std::uint32_t*>(sums.address(row));
    const auto term = hn::Set(kTag, row_terms[row]);
    const auto zero = hn::Set(kTag, row_zeros[row]);
    for (std::int64_t i = 0; i < columns; i += hn::MaxLanes(kTag)) {
      auto sum =
          hn::Sub(hn::LoadU(kTag, line + i), hn::Mul(term, hn::LoadU(kTag, column_zeros + i)));
      sum = hn::Sub(sum, hn::Mul(zero, hn::LoadU(kTag, column_sums + i)));
      hn::StoreU(sum, kTag, line + i);
    }
  }
}

void subtract(const std::byte* from, std::int64_t count, std::byte zero, std::uint8_t flip,
              std::int16_t* to) {
  constexpr hn::CappedTag<std::int16_t, kLineUnit> kTag;
  constexpr hn::Rebind<std::uint8_t, decltype(kTag)> kBytes;
  const auto zeros = hn::Set(kTag, static_cast<std::int16_t>(std::to_integer<int>(zero) ^ flip));
  for (std::int64_t i = 0; i < count; i += hn::MaxLanes(kTag)) {
    const auto values = hn::PromoteTo(kTag, load_flipped(kBytes, from + i, flip));
    hn::StoreU(hn::Sub(values, zeros), kTag, to + i);
  }
}

using SumTag = hn::ScalableTag<std::int32_t>;
using Sums = hn::Vec<SumTag>;

HWY_INLINE Sums add_products(Sums sums, const std::int16_t* values, std::int16_t weight) {
  const auto narrow = hn::LoadU(hn::Rebind<std::int16_t, SumTag>(), values);
#if HWY_ARCH_ARM
  return Sums(vmlal_n_s16(sums.raw, narrow.raw, weight));
#else
  return hn::Add(sums, hn::Mul(hn::PromoteTo(SumTag(), narrow), hn::Set(SumTag(), weight)));
#endif
}

// Filters from `first` on, in runs of kVectors and then in ever shorter ones.
template <int kVectors>
void filter_from(const Filtering& job, std::int64_t first) {
  constexpr std::int64_t kLanes = hn::MaxLanes(SumTag());
  constexpr std::int64_t kRun = kVectors * kLanes;
  for (; first + kRun <= job.count; first += kRun) {
    Sums sums[kVectors];
#pragma GCC unroll 8
    for (Sums& sum : sums) sum = hn::Zero(SumTag());
    for (std::size_t tap = 0; tap < job.offsets.size(); ++tap) {
      const std::int16_t* values = job.values + first + job.offsets[tap];
#pragma GCC unroll 8
      for (int i = 0; i < kVectors; ++i) {
        sums[i] = add_products(sums[i], values + i * kLanes, job.weights[tap]);
      }
    }
#pragma GCC unroll 8
    for (int i = 0; i < kVectors; ++i) hn::StoreU(sums[i], SumTag(), job.sums + first + i * kLanes);
  }
  if constexpr (kRun > gemm::kFilterUnit) filter_from<kVectors / 2>(job, first);
}

void filter(const Filtering& job) { filter_from<8>(job, 0); }

using FloatTag = hn::ScalableTag<float>;
using ByteTag = hn::Rebind<std::uint8_t, SumTag>;

template <bool kByColumn, class Tag, class T>
HWY_INLINE auto term_at(Tag tag, const T* values, std::int64_t row, std::int64_t column) {
  return kByColumn ? hn::LoadU(tag, values + column) : hn::Set(tag, values[row]);
}

template <bool kByColumn, bool kDivides>
HWY_INLINE auto requantized(const Requantization& job, std::int64_t row, std::int64_t column) {
  constexpr FloatTag kFloats;
  const auto* sums = reinterpret_cast<const std::int32_t*>(job.sums.address(row)) + column;
  auto x = hn::ConvertTo(kFloats,
                         hn::Add(hn::LoadU(SumTag(), sums),
                                 term_at<kByColumn>(SumTag(), job.integer_biases, row, column)));
  x = hn::Mul(x, term_at<kByColumn>(kFloats, job.scales, row, column));
  x = hn::Add(x, term_at<kByColumn>(kFloats, job.biases, row, column));
  const auto is_number = hn::RebindMask(SumTag(), hn::Eq(x, x));
  if constexpr (kDivides) x = hn::Div(x, hn::Set(kFloats, job.rounding.divisor));
  x = hn::Max(x, hn::Set(kFloats, job.rounding.low));
  x = hn::Min(x, hn::Set(kFloats, job.rounding.high));
  const auto whole = hn::Add(hn::NearestInt(x), hn::Set(SumTag(), job.rounding.zero_point));
  return hn::TruncateTo(
      ByteTag(), hn::BitCast(hn::RebindToUnsigned<SumTag>(), hn::IfThenElseZero(is_number, whole)));
}

// By value, so that no store of bytes can be taken to change it.
template <bool kByColumn, bool kDivides>
void requantize_rows(const Requantization job) {
  constexpr std::int64_t kLanes = hn::MaxLanes(SumTag());
  const std::int64_t last = job.columns - kLanes;
  for (std::int64_t row = 0; row < job.rows; ++row) {
    auto* __restrict to = reinterpret_cast<std::uint8_t*>(job.result.address(row));
    if (last < 0) {
      std::uint8_t bytes[kLanes];
      hn::StoreU(requantized<kByColumn, kDivides>(job, row, 0), ByteTag(), bytes);
      std::memcpy(to, bytes, job.columns);
      continue;
    }
    for (std::int64_t i = 0; i < job.columns; i += kLanes) {
      const std::int64_t column = std::min(i, last);  // The last vector overlaps the one before.
      hn::StoreU(requantized<kByColumn, kDivides>(job, row, column), ByteTag(), to + column);
    }
  }
}

void requantize(const Requantization& job) {
  const bool divides = job.rounding.divisor != 1;
  if (job.varies_by_column) {
    return divides ? requantize_rows<true, true>(job) : requantize_rows<true, false>(job);
  }
  return divides ? requantize_rows<false, true>(job) : requantize_rows<false, false>(job);
}

Loops target_loops() { return {flip_and_sum, interleave<>, correct, subtract, filter, requantize}; }

// On x86 it follows Highway's target, so that a test can hold a machine to AVX2.
Multiplier target_multiplier() {
#if HWY_ARCH_ARM
  return (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0 ? sdot_multiplier() : smlal_multiplier();
#elif HWY_TARGET == HWY_AVX3
  return __builtin_cpu_supports("avx512vnni") ? vnni_multiplier() : pmaddwd_multiplier();
#else
  return pmaddwd_multiplier();
#endif
}

}  // namespace
}  // namespace tercet::neon::integer::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tercet::neon::integer {
namespace {

HWY_EXPORT(target_loops);
HWY_EXPORT(target_multiplier);

}  // namespace

Loops loops() { return HWY_DYNAMIC_DISPATCH(target_loops)(); }

Multiplier best_multiplier() { return HWY_DYNAMIC_DISPATCH(target_multiplier)(); }

}  // namespace tercet::neon::integer
#endif
