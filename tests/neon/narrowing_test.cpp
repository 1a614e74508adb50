#include "neon/product/narrowing.hpp"

#include <gtest/gtest.h>

#include <array>
#include <cmath>

namespace tercet::testing {
namespace {

TEST(Narrowing, TakesOnlyExactValues) {
  const auto fits = [](float value, DataType type) {
    std::array<std::byte, 2> narrowed{};
    return neon::product::narrow_exactly({&value, 1}, type, narrowed.data());
  };
  for (const float value : {0.0F, -0.0F, 65504.0F, -0x1p-24F, 0x1.ff8p-15F, 0x1.004p0F})
    EXPECT_TRUE(fits(value, DataType::Float16)) << value;
  for (const float value : {65536.0F, 0x1p-25F, 0x1.004p-15F, 0x1.002p0F, 1e-45F, INFINITY, NAN})
    EXPECT_FALSE(fits(value, DataType::Float16)) << value;
  EXPECT_TRUE(fits(-0x1.02p100F, DataType::BFloat16));
  EXPECT_FALSE(fits(0x1.01p0F, DataType::BFloat16));
}

}  // namespace
}  // namespace tercet::testing
