// The inputs at which the plain formulas overflow or lose their digits.
#include "neon/math/library_functions.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <complex>
#include <limits>

namespace tercet::testing {
namespace {

using Complex = std::complex<double>;

template <class T>
T unary(ElementOp op, T x) {
  neon::library_unary_function(op, data_type_of<T>())(&x, &x, 1);
  return x;
}

template <class T>
T quotient(T a, T b) {
  neon::library_binary_function(ElementOp::Divide, data_type_of<T>())(&a, &b, &a, 1);
  return a;
}

template <class Part>
void expect_division_at_the_limits() {
  using Z = std::complex<Part>;
  constexpr Part kMost = std::numeric_limits<Part>::max();
  constexpr Part kLeast = std::numeric_limits<Part>::denorm_min();
  EXPECT_EQ(quotient(Z(kMost, kMost), Z(kMost, kMost)), Z(1));
  EXPECT_EQ(quotient(Z(kMost, kMost), Z(1, 1)), Z(kMost));
  EXPECT_EQ(quotient(Z(kLeast, kLeast), Z(kLeast, -kLeast)), Z(0, 1));
  EXPECT_EQ(quotient(Z(1, -1), Z(0)), Z(INFINITY, -INFINITY));
}

TEST(LibraryFunctions, ComplexDivisionOverflowsOnlyIfTheQuotientDoes) {
  expect_division_at_the_limits<float>();
  expect_division_at_the_limits<double>();
}

TEST(LibraryFunctions, ComplexSignHasLengthOneAtAnyScale) {
  for (const double size : {std::numeric_limits<double>::max(), 1.0, 0x1p-1074}) {
    const Complex sign = unary(ElementOp::Sign, Complex(size, -size));
    EXPECT_DOUBLE_EQ(sign.real(), std::sqrt(0.5)) << size;
    EXPECT_DOUBLE_EQ(sign.imag(), -std::sqrt(0.5)) << size;
  }
  EXPECT_EQ(unary(ElementOp::Sign, Complex(0)), Complex(0));
  EXPECT_EQ(unary(ElementOp::Sign, Complex(3, -INFINITY)), Complex(0, -1));
}

TEST(LibraryFunctions, SigmoidKeepsItsSubnormalTail) {
  EXPECT_DOUBLE_EQ(unary(ElementOp::Sigmoid, -720.0), std::exp(-720.0));
  EXPECT_EQ(unary(ElementOp::Sigmoid, 720.0), 1);
}

}  // namespace
}  // namespace tercet::testing
