// Integer operators that take more than one instruction. Division truncates, and by zero gives 0.
#include "elements/int64.shader"

int sign_extend(uint a, uint unused_bits) { return to_int(a << unused_bits) >> unused_bits; }

uint abs_32(int a) { return a < 0 ? 0u - to_uint(a) : to_uint(a); }

uint2 sign_i64(uint2 a) { return from_i32(is_negative_64(a) ? -1 : is_zero_64(a) ? 0 : 1); }

uint divide_u32(uint a, uint b) { return b == 0u ? 0u : a / max(b, 1u); }

uint divide_i32(int a, int b) {
  uint magnitude = divide_u32(abs_32(a), abs_32(b));
  return (a ^ b) < 0 ? 0u - magnitude : magnitude;
}

uint2 divide_u64(uint2 a, uint2 b) {
  if ((a.y | b.y) == 0u) return make_uint2(divide_u32(a.x, b.x), 0u);
  uint2 result = make_uint2(0u, 0u);
  if (is_zero_64(b) || less_u64(a, b)) return result;
  // Long division, from the highest bit that the quotient can have.
  uint top = clz_64(b) - clz_64(a);
  b = shift_left_64(b, top);
  for (uint bit = 0u; bit <= top; ++bit) {
    result = shift_left_64(result, 1u);
    if (!less_u64(a, b)) {
      a = subtract_64(a, b);
      result.x |= 1u;
    }
    b = shift_right_64(b, 1u);
  }
  return result;
}

uint2 divide_i64(uint2 a, uint2 b) {
  uint2 magnitude = divide_u64(abs_64(a), abs_64(b));
  return is_negative_64(a ^ b) ? negate_64(magnitude) : magnitude;
}

// A count is read as unsigned, and from the width up it shifts every bit out.
uint shift_left_u32(uint a, uint count) { return count < 32u ? a << count : 0u; }
uint shift_right_u32(uint a, uint count) { return count < 32u ? a >> count : 0u; }
uint shift_right_i32(int a, uint count) { return to_uint(a >> min(count, 31u)); }

bool shifts_all_out(uint2 count) { return count.y != 0u || count.x >= 64u; }

uint2 shift_left_u64(uint2 a, uint2 count) {
  return shifts_all_out(count) ? from_i32(0) : shift_left_64(a, count.x);
}

uint2 shift_right_u64(uint2 a, uint2 count) {
  return shifts_all_out(count) ? from_i32(0) : shift_right_64(a, count.x);
}

uint2 shift_right_i64(uint2 a, uint2 count) {
  uint2 sign_bits = from_i32(is_negative_64(a) ? -1 : 0);
  return shift_right_u64(a ^ sign_bits, count) ^ sign_bits;
}
