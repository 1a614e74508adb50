// An invocation has four columns of ROWS rows, and TEAM of them share the depth.
#include "elements/axes.shader"
#include "elements/packet.shader"

#define GROUP_TILES (GROUP_SIZE / TEAM)

STRUCT(Tile) {
  uint in_group;
  uint member;
  uint row;
  uint number;
  uint read_number;  // The last, for one that lies beyond the columns.
};

INLINED Tile tile_of(Context c, uint invocation) {
  uint strip = quotient(invocation / GROUP_SIZE, groups_across_divisor(c));
  Tile tile;
  tile.in_group = invocation & (GROUP_SIZE - 1u);
  tile.member = tile.in_group / GROUP_TILES;
  tile.row = strip * to_uint(ROWS);
  tile.number = (invocation / GROUP_SIZE - strip * groups_across(c)) * GROUP_TILES + tile.in_group - tile.member * GROUP_TILES;
  tile.read_number = min(tile.number, (columns(c) - 1u) >> 2u);
  return tile;
}

// Adds up the team's totals, and stores them.
INLINED void finish_row(Context c, uint in_group, uint row, uint tile, float4 totals) {
#if HAS_TEAMS
  SHARED_WORD(c, in_group) = float_bits(totals.x);
  SHARED_WORD(c, GROUP_SIZE + in_group) = float_bits(totals.y);
  SHARED_WORD(c, 2u * GROUP_SIZE + in_group) = float_bits(totals.z);
  SHARED_WORD(c, 3u * GROUP_SIZE + in_group) = float_bits(totals.w);
  group_barrier();
  for (uint at = in_group + GROUP_TILES; in_group < GROUP_TILES && at < GROUP_SIZE; at += GROUP_TILES) {
    totals += bits_float4(make_uint4(SHARED_WORD(c, at), SHARED_WORD(c, GROUP_SIZE + at), SHARED_WORD(c, 2u * GROUP_SIZE + at),
                                     SHARED_WORD(c, 3u * GROUP_SIZE + at)));
  }
  group_barrier();
#endif
  if (in_group >= GROUP_TILES || row >= rows(c) || 4u * tile >= columns(c)) return;
  uint position = row * result_row_step(c) + 4u * tile;
  uint count = min(columns(c) - 4u * tile, 4u);
  Packet results = make_packet(float4_bits(totals), four_times(0u));
#ifdef IS_FUSED
  results = mapped(c, mapped_first(c) + position, mapped_first(c) + position + count, 0u, results);
#endif
  for (uint i = 0u; i < count; ++i) WORD(c, result, result_offset(c) + position + i) = component(results.low, i);
}

INLINED void finish(Context c, Tile tile, float4 totals0, float4 totals1, float4 totals2, float4 totals3) {
  finish_row(c, tile.in_group, tile.row, tile.number, totals0);
#if ROWS > 1
  finish_row(c, tile.in_group, tile.row + 1u, tile.number, totals1);
  finish_row(c, tile.in_group, tile.row + 2u, tile.number, totals2);
  finish_row(c, tile.in_group, tile.row + 3u, tile.number, totals3);
#endif
}
