// Template: reads a fused map's input ${name}, of ${bytes}-byte elements, singly or in packets of
// ${lanes}.
#include "map/input.shader" name=${name} bytes=${bytes} lanes=${lanes}

#define read_mapped_${name}(c, first, end, column) read_${name}(c, first, end)

uint2 read_one_${name}(Context c, uint number) {
  return load_${name}(c, ${name}_offset(c) + locate(c, ${name}_axes(c), number));
}
