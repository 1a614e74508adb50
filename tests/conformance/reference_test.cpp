// The reference itself, against values that are known without it.
#include "conformance/reference/reference.hpp"

#include <gmock/gmock.h>

#include <bit>
#include <cmath>
#include <limits>

#include "arrays.hpp"
#include "conformance/random.hpp"

namespace tercet::conformance {
namespace {

using enum DataType;
using ::testing::ElementsAre;

std::vector<double> result_of(const Operator& op, const std::vector<Array>& inputs) {
  const Array values = reference(op, inputs).values;
  std::vector<double> result(values.size());
  for (std::int64_t i = 0; i < values.size(); ++i) {
    result[i] =
        kFloats.contains(values.type()) ? values.real(i) : static_cast<double>(values.integer(i));
  }
  return result;
}

TEST(Numbers, RoundAsTheHardwareDoes) {
  Random random("rounding");
  for (int i = 0; i < 20000; ++i) {
    const double real =
        std::ldexp(random.between(-2, 2), static_cast<int>(random.below(300)) - 160);
    const auto narrow = static_cast<float>(real);
    ASSERT_EQ(from_real(Float, real), std::bit_cast<std::uint32_t>(narrow)) << real;
    ASSERT_EQ(to_real(Float, from_real(Float, real)), narrow);
    const auto integer = static_cast<std::int64_t>(random.bits()) >> i % 64;
    ASSERT_EQ(to_real(Float, from_integer(Float, integer)), static_cast<float>(integer)) << integer;
  }
}

TEST(Numbers, RoundOnceAndToEven) {
  EXPECT_EQ(from_real(Float16, 65519.99), 0x7BFFU);
  EXPECT_EQ(from_real(Float16, 65520), 0x7C00U);
  EXPECT_EQ(from_real(Float16, -0x1p-25), 0x8000U);
  EXPECT_EQ(from_real(Float16, 0x3p-25), 2U);
  const Integer tie = (Integer{1} << 62) + (Integer{1} << 54);
  EXPECT_EQ(from_integer(BFloat16, tie), 0x5E80U);
  EXPECT_EQ(from_integer(BFloat16, tie + 1), 0x5E81U);
}

TEST(Numbers, UlpErrorIsMeasuredAtTheExactValue) {
  constexpr double kLargest = std::numeric_limits<float>::max();
  EXPECT_EQ(ulp_error(Float, 1 + 0x3p-23, 1), 3);
  EXPECT_EQ(ulp_error(Float, 1, 1 - 0x1p-24), 1);
  EXPECT_EQ(ulp_error(Float, 0, 0x5p-149), 5);
  EXPECT_EQ(ulp_error(Float16, 1 + 0x1p-10, 1), 1);
  EXPECT_EQ(ulp_error(Float, kInfinity, 1e39), 0);
  EXPECT_EQ(ulp_error(Float, kInfinity, kLargest), 1);
  EXPECT_GT(ulp_error(Float, kLargest, 1e39), 1e6);
  EXPECT_EQ(ulp_error(Float, -0.0, 0.0), kInfinity);
  EXPECT_EQ(ulp_error(Float, kLargest, kInfinity), kInfinity);
  EXPECT_EQ(ulp_error(Float, 1, kNaN), kInfinity);
}

TEST(Reference, IntegersWrapAndSaturate) {
  EXPECT_THAT(result_of(Binary{BinaryOp::Divide},
                        {array_of(Int8, {-128, -7, 5}), array_of(Int8, {-1, 2, 0})}),
              ElementsAre(-128, -3, 0));
  EXPECT_THAT(result_of(Cast{Int8}, {array_of(Float, {-1.9, 300, -kInfinity, kNaN})}),
              ElementsAre(-1, 127, -128, 0));
  EXPECT_THAT(result_of(Cast{Uint8}, {array_of(Int32, {-1, 258})}), ElementsAre(255, 2));
}

TEST(Reference, TextIsRoundedOnce) {
  EXPECT_EQ(from_text(Float16, "2049"), from_real(Float16, 2048));
  EXPECT_EQ(from_text(Float16, "2049.000000000000000000001"), from_real(Float16, 2050));
  EXPECT_EQ(from_text(Float16, "-2050.999999999999999999999"), from_real(Float16, -2050));
  EXPECT_EQ(from_text(Uint64, "18446744073709551614.9999999999999999999"), ~Bits{1});
  EXPECT_EQ(from_text(Int8, " -1e3\n"), Bits{0x80});
  EXPECT_EQ(from_text(Int8, "1x"), std::nullopt);
}

TEST(Reference, ComplexMatchesWorkedExamples) {
  const Array z = complex_of(Complex128, {3, 4, 0, -2});
  const auto parts_of = [](const Operator& op, const std::vector<Array>& inputs) {
    return result_of(Copy{}, {reference(op, inputs).values.parts()});
  };
  EXPECT_THAT(parts_of(Unary{UnaryOp::Abs}, {z}), ElementsAre(5, 2));
  EXPECT_THAT(parts_of(Unary{UnaryOp::Sign}, {z}), ElementsAre(0.6, 0.8, 0, -1));
  EXPECT_THAT(parts_of(Unary{UnaryOp::Recip}, {z}), ElementsAre(0.12, -0.16, 0, 0.5));
  EXPECT_THAT(parts_of(Reduce{ReduceOp::Product}, {z}), ElementsAre(8, -6));
  EXPECT_THAT(parts_of(Cast{Int8}, {z}), ElementsAre(3, 0));
  EXPECT_THAT(parts_of(Cast{Bool}, {z}), ElementsAre(1, 1));
}

TEST(Reference, SelectPicksRowsAndWherePicksColumns) {
  const std::vector inputs{array_of(Bool, {1, 0}), array_of(Float, {1, 2, 3, 4}).reshaped({2, 2}),
                           array_of(Float, {5, 6, 7, 8}).reshaped({2, 2})};
  EXPECT_THAT(result_of(Select{}, inputs), ElementsAre(1, 2, 7, 8));
  EXPECT_THAT(result_of(Where{}, inputs), ElementsAre(1, 6, 3, 8));
}

TEST(Reference, ArgTakesTiesAndNansInOrder) {
  const Array x = array_of(Float, {1, 5, 5, kNaN, 9, kNaN, -0.0, 0.0, -1}).reshaped({3, 3});
  ArgMinMaxDescriptor op{ArgMinMaxFunction::Max};
  EXPECT_THAT(result_of(op, {x}), ElementsAre(1, 0, 0));
  op.select_last_index = true;
  EXPECT_THAT(result_of(op, {x}), ElementsAre(2, 2, 1));
}

TEST(Reference, SumsMatchWorkedExamples) {
  const Array x = array_of(Float, {1, 2, 3, 4, 5, 6});
  EXPECT_THAT(result_of(Reduce{ReduceOp::Mean, {0}}, {x.reshaped({2, 3})}),
              ElementsAre(2.5, 3.5, 4.5));
  EXPECT_THAT(result_of(MatMul{}, {x.reshaped({2, 3}), x.reshaped({3, 2})}),
              ElementsAre(22, 28, 49, 64));
  // The padded row is 0 1 2 3 4 5 6, and the taps are two apart.
  const Convolution op{.strides = {2}, .dilations = {2}, .pads_begin = {1}};
  EXPECT_THAT(result_of(op, {x.reshaped({1, 1, 6}), array_of(Float, {10, 1}).reshaped({1, 1, 2}),
                             array_of(Float, {100})}),
              ElementsAre(102, 124, 146));
}

}  // namespace
}  // namespace tercet::conformance
