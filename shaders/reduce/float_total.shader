// Template: the rule for the sum, mean or product of ${from} elements, as ${to}. It accumulates in
// float32 with ${combine}, starting from ${identity}.
#include "elements/floats.shader"
#include "elements/packet.shader"
#include "math/divide.shader"
#define STATE_WORDS 1u

// The hardware's operations, which may flush float32 subnormals.
float native_add(float a, float b) {
  precise float sum = a + b;
  return sum;
}
float native_multiply(float a, float b) {
  precise float product = a * b;
  return product;
}

uint4 state_of(float total) { return only_component(0u, float_bits(total)); }

uint4 identity() { return state_of(${identity}); }
uint4 lift(Context c, uint2 element, uint position) { return state_of(from_${from}(element.x)); }
uint4 merge(uint4 a, uint4 b) { return state_of(${combine}(bits_float(a.x), bits_float(b.x))); }

uint2 result_of(Context c, uint4 state) {
  float total = bits_float(state.x);
  if (mean_divisor(c) != 0u) total = divide_f32(total, bits_float(mean_divisor(c)));
  return make_uint2(to_${to}(c, total), 0u);
}
