// A scatter's workspace. An entry is a pick's key, which says where its row goes, and its number.
// Lists of entries and of winners start at the word that a parameter gives.

uint2 entry_at(Context c, uint list, uint position) {
  uint word = list + 2u * position;
  return make_uint2(WORD(c, work, word), WORD(c, work, word + 1u));
}

uint key_at(Context c, uint list, uint position) { return WORD(c, work, list + 2u * position); }

void set_entry(Context c, uint list, uint position, uint2 entry) {
  uint word = list + 2u * position;
  WORD(c, work, word) = entry.x;
  WORD(c, work, word + 1u) = entry.y;
}
