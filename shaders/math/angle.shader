#include "math/bits.shader"

#define kTwoOverPi 0.63661975f
// pi / 4 * 2^32
#define kQuarterPiWord 0xc90fdaa2u

// The angle quadrant * pi / 2 + r + tail, with |r| at most about pi / 4.
STRUCT(Angle) {
  uint quadrant;
  float r;
  float tail;
};

// Cody and Waite's reduction, for a below 4096. Only the third subtraction rounds, and the tail
// recovers its error.
Angle reduce_small_angle(float a) {
  // Parts of pi / 2, cut at 2^-11, 2^-24 and 2^-36. All but the last multiply a quadrant exactly.
  const float kHalfPiParts[4] = {1.5708008f, -4.4703484e-06f, 1.5890691e-08f, 2.563344e-12f};
  float n = rint(a * kTwoOverPi);
  precise float exact = (a - n * kHalfPiParts[0]) - n * kHalfPiParts[1];
  precise float third = n * kHalfPiParts[2];
  precise float r = exact - third;
  precise float tail = ((exact - r) - third) - n * kHalfPiParts[3];
  Angle angle;
  angle.quadrant = to_uint(n);
  angle.r = r;
  angle.tail = tail;
  return angle;
}

// The high word of the 64 bits high:low, shifted left by 0 to 31.
uint shifted_word(uint high, uint low, uint shift) {
  return (high << shift) | ((low >> 1) >> (31u - shift));
}

#define FOUR_WORDS_FROM(k, i) make_uint4(k[i], k[i + 1], k[i + 2], k[i + 3])

// The fraction of a / (2 pi) as 64 bits, high word in .y, from the bits of an a of 4096 or more.
// Its exponent picks the 96 bits of 1 / (2 pi) that matter: earlier ones give only whole turns.
uint2 fraction_of_turn(uint a) {
  // The first 224 bits after the point of 2^-12 / (2 pi).
  const uint kTurnsPerRadian[7] = {0x00028be6u, 0x0db93910u, 0x54a7f09du, 0x5f47d4d3u, 0x77036d8au,
                                   0x5664f10eu, 0x4107f945u};
  uint start = (a >> 23) - 138u;
  uint4 words = FOUR_WORDS_FROM(kTurnsPerRadian, 0);
  if (start >= 32u) words = FOUR_WORDS_FROM(kTurnsPerRadian, 1);
  if (start >= 64u) words = FOUR_WORDS_FROM(kTurnsPerRadian, 2);
  if (start >= 96u) words = FOUR_WORDS_FROM(kTurnsPerRadian, 3);
  uint first = shifted_word(words.x, words.y, start & 31u);
  uint second = shifted_word(words.y, words.z, start & 31u);
  uint third = shifted_word(words.z, words.w, start & 31u);

  uint significand = (a & kFloatFraction) | kFloatSmallestNormal;
  uint middle = significand * second;
  uint low = middle + mul_hi(significand, third);
  uint carry = low < middle ? 1u : 0u;
  return make_uint2(low, significand * first + mul_hi(significand, second) + carry);
}

// Payne and Hanek's reduction, in integers.
Angle reduce_large_angle(uint a) {
  uint2 turn = fraction_of_turn(a);
  // What is left after the nearest quadrant, as a sign and 64 bits of a quadrant.
  uint negative = to_uint(to_int(turn.y << 2) >> 31);
  uint high = shifted_word(turn.y, turn.x, 2u) ^ negative;
  uint low = (turn.x << 2) ^ negative;

  // No float32 is nearer than 2^-30 of a quadrant to an axis, so `high` is never zero.
  uint zeros = clz(high);
  uint scaled = mul_hi(shifted_word(high, low, zeros), kQuarterPiWord);
  float unit = flip_sign(power_of_two(-31 - to_int(zeros)), negative);
  Angle angle;
  angle.quadrant = (turn.y + (1u << 29)) >> 30;
  angle.r = to_float(scaled & ~255u) * unit;
  angle.tail = to_float(scaled & 255u) * unit;
  return angle;
}

// Reduces |x|, with r rounded to nearest. Infinity and NaN count as the largest float.
Angle reduce_angle(float x) {
  uint a = min(magnitude_bits(x), kFloatInfinity - 1u);
  Angle angle;
  if (a < float_bits(4096.0f)) {
    angle = reduce_small_angle(bits_float(a));
  } else {
    angle = reduce_large_angle(a);
  }
  precise float r = angle.r + angle.tail;
  precise float tail = (angle.r - r) + angle.tail;
  angle.r = r;
  angle.tail = tail;
  return angle;
}

// y, or NaN if x is infinite or NaN.
float nan_unless_finite(float x, float y) { return nan_above(x, kFloatInfinity - 1u, y); }
