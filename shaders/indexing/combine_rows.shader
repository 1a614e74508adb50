// Template: the first of this dispatch's sorted entries of each key applies them all, in order. An
// invocation does so for one element, of ${bytes} bytes.
#include "elements/load.shader" name=result bytes=${bytes} lanes=4
#include "elements/load.shader" name=source bytes=${bytes} lanes=4
#include "elements/store.shader" name=result bytes=${bytes} lanes=4
#include "indexing/rows.shader"

// Other invocations store to the rest of a narrow element's word meanwhile.
uint2 old_value(Context c, uint index) {
#if ${bytes} < 4
  uint word = ATOMIC_OR(c, result, word_of(index, ${bytes}u), 0u);
  return make_uint2((word >> shift_of(index, ${bytes}u)) & element_mask(${bytes}u), 0u);
#else
  return load_result(c, index);
#endif
}

void run(Context c, uint invocation) {
  uint row = quotient(invocation, row_divisor(c));
  if (row >= count(c)) return;
  uint position = first(c) + row;
  uint key = key_at(c, list(c), position);
  if (row > 0u && key_at(c, list(c), position - 1u) == key) return;

  uint column = invocation - row * row_parts(c);
  uint place = first_target(c, key) + locate(c, target_axes(c), column);
  if (place >= slab_size(c)) return;
  uint within_row = locate(c, update_axes(c), column);
  uint2 value = old_value(c, result_offset(c) + place);
  for (; position < first(c) + count(c); ++position) {
    uint2 entry = entry_at(c, list(c), position);
    if (entry.x != key) break;
    value = combine(c, value, load_source(c, first_update(c, entry.y) + within_row));
  }
  store_result(c, result_offset(c) + place, value, false);
}
