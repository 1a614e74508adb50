// Template: reduces along the axis that is innermost in memory, over ${bytes}-byte elements. A team
// of neighbouring invocations reads each item, in neighbouring packets of ${lanes}. The order of
// merging depends on the shape only, never on alignment or timing.
#include "${load}.shader" name=x bytes=${bytes} lanes=${lanes}

uint4 fold_share(Context c, uint item, uint member, uint team_size) {
  uint start = start_of(c, item);
  uint count = length_of(c, item);
  uint4 state = identity();
  for (uint first = member * ${lanes}u; first < count; first += team_size * ${lanes}u) {
    if (reduced_stride(c) == 1u && first + ${lanes}u <= count) {
      Packet packet = load_run_x(c, start + first);
      for (uint lane = 0u; lane < ${lanes}u; ++lane) {
        state = merge(state, lift(c, lane_of(packet, lane, ${bytes}u), first + lane));
      }
    } else {
      for (uint at = first; at < min(first + ${lanes}u, count); ++at) {
        state = merge(state, lift(c, load_x(c, start + at * reduced_stride(c)), at));
      }
    }
  }
  return state;
}

void publish(Context c, uint slot, uint4 state) {
  for (uint k = 0u; k < STATE_WORDS; ++k) {
    SHARED_WORD(c, k * GROUP_SIZE + slot) = component(state, k);
  }
}

uint4 published(Context c, uint slot) {
  uint4 state = four_times(0u);
  for (uint k = 0u; k < STATE_WORDS; ++k) {
    state |= only_component(k, SHARED_WORD(c, k * GROUP_SIZE + slot));
  }
  return state;
}

// Only member 0 gets the whole team's state.
INLINED uint4 of_team(Context c, uint slot, uint member, uint4 state) {
  uint team_size = 1u << team_shift(c);
  uint merged = 1u;  // The first of so many neighbours has the state of them all.
#ifdef HAS_SUBGROUPS
  for (; merged < min(team_size, SUBGROUP_SIZE); merged *= 2u) {
    uint4 other = four_times(0u);
    for (uint k = 0u; k < STATE_WORDS; ++k) other |= only_component(k, shuffle_xor(component(state, k), merged));
    state = merge(state, other);
  }
  if (merged == team_size) return state;
#endif
  publish(c, slot, state);
  group_barrier();
  if (member == 0u) {
    for (uint k = merged; k < team_size; k += merged) state = merge(state, published(c, slot + k));
  }
  return state;
}

void run(Context c, uint invocation) {
  uint team_size = 1u << team_shift(c);
  uint slot = invocation & (GROUP_SIZE - 1u);
  uint member = invocation & (team_size - 1u);
  uint item = invocation >> team_shift(c);
  uint4 state = fold_share(c, item, member, team_size);
  state = of_team(c, slot, member, state);
  if (member == 0u) publish(c, slot, state);
  group_barrier();

  // One invocation stores for four teams, so that it owns whole words of a narrow result.
  if (member == 0u && (item & 3u) == 0u && item < item_count(c)) {
    uint4 states[4];
    for (uint k = 0u; k < 4u; ++k) states[k] = published(c, slot + k * team_size);
    store_states(c, item, states);
  }
}
