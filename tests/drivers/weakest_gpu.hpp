// The functions of shaders/math/, compiled as C++ over the worst arithmetic that the GPU APIs
// allow. Software drivers divide exactly, so running the shaders on them says little about a real
// GPU.
#pragma once

#include <span>
#include <string_view>

namespace tercet::testing {

/// In each of these, subnormals are flushed, infinities and NaN turn into other numbers, and a zero
/// may have either sign. Sums and products round to nearest, as on every Mali.
struct WeakArithmetic {
  bool fuses = false;  ///< multiply_add rounds once.
  /// 1 or -1: the direction in which division is up to 2.5 ULP off, and rsqrt up to 2.
  int bias = 1;
};

struct WeakFunction {
  std::string_view name;  ///< As in the table of element operators.
  float (*run)(float);
  double (*exact)(double);
};

/// For this thread's later calls.
void use_arithmetic(const WeakArithmetic& arithmetic);

std::span<const WeakFunction> weak_functions();
float weak_divide(float a, float b);
float weak_divide_rounded(float a, float b);
float weak_pow(float a, float b);

}  // namespace tercet::testing
