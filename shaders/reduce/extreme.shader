// Template: the rule for Min and Max of ${bytes}-byte elements, after reduce/keys.shader.
#define STATE_WORDS (${bytes} == 8 ? 3u : 1u)

uint4 lift(Context c, uint2 element, uint position) {
  return make_state(key_of(c, element, false), 0u);
}

uint4 merge(uint4 a, uint4 b) { return less_u64(key_in(a), key_in(b)) ? b : a; }

uint2 result_of(Context c, uint4 state) { return element_of(c, key_in(state)); }
