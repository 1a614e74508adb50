// Template: reads the input ${name} of quad_map.shader, of ${bytes}-byte elements, one at a time.
#include "elements/axes.shader"
#include "elements/load.shader" name=${name} bytes=${bytes} lanes=4

#if ${bytes} == 16  // Too wide for the functions of load.shader.
uint4 read_${name}(Context c, uint number) {
  uint index = ${name}_offset(c) + locate(c, ${name}_axes(c), number);
  return QUAD(c, ${name}, index);
}
#else
uint2 read_${name}(Context c, uint number) {
  return load_${name}(c, ${name}_offset(c) + locate(c, ${name}_axes(c), number));
}
#endif
