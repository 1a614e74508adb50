// Rounding in integer arithmetic, for results that the hardware might flush or round twice.
#include "expression/float_order.shader"

// The float nearest to significand * 2^(exponent - 31), ties to even. The significand's top bit is
// set, and so is its lowest if any bits were lost below it.
uint round_to_format(uint significand, int exponent, uint2 format) {
  uint fraction_bits = 31u - clz(format.y & (0u - format.y));
  int bias = to_int(format.y >> (fraction_bits + 1u));
  int biased = exponent + bias;
  if (biased > 2 * bias) return format.y;
  uint dropped = 31u - fraction_bits + to_uint(max(1 - biased, 0));
  if (dropped > 32u) return 0u;
  uint kept = (significand >> 1u) >> (dropped - 1u);
  uint rest = significand << (32u - dropped);
  // The leading bit, and any carry from rounding, add to the exponent field.
  return (to_uint(max(biased - 1, 0)) << fraction_bits) + kept +
         ((rest | (kept & 1u)) > 0x80000000u ? 1u : 0u);
}
