// Template: whole packets of ${lanes} elements, of ${bytes} bytes, in buffer ${name}. Its view is
// contiguous and starts at a whole packet.
#include "elements/load_aligned.shader" name=${name} bytes=${bytes} lanes=${lanes}

Packet read_${name}(Context c, uint number) {
  return load_aligned_${name}(c, ${name}_offset(c) + number * ${lanes}u);
}
