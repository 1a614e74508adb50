// Arithmetic on four floats, by the dialect's multiply_add.

INLINED float4 four_floats(float x) { return make_float4(x, x, x, x); }

INLINED float4 multiply_add_four(float4 a, float4 b, float4 sums) {
  return make_float4(multiply_add(a.x, b.x, sums.x), multiply_add(a.y, b.y, sums.y),
                     multiply_add(a.z, b.z, sums.z), multiply_add(a.w, b.w, sums.w));
}

INLINED float add_products(float4 a, float4 b, float sum) {
  return multiply_add(a.w, b.w, multiply_add(a.z, b.z, multiply_add(a.y, b.y, multiply_add(a.x, b.x, sum))));
}
