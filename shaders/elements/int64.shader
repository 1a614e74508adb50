// 64-bit integers as pairs of words, low word first, since most Mali drivers lack Int64.

uint2 add_64(uint2 a, uint2 b) {
  uint low = a.x + b.x;
  return make_uint2(low, a.y + b.y + (low < a.x ? 1u : 0u));
}

uint2 subtract_64(uint2 a, uint2 b) {
  return make_uint2(a.x - b.x, a.y - b.y - (a.x < b.x ? 1u : 0u));
}

uint2 multiply_64(uint2 a, uint2 b) {
  return make_uint2(a.x * b.x, mul_hi(a.x, b.x) + a.x * b.y + a.y * b.x);
}

uint2 negate_64(uint2 a) { return subtract_64(make_uint2(0u, 0u), a); }

bool is_negative_64(uint2 a) { return a.y >= 0x80000000u; }
bool is_zero_64(uint2 a) { return (a.x | a.y) == 0u; }
bool equal_64(uint2 a, uint2 b) { return is_zero_64(a ^ b); }
bool less_u64(uint2 a, uint2 b) { return a.y == b.y ? a.x < b.x : a.y < b.y; }
bool less_i64(uint2 a, uint2 b) { return a.y == b.y ? a.x < b.x : to_int(a.y) < to_int(b.y); }

uint2 abs_64(uint2 a) { return is_negative_64(a) ? negate_64(a) : a; }

uint2 from_i32(int a) { return make_uint2(to_uint(a), to_uint(a >> 31)); }

uint clz_64(uint2 a) { return a.y != 0u ? clz(a.y) : 32u + clz(a.x); }

// By less than 64.
uint2 shift_left_64(uint2 a, uint count) {
  if (count >= 32u) return make_uint2(0u, a.x << (count - 32u));
  return make_uint2(a.x << count, (a.y << count) | ((a.x >> 1u) >> (31u - count)));
}

// By less than 64, with zeros.
uint2 shift_right_64(uint2 a, uint count) {
  if (count >= 32u) return make_uint2(a.y >> (count - 32u), 0u);
  return make_uint2((a.x >> count) | ((a.y << 1u) << (31u - count)), a.y >> count);
}
