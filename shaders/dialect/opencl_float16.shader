// For GpuCapabilities::float16_storage.
#define HAS_FLOAT16_STORAGE
__attribute__((always_inline)) float2 unpack_float16(uint word) {
  return vload_half2(0, (const half*)&word);
}

__attribute__((always_inline)) uint float16_bits(float x) {
  ushort bits;
  vstore_half_rte(x, 0, (half*)&bits);
  return bits;
}
