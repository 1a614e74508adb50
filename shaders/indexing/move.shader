// Template: moves elements of ${bytes} bytes from the buffer `source` to the buffer `result`. Other
// invocations may write the rest of a word. A run is ${lanes} consecutive elements, or 128 bits.
#include "elements/load.shader" name=source bytes=${bytes} lanes=${lanes}
#include "elements/store.shader" name=result bytes=${bytes} lanes=${lanes}

// The words, with each byte made 0 or 1 if they hold bools.
uint4 as_written(Context c, uint4 words) {
  if (${bytes} != 1 || holds_bools(c) == 0u) return words;
  return ((words | ((words & 0x7f7f7f7fu) + 0x7f7f7f7fu)) >> 7u) & 0x01010101u;
}

void write_run(Context c, uint to, Packet packet) {
  store_run_result(c, to, make_packet(as_written(c, packet.low), packet.high));
}

void move_run(Context c, uint from, uint to) { write_run(c, to, load_run_source(c, from)); }

void move_element(Context c, uint from, uint to) {
#if ${lanes} == 1
  move_run(c, from, to);
#else
  store_result(c, to, as_written(c, load_source(c, from).xyxy).xy, false);
#endif
}
