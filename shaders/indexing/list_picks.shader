// Writes the entry of each pick, in order. If there is a list of winners, clears the one of its key.
#include "indexing/entries.shader"
#include "indexing/places.shader"

void run(Context c, uint invocation) {
  if (invocation >= count(c)) return;
  uint key = place_of(c, invocation);
  uint number = first_number(c) + locate(c, number_axes(c), invocation);
  set_entry(c, 0u, number, make_uint2(key, number));
  if (winners(c) != 0u) ATOMIC_AND(c, work, winners(c) + key, 0u);
}
