// An invocation compares one box of the block with those kept from earlier blocks, and with those
// before it in this one. Every step rounds as it does on the CPU, so the decisions are the same.
#include "elements/load.shader" name=candidates bytes=1 lanes=4
#include "math/divide_rounded.shader"
#include "suppress/state.shader"

float area_of(uint4 box) {
  return multiply_f32(subtract_f32(bits_float(box.z), bits_float(box.x)),
                      subtract_f32(bits_float(box.w), bits_float(box.y)));
}

bool overlaps(uint4 a, uint4 b, uint limit) {
  uint4 inner = make_uint4(float_maximum(a.x, b.x, FORMAT_f32), float_maximum(a.y, b.y, FORMAT_f32),
                           float_minimum(a.z, b.z, FORMAT_f32), float_minimum(a.w, b.w, FORMAT_f32));
  if (!float_less(inner.x, inner.z, FORMAT_f32) || !float_less(inner.y, inner.w, FORMAT_f32)) {
    return false;
  }
  float meeting = area_of(inner);
  float both = subtract_f32(add_f32(area_of(a), area_of(b)), meeting);
  return float_bits(meeting) != 0u &&
         float_less(limit, float_bits(divide_exactly_f32(meeting, both)), FORMAT_f32);
}

// One loop serves the kept boxes and the block's, so that overlaps() is compiled once.
bool stands(Context c, uint list, uint index, uint kept) {
  uint list_state = state_of(c, list);
  uint4 box = box_of(c, list, index);
  uint limit = WORD(c, threshold, threshold_offset(c));
  uint earlier = min(kept - min(kept, kept_begin(c)), kept_count(c));
  uint steps = earlier + (kept_begin(c) == 0u ? index : 0u);
  uint bits = 0u;
  for (uint i = 0u; i < steps; ++i) {
    uint other = i - earlier;
    uint4 rival = i < earlier ? QUAD(c, state, ((list_state + kept_at(c)) >> 2u) + kept_begin(c) + i)
                              : box_of(c, list, other);
    bool is_overlapped = overlaps(box, rival, limit);
    if (i < earlier) {
      if (is_overlapped) return false;
      continue;
    }
    bits = ((other & 31u) == 0u ? 0u : bits) | (is_overlapped ? 1u << (other & 31u) : 0u);
    if ((other & 31u) == 31u || i + 1u == steps) {
      WORD(c, state, record_of(list_state, index) + 4u + (other >> 5u)) = bits;
    }
  }
  return true;
}

void run(Context c, uint invocation) {
  uint list = quotient(invocation, block_divisor(c));
  if (list >= lists(c)) return;
  uint index = invocation - list * block(c);
  uint record = record_of(state_of(c, list), index);
  uint candidate = candidates_offset(c) + locate(c, candidates_lists(c), list) +
                   index * candidate_step(c);
  uint stood = kept_begin(c) == 0u ? load_candidates(c, candidate).x : WORD(c, state, record);
  uint kept = kept_so_far(c, state_of(c, list));
  WORD(c, state, record) = stood != 0u && kept < most_kept(c) && stands(c, list, index, kept) ? 1u : 0u;
}
