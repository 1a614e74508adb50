// The GPU's elementary functions keep their bounds on the weakest arithmetic that a GPU may have.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>
#include <random>
#include <utility>
#include <vector>

#include "conformance/numbers.hpp"
#include "core/kernels/element_op.hpp"
#include "weakest_gpu.hpp"

namespace tercet::testing {
namespace {

using Limits = std::numeric_limits<float>;

constexpr std::array<WeakArithmetic, 4> kArithmetics{
    {{false, -1}, {false, 1}, {true, -1}, {true, 1}}};

/// Both signs of the ends of the range of floats, the functions' thresholds, and their neighbours.
std::vector<float> edge_values() {
  constexpr float kNearestToAnAxis = 16367173 * 0x1p72F;  // Of all floats, taken as angles.
  std::vector<float> values;
  for (const float centre : {0.0F,       Limits::min(), 0x1p-62F,
                             0x1p-12F,   0.5F,          0.625F,
                             1.0F,       1.5707964F,    3.1415927F,
                             3.92F,      10.0F,         18.0F,
                             87.33655F,  88.72284F,     89.41599F,
                             103.97208F, 252.89821F,    4096.0F,
                             1e18F,      0x1p62F,       kNearestToAnAxis,
                             0x1p126F,   Limits::max(), Limits::quiet_NaN()}) {
    for (const float value :
         {std::nextafter(centre, 0.0F), centre, std::nextafter(centre, Limits::infinity())}) {
      values.insert(values.end(), {value, -value});
    }
  }
  return values;
}

float random_bits(std::mt19937& random) {
  return std::bit_cast<float>(static_cast<std::uint32_t>(random()));
}

/// The edges, angles next to an axis, floats of any size, and the sizes with the largest errors.
std::vector<float> sample_values() {
  std::vector<float> values = edge_values();
  for (int quadrant = 1; quadrant < 3000; ++quadrant) {
    values.push_back(static_cast<float>(quadrant * std::numbers::pi / 2));
  }
  std::mt19937 random(1);
  std::uniform_real_distribution<float> exponent(-5, 7);
  for (int i = 0; i < 10000; ++i) {
    values.insert(values.end(),
                  {random_bits(random), std::exp2(exponent(random)), -std::exp2(exponent(random))});
  }
  return values;
}

double ulps(float got, double exact) { return conformance::ulp_error(DataType::Float, got, exact); }

std::string describe(const WeakArithmetic& arithmetic) {
  return fmt::format("fuses: {}, bias: {}", arithmetic.fuses, arithmetic.bias);
}

TEST(ShaderMath, EveryInexactUnaryOperatorKeepsItsBound) {
  const std::vector<float> values = sample_values();
  for (const ElementOpRow& row : element_ops()) {
    if (row.ulps.gpu == 0 || row.arity() != 1) continue;
    const std::span functions = weak_functions();
    const auto function = std::ranges::find(functions, row.name, &WeakFunction::name);
    ASSERT_NE(function, functions.end()) << row.name << " is missing from weakest_gpu.cpp";
    for (const float x : values) {
      const double exact = function->exact(x);
      for (const WeakArithmetic& arithmetic : kArithmetics) {
        use_arithmetic(arithmetic);
        ASSERT_LE(ulps(function->run(x), exact), row.ulps.gpu)
            << fmt::format("{}({:a}); {}", row.name, x, describe(arithmetic));
      }
    }
  }
}

TEST(ShaderMath, DivisionKeepsItsBoundAndOverflowsOnlyWhenItShould) {
  std::vector<float> values = edge_values();
  std::mt19937 random(2);
  for (int i = 0; i < 300; ++i) values.push_back(random_bits(random));
  for (const WeakArithmetic& arithmetic : kArithmetics) {
    use_arithmetic(arithmetic);
    for (const float a : values) {
      for (const float b : values) {
        const float quotient = weak_divide(a, b);
        ASSERT_TRUE(ulps(quotient, static_cast<double>(a) / b) <=
                        row_of(ElementOp::Divide).ulps.gpu &&
                    std::isinf(quotient) == std::isinf(a / b))
            << fmt::format("{:a} / {:a} gave {:a}; {}", a, b, quotient, describe(arithmetic));
      }
    }
  }
}

TEST(ShaderMath, RoundedDivisionIsExactAtAndBesideTies) {
  std::vector<std::pair<float, float>> pairs;
  for (const float a : edge_values()) {
    for (const float b : edge_values()) pairs.emplace_back(a, b);
  }
  std::mt19937 random(3);
  for (int i = 0; i < 20000; ++i) {
    const float b = random_bits(random);
    const float tie = (static_cast<float>(random() % (1U << (i % 24))) + 0.5F) * b;
    for (const float a :
         {std::nextafter(tie, 0.0F), tie, std::nextafter(tie, 2 * tie), random_bits(random)})
      pairs.emplace_back(a, b);
  }
  for (const WeakArithmetic& arithmetic : kArithmetics) {
    use_arithmetic(arithmetic);
    for (const auto& [a, b] : pairs) {
      ASSERT_EQ(ulps(weak_divide_rounded(a, b), std::nearbyint(a / b)), 0)
          << fmt::format("{:a} / {:a}; {}", a, b, describe(arithmetic));
    }
  }
}

TEST(ShaderMath, PowerKeepsItsBoundOverTheWholeRangeOfResults) {
  std::mt19937 random(4);
  std::uniform_real_distribution<double> binade(-152, 130);
  for (const float x : sample_values()) {
    const auto y = static_cast<float>(binade(random) / std::log2(std::abs(x)));
    for (const WeakArithmetic& arithmetic : kArithmetics) {
      use_arithmetic(arithmetic);
      for (const float exponent : {y, std::round(y)}) {
        const double exact = std::pow(static_cast<double>(x), static_cast<double>(exponent));
        ASSERT_LE(ulps(weak_pow(x, exponent), exact), row_of(ElementOp::Power).ulps.gpu)
            << fmt::format("pow({:a}, {:a}); {}", x, exponent, describe(arithmetic));
      }
    }
  }
}

TEST(ShaderMath, WholePowersAreExact) {
  use_arithmetic({});
  for (int base = 2; base <= 4096; ++base) {
    const auto x = static_cast<float>(base);
    ASSERT_EQ(weak_pow(x * x, 0.5F), x);
    float exponent = 1;
    for (std::int64_t power = base; power <= 1 << 24; power *= base, ++exponent)
      ASSERT_EQ(weak_pow(x, exponent), static_cast<float>(power)) << x << " ^ " << exponent;
  }
}

}  // namespace
}  // namespace tercet::testing
