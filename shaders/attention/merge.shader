// Each element of the result, from the partial results that attend.shader gives for the chunks.
#include "attention/softmax.shader"
#include "elements/axes.shader"

void run(Context c, uint invocation) {
  if (invocation >= element_count(c)) return;
  uint row = quotient(invocation, width_divisor(c));
  uint column = invocation - row * width(c);
  uint pitch = width(c) + 2u;
  uint first = partials_offset(c) + row * chunks(c) * pitch;
  uint last = first + chunks(c) * pitch;
  uint largest = kHidden;
  for (uint at = first; at < last; at += pitch) largest = larger_score(largest, WORD(c, partials, at + width(c)));
  float sum = 0.0f;
  float total = 0.0f;
  for (uint at = first; at < last; at += pitch) {
    float weight = weight_of(WORD(c, partials, at + width(c)), largest);
    sum = multiply_add(weight, bits_float(WORD(c, partials, at + column)), sum);
    total = multiply_add(weight, bits_float(WORD(c, partials, at + width(c) + 1u)), total);
  }
  WORD(c, result, result_offset(c) + invocation) = mean_of(c, sum, total);
}
