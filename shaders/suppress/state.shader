// What the two passes share. A list's state is the number of boxes kept so far, in a quad of its
// own; a record for each box of the block; and, from `kept_at`, the kept boxes. A record is a quad
// that says whether the box still stands, and a bit for each box before it that it overlaps.
#include "elements/axes.shader"
#include "expression/float_order.shader"

uint state_of(Context c, uint list) { return state_offset(c) + locate(c, state_lists(c), list); }

uint record_of(uint list_state, uint box) { return list_state + 4u + box * RECORD_WORDS; }

uint kept_so_far(Context c, uint list_state) {
  return is_first_block(c) != 0u ? 0u : WORD(c, state, list_state);
}

// The bits of the low corner, and then of the high.
uint4 box_of(Context c, uint list, uint box) {
  uint at = boxes_offset(c) + locate(c, boxes_lists(c), list) + box * box_step(c);
  uint2 a = make_uint2(WORD(c, boxes, at), WORD(c, boxes, at + corner_step(c)));
  uint2 b = make_uint2(WORD(c, boxes, at + 2u * corner_step(c)),
                       WORD(c, boxes, at + 3u * corner_step(c)));
  return make_uint4(float_minimum(a.x, b.x, FORMAT_f32), float_minimum(a.y, b.y, FORMAT_f32),
                    float_maximum(a.x, b.x, FORMAT_f32), float_maximum(a.y, b.y, FORMAT_f32));
}
