// What the kernels that apply a scatter's updates share. Each entry has `row_parts` invocations.
#include "elements/axes.shader"
#include "indexing/entries.shader"

// Of the row of pick `number`.
uint first_update(Context c, uint number) {
  return source_offset(c) + locate(c, pick_axes(c), number);
}

// Of the row of `key`, counted from the start of the slab, modulo 2^32.
uint first_target(Context c, uint key) { return first_place(c) + key * key_step(c); }
