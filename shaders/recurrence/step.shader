// One phase of one step. A group has GROUP_UNITS units of one row, and a team of neighbours shares
// the terms of each unit's sums, which ONNX stores side by side. NEW_HIDDEN and the others call the
// step's expressions on these names: x0 to x3 for the sums, and so on as StepInput numbers them.
#include "elements/axes.shader"
#include "elements/packet.shader"

#define TEAM (GROUP_SIZE / GROUP_UNITS)

uint2 as_element(uint word) { return make_uint2(word, 0u); }

float weight(Context c, uint at, uint gate) { return bits_float(WORD(c, weights, at + gate * weights_gate_step(c))); }

// A member's share of the products, for each gate.
float4 products_of(Context c, uint row, uint unit, uint member) {
  float4 sums = make_float4(0.0f, 0.0f, 0.0f, 0.0f);
  for (uint k = member; k < depth(c); k += TEAM) {
    uint at = weights_offset(c) + k * weights_depth_step(c) + unit * weights_unit_step(c);
    float hidden = bits_float(WORD(c, hidden, hidden_offset(c) + row * depth(c) + k));
#if RESETS_EARLY
    if (is_reset_phase(c) != 0u) {
      sums.y = multiply_add(hidden, weight(c, at, 1u), sums.y);
      continue;
    }
    sums.z = multiply_add(bits_float(WORD(c, other, other_offset(c) + row * depth(c) + k)), weight(c, at, 2u), sums.z);
#elif GATES > 1
    sums.y = multiply_add(hidden, weight(c, at, 1u), sums.y);
    sums.z = multiply_add(hidden, weight(c, at, 2u), sums.z);
#endif
#if GATES == 4
    sums.w = multiply_add(hidden, weight(c, at, 3u), sums.w);
#endif
    sums.x = multiply_add(hidden, weight(c, at, 0u), sums.x);
  }
  return sums;
}

uint fed_to(Context c, uint row, uint unit, uint gate) {
  return WORD(c, fed, fed_offset(c) + row * fed_row_step(c) + unit * fed_unit_step(c) +
                          min(gate, to_uint(GATES - 1)) * fed_gate_step(c));
}

#if EXTRA_ROWS > 0
uint extra(Context c, uint unit, uint number) {
  return WORD(c, extras, extras_offset(c) + number * extras_row_step(c) + unit * extras_unit_step(c));
}
#endif

uint2 total(Context c, uint start, uint gate, uint slot) {
  precise float sum = bits_float(start);
  for (uint member = 0u; member < TEAM; ++member)
    sum += bits_float(SHARED_WORD(c, gate * GROUP_SIZE + slot * TEAM + member));
  return as_element(float_bits(sum));
}

void finish(Context c, uint row, uint unit, uint slot) {
  uint at = row * depth(c) + unit;
  uint2 x0 = total(c, fed_to(c, row, unit, 0u), 0u, slot);
  uint2 x1 = total(c, fed_to(c, row, unit, 1u), 1u, slot);
  uint2 x3 = total(c, fed_to(c, row, unit, 3u), 3u, slot);
  uint2 x4 = as_element(WORD(c, hidden, hidden_offset(c) + at));
  uint2 x7 = as_element(fed_to(c, row, unit, 2u));
#if EXTRA_ROWS == 1
  uint2 x2 = total(c, extra(c, unit, 0u), 2u, slot);
#else
  uint2 x2 = total(c, x7.x, 2u, slot);
#endif
#if EXTRA_ROWS == 3
  uint2 x8 = as_element(extra(c, unit, 0u));
  uint2 x9 = as_element(extra(c, unit, 1u));
  uint2 x10 = as_element(extra(c, unit, 2u));
#endif
#if RESETS_EARLY
  if (is_reset_phase(c) != 0u) {
    WORD(c, other, other_offset(c) + at) = RESET_HIDDEN.x;
    return;
  }
#endif
#if HAS_LIVE
  bool is_live = load_live(c, live_offset(c) + row * live_row_step(c)).x != 0u;
#else
  bool is_live = true;
#endif
#if GATES == 4
  uint2 x5 = as_element(WORD(c, other, other_offset(c) + at));
  uint2 x6 = NEW_CELL;
  WORD(c, other, other_offset(c) + state_step(c) + at) = is_live ? x6.x : x5.x;
#endif
  WORD(c, hidden, hidden_offset(c) + state_step(c) + at) = is_live ? NEW_HIDDEN.x : x4.x;
}

void run(Context c, uint invocation) {
  uint in_group = invocation & (GROUP_SIZE - 1u);
  uint slot = in_group / TEAM;
  uint member = in_group - slot * TEAM;
  uint row = quotient(invocation / GROUP_SIZE, row_groups_divisor(c));
  uint unit = first_unit(c) + (invocation / GROUP_SIZE - row * row_groups(c)) * GROUP_UNITS + slot;
  uint4 sums = float4_bits(products_of(c, row, min(unit, depth(c) - 1u), member));
  SHARED_WORD(c, in_group) = sums.x;
  SHARED_WORD(c, GROUP_SIZE + in_group) = sums.y;
  SHARED_WORD(c, 2u * GROUP_SIZE + in_group) = sums.z;
  SHARED_WORD(c, 3u * GROUP_SIZE + in_group) = sums.w;
  group_barrier();
  if (member == 0u && unit < depth(c)) finish(c, row, unit, slot);
}
