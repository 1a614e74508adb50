// A matrix times a vector, or times a few, has too few tiles to fill a GPU. So 16
// invocations share the depth of each, and then the first few add up a row each. A group is four teams,
// which between them read whole cache lines.
INLINED uint shared_place(uint row, uint lane, uint in_group) {
  return (4u * row + lane) * to_uint(GROUP_SIZE) + in_group;
}

INLINED void publish(Context c, uint row, uint in_group, Words totals) {
  SHARED_WORD(c, shared_place(row, 0u, in_group)) = totals.x;
  SHARED_WORD(c, shared_place(row, 1u, in_group)) = totals.y;
  SHARED_WORD(c, shared_place(row, 2u, in_group)) = totals.z;
  SHARED_WORD(c, shared_place(row, 3u, in_group)) = totals.w;
}

INLINED Words with_published(Context c, uint row, uint in_group, Words totals) {
  return make_words(add_totals(totals.x, SHARED_WORD(c, shared_place(row, 0u, in_group))),
                    add_totals(totals.y, SHARED_WORD(c, shared_place(row, 1u, in_group))),
                    add_totals(totals.z, SHARED_WORD(c, shared_place(row, 2u, in_group))),
                    add_totals(totals.w, SHARED_WORD(c, shared_place(row, 3u, in_group))));
}

void run(Context c, uint invocation) {
  uint in_group = invocation % to_uint(GROUP_SIZE);
  Place place = place_of(c, invocation / to_uint(GROUP_SIZE) * 4u + in_group % 4u, 0u);
  place.member = in_group / 4u;
  Tile tile = finished(c, place, summed(c, place)).tile_00;
  publish(c, 0u, in_group, tile.x);
#if TILE_ROWS == 4
  publish(c, 1u, in_group, tile.y);
  publish(c, 2u, in_group, tile.z);
  publish(c, 3u, in_group, tile.w);
#endif
  group_barrier();
  if (place.member >= to_uint(TILE_ROWS)) return;
  Words totals = ZERO_WORDS;
  for (uint other = in_group % 4u; other < to_uint(GROUP_SIZE) + zero(c); other += 4u)
    totals = with_published(c, place.member, other, totals);
  store_four(c, place, place.row + place.member, place.column, totals);
}
