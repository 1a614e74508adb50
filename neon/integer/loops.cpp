#include "neon/gemm/unrolling.hpp"
// Only now, so that its setting holds for them too.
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
#if HWY_ARCH_ARM
  const uint8x16_t zeros = vdupq_n_u8(std::to_integer<int>(zero) ^ flip);
#pragma GCC unroll 4
  for (std::int64_t i = 0; i < count; i += kLineUnit) {
    const uint8x16_t bytes = load_flipped(hn::Full128<std::uint8_t>(), from + i, flip).raw;
    vst1q_s16(to + i, vreinterpretq_s16_u16(vsubl_u8(vget_low_u8(bytes), vget_low_u8(zeros))));
    vst1q_s16(to + i + 8, vreinterpretq_s16_u16(vsubl_high_u8(bytes, zeros)));
  }
#else
  constexpr hn::CappedTag<std::int16_t, kLineUnit> kTag;
  constexpr hn::Rebind<std::uint8_t, decltype(kTag)> kBytes;
  const auto zeros = hn::Set(kTag, static_cast<std::int16_t>(std::to_integer<int>(zero) ^ flip));
  for (std::int64_t i = 0; i < count; i += hn::MaxLanes(kTag)) {
    const auto values = hn::PromoteTo(kTag, load_flipped(kBytes, from + i, flip));
    hn::StoreU(hn::Sub(values, zeros), kTag, to + i);
  }
#endif
}

using SumTag = hn::ScalableTag<std::int32_t>;
using Sums = hn::Vec<SumTag>;

template <int kVectors>
HWY_INLINE void add_products(Sums (&sums)[kVectors], const std::int16_t* values,
                             std::int16_t weight) {
#if HWY_ARCH_ARM
  int16x8_t pairs[kVectors / 2];  // All loads come first, or an in-order core waits for each.
  TERCET_UNROLLED for (int i = 0; i < kVectors / 2; ++i) pairs[i] = vld1q_s16(values + 8 * i);
  TERCET_UNROLLED for (int i = 0; i < kVectors / 2; ++i) {
    sums[2 * i].raw = vmlal_n_s16(sums[2 * i].raw, vget_low_s16(pairs[i]), weight);
    sums[2 * i + 1].raw = vmlal_high_n_s16(sums[2 * i + 1].raw, pairs[i], weight);
  }
#else
  TERCET_UNROLLED for (int i = 0; i < kVectors; ++i) {
    const auto narrow =
        hn::LoadU(hn::Rebind<std::int16_t, SumTag>(), values + i * hn::MaxLanes(SumTag()));
    sums[i] = hn::Add(sums[i], hn::Mul(hn::PromoteTo(SumTag(), narrow), hn::Set(SumTag(), weight)));
  }
#endif
}

// Filters from `first` on, in runs of kVectors and then in ever shorter ones.
template <int kVectors>
void filter_from(const Filtering& job, std::int64_t first) {
  constexpr std::int64_t kLanes = hn::MaxLanes(SumTag());
  constexpr std::int64_t kRun = kVectors * kLanes;
  for (; first + kRun <= job.count; first += kRun) {
    Sums sums[kVectors];
    TERCET_UNROLLED for (Sums& sum : sums) sum = hn::Zero(SumTag());
    for (std::size_t tap = 0; tap < job.offsets.size(); ++tap) {
      const std::int16_t* values = job.values + first + job.offsets[tap];
      TERCET_OPAQUE(values);
      add_products(sums, values, job.weights[tap]);
    }
    std::int32_t* const to = job.sums + first;
    TERCET_UNROLLED for (int i = 0; i < kVectors; ++i)
        hn::StoreU(sums[i], SumTag(), to + i * kLanes);
  }
  if constexpr (kRun > gemm::kFilterUnit) filter_from<kVectors / 2>(job, first);
}

void filter(const Filtering& job) { filter_from<HWY_ARCH_ARM ? 16 : 8>(job, 0); }

#if HWY_ARCH_ARM
bool has_sdot() { return (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0; }
#endif

Loops target_loops() {
  Loops all{flip_and_sum, interleave<>, correct, subtract, filter, nullptr, requantize_function()};
#if HWY_ARCH_ARM
  if (has_sdot()) all.filter_bytes = filter_bytes_by_sdot;
#endif
  return all;
}

// On x86 it follows Highway's target, so that a test can hold a machine to AVX2.
Multiplier target_multiplier() {
#if HWY_ARCH_ARM
  return has_sdot() ? sdot_multiplier() : smlal_multiplier();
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
