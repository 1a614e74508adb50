// Template: the rule that combines ${bytes}-byte integers by ${combine}_64, starting from
// ${identity}. It wraps, so signed and unsigned are alike.
#include "elements/int64.shader"
#include "elements/packet.shader"
#define STATE_WORDS (${bytes} == 8 ? 2u : 1u)

uint4 state_of(uint2 total) { return make_uint4(total.x, ${bytes} == 8 ? total.y : 0u, 0u, 0u); }

uint4 identity() { return only_component(0u, ${identity}); }
uint4 lift(Context c, uint2 element, uint position) { return state_of(element); }
uint4 merge(uint4 a, uint4 b) { return state_of(${combine}_64(a.xy, b.xy)); }

uint2 result_of(Context c, uint4 state) {
  return make_uint2(state.x & element_mask(${bytes}u), state.y);
}
