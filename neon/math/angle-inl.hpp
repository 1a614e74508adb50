// Reduces an angle by a multiple of pi or of pi / 2.
#if defined(TERCET_NEON_MATH_ANGLE_INL_HPP) == defined(HWY_TARGET_TOGGLE)
#ifdef TERCET_NEON_MATH_ANGLE_INL_HPP
#undef TERCET_NEON_MATH_ANGLE_INL_HPP
#else
#define TERCET_NEON_MATH_ANGLE_INL_HPP
#endif

#include "neon/math/vector-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tercet::neon::HWY_NAMESPACE::math {

/// The angle k step + r, with |r| at most 1% over half a step.
struct Angle {
  Words k;  ///< Only the lowest bit is meaningful.
  Sum r;
};

/// The multiples to reduce by: k pi, (k - 1/2) pi, or k pi / 2.
enum class Grid { HalfTurns, ShiftedHalfTurns, QuarterTurns };

constexpr int steps_per_half_turn(Grid grid) { return grid == Grid::QuarterTurns ? 2 : 1; }

/// Whether x is NaN, or so large that reduce_angle would lose accuracy.
HWY_INLINE Mask is_huge_angle(Floats x) {
  return RebindMask(FloatTag(), as_signed(bits_of(Abs(x))) > as_signed(bits_of(splat(1 << 17))));
}

/// Cody and Waite's reduction, by pi in three parts. The first subtraction is exact.
template <Grid kGrid>
HWY_INLINE Angle reduce_angle(Floats x) {
  constexpr float kInversePi = 0x1.45f306p-2F;
  constexpr float kSteps = steps_per_half_turn(kGrid);
  const Floats inverse_step = splat(kInversePi * kSteps);
  constexpr bool kIsShifted = kGrid == Grid::ShiftedHalfTurns;
  const Floats rounded = kIsShifted ? MulAdd(x, inverse_step, splat(0.5F)) + splat(kRounder)
                                    : MulAdd(x, inverse_step, splat(kRounder));
  const Floats k = rounded - splat(kRounder);
  const Floats multiple = kIsShifted ? k - splat(0.5F) : k;

  const Floats first = NegMulAdd(multiple, splat(kPi[0] / kSteps), x);
  const Floats second_part = splat(kPi[1] / kSteps);
  const Floats third_part = splat(kPi[2] / kSteps);
  if constexpr (kGrid == Grid::QuarterTurns) {
    // The tangent magnifies the rounding error of r, so keep it. Unfused, first - high is exact.
    const Floats high = first - multiple * second_part;
    const Floats low = NegMulAdd(multiple, second_part, first - high);
    return {bits_of(rounded), {high, NegMulAdd(multiple, third_part, low)}};
  }
  const Floats r = NegMulAdd(multiple, third_part, NegMulAdd(multiple, second_part, first));
  return {bits_of(rounded), {r, splat(0)}};
}

/// The upper halves of the 64-bit products.
HWY_INLINE Words multiply_high(Words a, Words b) {
  const hn::RepartitionToWide<WordTag> wide;
  const Words odd_a = BitCast(WordTag(), hn::ShiftRight<32>(BitCast(wide, a)));
  const Words odd_b = BitCast(WordTag(), hn::ShiftRight<32>(BitCast(wide, b)));
  return OddEven(BitCast(WordTag(), MulEven(odd_a, odd_b)),
                 BitCast(WordTag(), hn::ShiftRight<32>(MulEven(a, b))));
}

/// Word `index + offset` of 1 / (2 pi), for an index up to 4. Word 0 is the integer part. Selects,
/// since NEON has no gather.
HWY_INLINE Words turns_word(Words index, std::uint32_t offset) {
  static constexpr std::array<std::uint32_t, 8> kTurnsPerRadian = {
      0x00000000, 0x28be60db, 0x9391054a, 0x7f09d5f4,
      0x7d4d3770, 0x36d8a566, 0x4f10e410, 0x7f9458ea};
  Words word = splat_word(kTurnsPerRadian[offset]);
  HWY_UNROLL(4)
  for (std::uint32_t i = 1; i <= 4; ++i) {
    word = IfThenElse(index == splat_word(i), splat_word(kTurnsPerRadian[i + offset]), word);
  }
  return word;
}

/// Word `offset` of the fractional part of 2^exponent / (2 pi), for an exponent in [-32, 127].
HWY_INLINE Words turns_in_power_of_two(Words exponent, std::uint32_t offset) {
  const Words position = exponent + splat_word(32);
  const Words index = hn::ShiftRight<5>(position);
  const Words shift = position & splat_word(31);
  // Two steps to the right, because a shift by 32 differs between targets.
  return (turns_word(index, offset) << shift) |
         (hn::ShiftRight<1>(turns_word(index, offset + 1)) >> (splat_word(31) - shift));
}

/// A fraction of a turn in 64-bit fixed point: high 2^-32 + low 2^-64, both signed.
struct Turns {
  Words high;
  Words low;
};

/// The fractional part of x / (2 pi), for x >= 1. No float lies within 2^-32 turns of a multiple of
/// pi / 2, so 30 good bits survive the worst cancellation.
HWY_INLINE Turns to_turns(Floats x) {
  const Words fraction = bits_of(x) & splat_word(kFractionMask);
  const Words significand = fraction | splat_word(1 << kFractionBits);
  const Words exponent =
      hn::ShiftRight<kFractionBits>(bits_of(x)) - splat_word(kExponentBias + kFractionBits);
  const Words first = turns_in_power_of_two(exponent, 0);
  const Words second = turns_in_power_of_two(exponent, 1);
  const Words third = turns_in_power_of_two(exponent, 2);

  const Words middle = significand * second;
  const Words low = middle + multiply_high(significand, third);
  const Words carry = IfThenElseZero(low < middle, splat_word(1));
  const Words high = significand * first + multiply_high(significand, second) + carry;
  return {high + hn::ShiftRight<31>(low), low};
}

/// For at most a quarter turn either way.
HWY_INLINE Sum to_radians(const Turns& turns) {
  constexpr float kWordScale = 1.0F / (std::uint64_t{1} << 32);
  const Floats high = to_floats(turns.high);
  const Floats rounded_off =
      to_floats(turns.high - BitCast(WordTag(), ConvertTo(SignedTag(), high)));
  const Floats low = MulAdd(to_floats(turns.low), splat(kWordScale), rounded_off);

  const Floats unit = splat(2 * kPi[0] * kWordScale);
  const Floats product = high * unit;
  const Floats error = MulAdd(high, splat(2 * kPi[1] * kWordScale), MulSub(high, unit, product));
  return exact_sum(product, MulAdd(low, unit, error));
}

/// Payne and Hanek's reduction, for a finite x >= 1.
template <Grid kGrid>
HWY_INLINE Angle reduce_huge_angle(Floats x) {
  constexpr int kStepBits = 32 - steps_per_half_turn(kGrid);
  const Words half_step = splat_word(1 << (kStepBits - 1));
  Turns turns = to_turns(x);
  if constexpr (kGrid == Grid::ShiftedHalfTurns) turns.high += half_step;
  const Words k = hn::ShiftRight<kStepBits>(turns.high + half_step);
  turns.high -= hn::ShiftLeft<kStepBits>(k);
  return {k, to_radians(turns)};
}

}  // namespace tercet::neon::HWY_NAMESPACE::math
HWY_AFTER_NAMESPACE();

#endif
