// What the array functions promise beyond accuracy: a result depends on its input alone.
#include "neon/math/float_functions.hpp"

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numeric>
#include <random>
#include <vector>

#include "sweep/hard_inputs.hpp"

namespace tercet::neon {
namespace {

using Values = std::vector<float>;

bool has_function(const ElementOpRow& row) { return row.arity() == 1 && row.ulps.gpu > 0; }

std::vector<ElementOp> operators_with_functions() {
  std::vector<ElementOp> ops;
  for (const ElementOpRow& row : element_ops()) {
    if (has_function(row)) ops.push_back(row.op);
  }
  return ops;
}

// Neighbours are alike, so most vectors take one path only.
Values ordered_inputs() {
  Values x = sweep::hard_magnitudes();
  for (std::uint32_t bits = 0; bits < 1U << 31; bits += 65521) {
    x.push_back(std::bit_cast<float>(bits));
  }
  const std::size_t count = x.size();
  for (std::size_t i = 0; i < count; ++i) x.push_back(-x[i]);
  return x;
}

Values results_of(FloatFunction function, const Values& x) {
  Values y(x.size());
  function(x.data(), y.data(), x.size());
  return y;
}

::testing::AssertionResult same_bits(const Values& got, const Values& wanted, const Values& x) {
  for (std::size_t i = 0; i < x.size(); ++i) {
    if (std::bit_cast<std::uint32_t>(got[i]) == std::bit_cast<std::uint32_t>(wanted[i])) continue;
    if (std::isnan(got[i]) && std::isnan(wanted[i])) continue;
    return ::testing::AssertionFailure()
           << (::testing::Message() << "element " << i << ", input " << x[i] << ": got " << got[i]
                                    << ", expected " << wanted[i]);
  }
  return ::testing::AssertionSuccess();
}

TEST(FloatFunctions, ExistForJustTheUnaryOperatorsWithABound) {
  for (const ElementOpRow& row : element_ops()) {
    EXPECT_EQ(float_function(row.op) != nullptr, has_function(row)) << row.name;
  }
}

class EveryFunction : public ::testing::TestWithParam<ElementOp> {
 protected:
  static FloatFunction function() { return float_function(GetParam()); }
};

INSTANTIATE_TEST_SUITE_P(, EveryFunction, ::testing::ValuesIn(operators_with_functions()),
                         [](const auto& info) { return std::string(row_of(info.param).name); });

TEST_P(EveryFunction, IgnoresNeighboursAndPosition) {
  const Values x = ordered_inputs();
  const Values y = results_of(function(), x);
  std::vector<std::size_t> order(x.size());
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin(), order.end(), std::mt19937(1));

  Values shuffled_x;
  Values shuffled_y;
  for (const std::size_t i : order) {
    shuffled_x.push_back(x[i]);
    shuffled_y.push_back(y[i]);
  }
  EXPECT_TRUE(same_bits(results_of(function(), shuffled_x), shuffled_y, shuffled_x));
}

TEST_P(EveryFunction, FindsALoneRareInputAtAnyPositionInPlace) {
  const float ordinary = GetParam() == ElementOp::Acosh ? 1.75F : 0.75F;
  constexpr std::size_t kCount = 403;  // Several of the widest blocks, and a tail.
  for (const float rare : {-100.0F, 3e38F, 1e-42F, std::numeric_limits<float>::infinity()}) {
    const Values alone = results_of(function(), {ordinary, rare});
    for (std::size_t position = 0; position < kCount; ++position) {
      Values x(kCount, ordinary);
      Values wanted(kCount, alone[0]);
      x[position] = rare;
      wanted[position] = alone[1];
      Values y = x;
      function()(y.data(), y.data(), kCount);
      ASSERT_TRUE(same_bits(y, wanted, x));
    }
  }
}

TEST_P(EveryFunction, WritesExactlyItsCountAtAnyAlignment) {
  constexpr std::size_t kSize = 160;
  constexpr float kGuard = -12345;
  Values x(kSize);
  for (std::size_t i = 0; i < kSize; ++i) x[i] = 0.5F + static_cast<float>(i) / kSize;
  const Values y = results_of(function(), x);

  for (std::size_t start = 0; start < 4; ++start) {
    for (std::size_t count = 0; start + count <= kSize; ++count) {
      // Ends with its allocation, so that a sanitizer sees a read past it.
      const Values from(x.data(), x.data() + start + count);
      Values got(kSize, kGuard);
      Values wanted = got;
      std::copy_n(y.data() + start, count, wanted.data() + start);
      function()(from.data() + start, got.data() + start, count);
      ASSERT_TRUE(same_bits(got, wanted, x)) << count << " elements from " << start;
    }
  }
}

#if HWY_ARCH_X86
// The conformance cases compare only the machine's widest target with NEON.
TEST_P(EveryFunction, GivesTheSameBitsWithAvx2AsWithTheWidestTarget) {
  const FloatFunction widest = function();
  const bool has_avx512 = (hwy::SupportedTargets() & HWY_AVX3) != 0;
  hwy::SetSupportedTargetsForTest(HWY_AVX2);
  const FloatFunction avx2 = function();
  hwy::SetSupportedTargetsForTest(0);
  ASSERT_EQ(avx2 != widest, has_avx512);

  const Values x = ordered_inputs();
  EXPECT_TRUE(same_bits(results_of(avx2, x), results_of(widest, x), x));
}
#endif

}  // namespace
}  // namespace tercet::neon
