// Each invocation has all the terms of its tiles.
void run(Context c, uint invocation) {
  Place place = place_of(c, invocation, 0u);
  if (place.tile >= row_tiles(c)) return;
  State state = summed(c, place);
  // Worked out anew, so that nothing waits in a register meanwhile.
  if (ALL_COLUMNS > 4u) place = place_of(c, invocation, zero(c));
  store_all(c, place, finished(c, place, state));
}
