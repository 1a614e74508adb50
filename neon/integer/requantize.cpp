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

  /// All but the zero point, in the low byte.
  HWY_INLINE Integers operator()(Floats x) const {
    if constexpr (kDivision == Division::None) return nearest(clamped(x));
    if constexpr (kDivision == Division::General) {
      const auto is_number = hn::RebindMask(kIntegers, hn::Eq(x, x));
      return hn::IfThenElse(is_number, nearest(clamped(hn::Div(x, divisor_))), nan_result_);
    }
    // One correction by the exact remainder rounds as a division does, which is much slower:
    // Brisebarre, Muller and Raina, IEEE Transactions on Computers 53(8), 2004.
    x = clamped(x);
    const Floats estimate = hn::Mul(x, reciprocal_);
    return nearest(hn::MulAdd(hn::NegMulAdd(estimate, divisor_, x), reciprocal_, estimate));
  }

 private:
  static constexpr bool kClampsFirst = kDivision == Division::ByReciprocal;

  // The sum has no bits for a fraction. It takes half the time of a conversion on a Cortex-A76.
  static HWY_INLINE Integers nearest(Floats x) {
    return hn::BitCast(kIntegers, hn::Add(x, hn::Set(kFloats, 0x1.8p23F)));
  }

  HWY_INLINE Floats clamped(Floats x) const { return hn::Min(hn::Max(x, low_), high_); }

  Floats divisor_;
  Floats reciprocal_;
  Floats low_;
  Floats high_;
  Integers nan_result_;
};

// The operands for one vector.
template <bool kHasBias>
struct Terms {
  HWY_INLINE Floats apply(const std::int32_t* sums) const {
    const Floats x = hn::ConvertTo(kFloats, hn::Add(hn::LoadU(kIntegers, sums), integer_bias));
    return kHasBias ? hn::Add(hn::Mul(x, scale), bias) : hn::Mul(x, scale);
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

// Both walks keep the terms in registers, and need at least a unit of columns. The last unit
// overlaps the one before. Each takes a copy of the job, which no store of bytes can be taken to
// change.
template <bool kHasBias, Division kDivision>
struct Walks {
  static void by_rows(const Requantization job) {
    const Rounder<kDivision> round(job.rounding);
    const std::int64_t last = job.columns - kLineUnit;
    for (std::int64_t row = 0; row < job.rows; ++row) {
      const Terms<kHasBias> terms{hn::Set(kIntegers, job.integer_biases[row]),
                                  hn::Set(kFloats, job.scales[row]),
                                  hn::Set(kFloats, kHasBias ? job.biases[row] : 0)};
      const std::byte* sums = job.sums.address(row);
      std::byte* result = job.result.address(row);
      const auto unit = [&](std::int64_t column) HWY_ATTR {
        store_unit<0>(round, &terms, sums + column * sizeof(std::int32_t), job.rounding.zero_point,
                      result + column);
      };
      for (std::int64_t column = 0; column < last; column += kLineUnit) unit(column);
      unit(last);
    }
  }

  static void by_columns(const Requantization job) {
    const Rounder<kDivision> round(job.rounding);
    for (std::int64_t next = 0; next < job.columns; next += kLineUnit) {
      const std::int64_t column = std::min(next, job.columns - kLineUnit);
      Terms<kHasBias> terms[kVectors]{};
#pragma GCC unroll 4
      for (int i = 0; i < kVectors; ++i) {
        const std::int64_t at = column + i * kLanes;
        terms[i] = {hn::LoadU(kIntegers, job.integer_biases + at),
                    hn::LoadU(kFloats, job.scales + at),
                    kHasBias ? hn::LoadU(kFloats, job.biases + at) : hn::Zero(kFloats)};
      }
      for (std::int64_t row = 0; row < job.rows; ++row) {
        store_unit<1>(round, terms, job.sums.address(row, column), job.rounding.zero_point,
                      job.result.address(row, column));
      }
    }
  }

  template <int kTermStep>
  static HWY_INLINE void store_unit(const Rounder<kDivision>& round, const Terms<kHasBias>* terms,
                                    const std::byte* sums, std::uint8_t zero_point, std::byte* to) {
    Integers wholes[kVectors]{};
#pragma GCC unroll 4
    for (int i = 0; i < kVectors; ++i)
      wholes[i] = round(
          terms[i * kTermStep].apply(reinterpret_cast<const std::int32_t*>(sums) + i * kLanes));
    store_low_bytes(wholes, zero_point, reinterpret_cast<std::uint8_t*>(to));
  }

  static auto of(const Requantization& job) { return job.varies_by_column ? by_columns : by_rows; }
};

// With finite scales and biases, no value can be NaN.
Division division_for(const Requantization& job) {
  const std::int64_t lines = job.varies_by_column ? job.columns : job.rows;
  Floats zeros = hn::Zero(kFloats);
  for (std::int64_t i = 0; i < lines; i += kLanes) {
    Floats sum = hn::LoadU(kFloats, job.scales + i);
    if (job.biases != nullptr) sum = hn::Add(sum, hn::LoadU(kFloats, job.biases + i));
    zeros = hn::MulAdd(sum, hn::Zero(kFloats), zeros);
  }
  const float divisor = job.rounding.divisor;
  if (!hn::AllTrue(kFloats, hn::Eq(zeros, zeros)) || divisor < 0x1p-60F || divisor > 0x1p60F)
    return Division::General;
  return divisor == 1 ? Division::None : Division::ByReciprocal;
}

template <bool kHasBias>
auto walk_for(const Requantization& job) {
  const Division division = division_for(job);
  if (division == Division::None) return Walks<kHasBias, Division::None>::of(job);
  if (division == Division::General) return Walks<kHasBias, Division::General>::of(job);
  return Walks<kHasBias, Division::ByReciprocal>::of(job);
}

void requantize(const Requantization& job) {
  const auto walk = job.biases != nullptr ? walk_for<true>(job) : walk_for<false>(job);
  if (job.columns >= kLineUnit) return walk(job);
  std::byte bytes[kMostRequantizedRows][kLineUnit];
  Requantization staged = job;
  staged.result = {bytes[0], kLineUnit, 1};
  staged.columns = kLineUnit;
  walk(staged);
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
