// The loop of a Requantization. It takes kLineUnit columns at a time on every target.
#include <algorithm>

#include "neon/gemm/copier.hpp"
#include "neon/integer/loops.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "neon/integer/requantize.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tercet::neon::integer::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<std::int32_t> kIntegers;
constexpr hn::ScalableTag<float> kFloats;
using Integers = hn::Vec<hn::ScalableTag<std::int32_t>>;
using Floats = hn::Vec<hn::ScalableTag<float>>;
constexpr std::int64_t kLanes = hn::MaxLanes(kFloats);
constexpr int kVectors = kLineUnit / kLanes;

enum class Division : std::uint8_t {
  None,          // By 1.
  ByReciprocal,  // By neither a huge nor a tiny number.
  General,       // Only this one expects NaN.
};

// The constants of a Rounding, in registers.
template <Division kDivision>
class Rounder {
 public:
  HWY_INLINE explicit Rounder(const Rounding& rounding)
      : divisor_(hn::Set(kFloats, rounding.divisor)),
        reciprocal_(hn::Set(kFloats, 1 / rounding.divisor)),
        low_(hn::Set(kFloats, rounding.low * (kClampsFirst ? rounding.divisor : 1))),
        high_(hn::Set(kFloats, rounding.high * (kClampsFirst ? rounding.divisor : 1))),
        nan_result_(hn::Set(kIntegers, -rounding.zero_point)) {}

  /// All but the zero point.
  HWY_INLINE Integers operator()(Floats x) const {
    if constexpr (kDivision == Division::None) return hn::NearestInt(clamped(x));
    if constexpr (kDivision == Division::General) {
      const auto is_number = hn::RebindMask(kIntegers, hn::Eq(x, x));
      return hn::IfThenElse(is_number, hn::NearestInt(clamped(hn::Div(x, divisor_))), nan_result_);
    }
    // One correction by the exact remainder rounds as a division does, which is much slower:
    // Brisebarre, Muller and Raina, IEEE Transactions on Computers 53(8), 2004.
    x = clamped(x);
    const Floats estimate = hn::Mul(x, reciprocal_);
    return hn::NearestInt(hn::MulAdd(hn::NegMulAdd(estimate, divisor_, x), reciprocal_, estimate));
  }

 private:
  static constexpr bool kClampsFirst = kDivision == Division::ByReciprocal;

  HWY_INLINE Floats clamped(Floats x) const { return hn::Min(hn::Max(x, low_), high_); }

  Floats divisor_;
  Floats reciprocal_;
  Floats low_;
  Floats high_;
  Integers nan_result_;
};

// The operands for one vector.
struct Terms {
  HWY_INLINE Floats apply(const std::int32_t* sums) const {
    const Floats x = hn::ConvertTo(kFloats, hn::Add(hn::LoadU(kIntegers, sums), integer_bias));
    return hn::Add(hn::Mul(x, scale), bias);
  }

  Integers integer_bias;
  Floats scale;
  Floats bias;
};

HWY_INLINE void store_low_bytes(const Integers (&wholes)[kVectors], std::uint8_t zero_point,
                                std::uint8_t* to) {
#if HWY_ARCH_ARM
  constexpr hn::Full128<std::uint16_t> kHalves;
  constexpr hn::Full128<std::uint8_t> kBytes;
  const auto join = [&](int i) {
    return hn::BitCast(kBytes, hn::ConcatEven(kHalves, hn::BitCast(kHalves, wholes[i + 1]),
                                              hn::BitCast(kHalves, wholes[i])));
  };
  hn::StoreU(hn::Add(hn::ConcatEven(kBytes, join(2), join(0)), hn::Set(kBytes, zero_point)), kBytes,
             to);
#else
  constexpr hn::Rebind<std::uint8_t, decltype(kIntegers)> kBytes;
#pragma GCC unroll 2
  for (int i = 0; i < kVectors; ++i) {
    const auto bytes =
        hn::TruncateTo(kBytes, hn::BitCast(hn::ScalableTag<std::uint32_t>(), wholes[i]));
    hn::StoreU(hn::Add(bytes, hn::Set(kBytes, zero_point)), kBytes, to + i * kLanes);
  }
#endif
}

// One unit of columns, down all the rows, so that terms which vary by column stay in registers.
template <bool kByColumn, Division kDivision>
void requantize_unit(const Requantization& given, std::int64_t column) {
  const Requantization job = given;  // No store of bytes can be taken to change a copy.
  const Rounder<kDivision> round(job.rounding);
  Terms terms[kVectors]{};
#pragma GCC unroll 4
  for (int i = 0; kByColumn && i < kVectors; ++i) {
    const std::int64_t at = column + i * kLanes;
    terms[i] = {hn::LoadU(kIntegers, job.integer_biases + at), hn::LoadU(kFloats, job.scales + at),
                hn::LoadU(kFloats, job.biases + at)};
  }
  for (std::int64_t row = 0; row < job.rows; ++row) {
    if constexpr (!kByColumn) {
      terms[0] = {hn::Set(kIntegers, job.integer_biases[row]), hn::Set(kFloats, job.scales[row]),
                  hn::Set(kFloats, job.biases[row])};
    }
    const auto* sums = reinterpret_cast<const std::int32_t*>(job.sums.address(row)) + column;
    Integers wholes[kVectors]{};
#pragma GCC unroll 4
    for (int i = 0; i < kVectors; ++i)
      wholes[i] = round(terms[kByColumn ? i : 0].apply(sums + i * kLanes));
    store_low_bytes(wholes, job.rounding.zero_point,
                    reinterpret_cast<std::uint8_t*>(job.result.address(row)) + column);
  }
}

// With finite scales and biases, no value can be NaN.
Division division_for(const Requantization& job) {
  const std::int64_t lines = job.varies_by_column ? job.columns : job.rows;
  Floats zeros = hn::Zero(kFloats);
  for (std::int64_t i = 0; i < lines; i += kLanes) {
    const Floats sum =
        hn::Add(hn::LoadU(kFloats, job.scales + i), hn::LoadU(kFloats, job.biases + i));
    zeros = hn::MulAdd(sum, hn::Zero(kFloats), zeros);
  }
  const float divisor = job.rounding.divisor;
  if (!hn::AllTrue(kFloats, hn::Eq(zeros, zeros)) || divisor < 0x1p-60F || divisor > 0x1p60F)
    return Division::General;
  return divisor == 1 ? Division::None : Division::ByReciprocal;
}

template <bool kByColumn>
auto unit_function(Division division) {
  if (division == Division::None) return requantize_unit<kByColumn, Division::None>;
  if (division == Division::General) return requantize_unit<kByColumn, Division::General>;
  return requantize_unit<kByColumn, Division::ByReciprocal>;
}

void requantize(const Requantization& job) {
  const auto unit =
      (job.varies_by_column ? unit_function<true> : unit_function<false>)(division_for(job));
  if (job.columns >= kLineUnit) {
    // The last unit overlaps the one before.
    for (std::int64_t i = 0; i < job.columns; i += kLineUnit)
      unit(job, std::min(i, job.columns - kLineUnit));
    return;
  }
  std::byte bytes[kMostRequantizedRows][kLineUnit];
  Requantization staged = job;
  staged.result = {bytes[0], kLineUnit, 1};
  unit(staged, 0);
  gemm::Copier(1).copy(staged.result.read_only(), job.result, job.rows, job.columns);
}

auto target_requantize() { return &requantize; }

}  // namespace
}  // namespace tercet::neon::integer::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tercet::neon::integer {
namespace {

HWY_EXPORT(target_requantize);

}  // namespace

decltype(Loops::requantize) requantize_function() {
  return HWY_DYNAMIC_DISPATCH(target_requantize)();
}

}  // namespace tercet::neon::integer
#endif
