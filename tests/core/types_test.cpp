#include <gtest/gtest.h>

#include <cmath>

#include "core/kernels/element_op.hpp"

namespace tercet {
namespace {

template <class Half>
void expect_rounding_to_nearest_even(std::uint16_t infinity) {
  const auto value = [](int bits) {
    return static_cast<double>(static_cast<float>(Half{static_cast<std::uint16_t>(bits)}));
  };
  for (int bits = 0; bits < infinity; ++bits) {
    const double above = bits + 1 < infinity ? value(bits + 1) : 2 * value(bits) - value(bits - 1);
    const double tie = (value(bits) + above) / 2;
    ASSERT_EQ(Half::from(value(bits)).bits, bits);
    ASSERT_EQ(Half::from(-value(bits)).bits, bits | 0x8000);
    ASSERT_EQ(Half::from(std::nextafter(tie, 0)).bits, bits);
    ASSERT_EQ(Half::from(tie).bits, bits + bits % 2);
    ASSERT_EQ(Half::from(std::nextafter(tie, INFINITY)).bits, bits + 1);
  }
  EXPECT_EQ(Half::from(1e300).bits, infinity);
  EXPECT_TRUE(std::isinf(value(infinity)));
  EXPECT_TRUE(std::isnan(value(Half::from(NAN).bits)));
}

TEST(HalfFloats, RoundOnceToNearestEven) {
  expect_rounding_to_nearest_even<Float16>(0x7C00);
  expect_rounding_to_nearest_even<BFloat16>(0x7F80);
  EXPECT_EQ(static_cast<float>(Float16{0x7BFF}), 65504.0F);
  EXPECT_EQ(static_cast<float>(Float16{1}), 0x1p-24F);
  EXPECT_EQ(static_cast<float>(BFloat16{0x3FC0}), 1.5F);
}

TEST(OperatorTable, RowsAreInTheOrderOfTheirOperators) {
  for (const ElementOpRow& row : element_ops()) {
    EXPECT_EQ(&row_of(row.op), &row) << row.name;
    EXPECT_EQ(name_of(row.descriptor()), row.name);
  }
}

}  // namespace
}  // namespace tercet
