// Division and square root with one Newton step. The built-in division may be 2.5 ULP off, and
// Vulkan's sqrt more. These are within 1.5 and 1 ULP, and near 0.5 where multiply_add is fused.

// For operands and a quotient far from both ends of the range of floats.
float refined_quotient(float a, float b) {
  precise float inverse = 1.0f / b;
  precise float estimate = a * inverse;
  precise float residual = multiply_add(-estimate, b, a);
  precise float quotient = multiply_add(residual, inverse, estimate);
  return quotient;
}

// For zero, and from 2^-90 to 2^126.
float refined_sqrt(float x) {
  precise float inverse = rsqrt(max(x, 1e-30f));
  precise float estimate = x * inverse;
  precise float residual = multiply_add(-estimate, estimate, x);
  precise float root = multiply_add(residual, 0.5f * inverse, estimate);
  return root;
}
