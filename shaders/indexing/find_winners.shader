// Finds the last pick of each key.
#include "indexing/entries.shader"

void run(Context c, uint invocation) {
  if (invocation >= count(c)) return;
  uint2 entry = entry_at(c, 0u, first(c) + invocation);
  uint word = winners(c) + entry.x;
  ATOMIC_MAX(c, work, word, entry.y);
}
