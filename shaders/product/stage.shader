// Template: copies an image of ${bytes}-byte elements as staging.hpp describes, a word at a time.
#include "elements/axes.shader"
#include "elements/load.shader" name=left bytes=${bytes} lanes=4

void run(Context c, uint invocation) {
  if (invocation >= count(c)) return;
  uint terms = 4u / ${bytes}u;
  uint number = first(c) + invocation;
  uint pixel = quotient(number, words_divisor(c));
  uint start = left_offset(c) + locate(c, pixel_axes(c), pixel);
  uint word = 0u;
  for (uint i = 0u; i < terms; ++i) {
    uint channel = (number - pixel * words(c)) * terms + i;
    uint term = load_left(c, start + min(channel, depth(c) - 1u) * lane_stride(c)).x;
    word |= (channel < depth(c) ? term : 0u) << (8u * ${bytes}u * i);
  }
  WORD(c, staged, staged_offset(c) / terms + number) = word;
}
