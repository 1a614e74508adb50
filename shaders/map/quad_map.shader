// result = evaluate(inputs), with 16-byte results. One fills a 128-bit access and shares no word,
// so each invocation makes one, with no packets. FOR_EACH_INPUT is as in map.shader.
#include "elements/axes.shader"

#define READ_INPUT(name, bytes) , read_##name(c, invocation)

void run(Context c, uint invocation) {
  if (invocation >= count(c)) return;
  uint index = result_offset(c) + locate(c, result_axes(c), invocation);
  QUAD(c, result, index) = evaluate(c FOR_EACH_INPUT(READ_INPUT));
}
