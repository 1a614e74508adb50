// Template: up to four floats along a row of buffer ${name}, whose elements have ${bytes} bytes and lie
// ${name}_step apart. Those from `count` on are zeros. With ${whole}, all four are there, side by side,
// from an index that is a multiple of 4.
#include "elements/load.shader" name=${name} bytes=${bytes} lanes=4

INLINED float float_of_${name}(Context c, uint index) {
#if ${bytes} == 4
  return bits_float(WORD(c, ${name}, index));
#else
  return from_f16(load_${name}(c, index).x);
#endif
}

INLINED float4 four_of_${name}(Context c, uint row, uint column, uint count) {
#if ${whole} && ${bytes} == 4
  return bits_float4(QUAD(c, ${name}, (row + column) >> 2u));
#elif ${whole}
  uint low = WORD(c, ${name}, (row + column) >> 1u);
  uint high = WORD(c, ${name}, ((row + column) >> 1u) + 1u);
  return make_float4(from_f16(low & 0xffffu), from_f16(low >> 16u), from_f16(high & 0xffffu), from_f16(high >> 16u));
#else
  float4 four = make_float4(0.0f, 0.0f, 0.0f, 0.0f);
  uint at = row + column * ${name}_step(c);
  if (column < count) four.x = float_of_${name}(c, at);
  if (column + 1u < count) four.y = float_of_${name}(c, at + ${name}_step(c));
  if (column + 2u < count) four.z = float_of_${name}(c, at + 2u * ${name}_step(c));
  if (column + 3u < count) four.w = float_of_${name}(c, at + 3u * ${name}_step(c));
  return four;
#endif
}
