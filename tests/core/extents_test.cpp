#include <gtest/gtest.h>

#include <algorithm>
#include <optional>
#include <random>
#include <vector>

#include "core/extents/extent_values.hpp"

namespace tercet {
namespace {

std::optional<ExtentValues> values_at(const SymbolTable& table, Extent a, std::int64_t a_value,
                                      Extent b = 0, std::int64_t b_value = 0) {
  ExtentValues values(table);
  values.set(a, a_value);
  values.set(b, b_value);
  return values.evaluate_first(table.size()) ? std::optional(values) : std::nullopt;
}

// The same random steps, on extents or on integers.
template <class Number>
std::vector<Number> random_arithmetic(Number a, Number b, unsigned seed) {
  std::mt19937 random(seed);
  std::vector<Number> known{a, b, 1, 2, 3};
  for (int step = 0; step < 8; ++step) {
    const Number x = known[random() % known.size()];
    const Number y = known[random() % known.size()];
    switch (random() % 7) {
      case 0: known.push_back(x + y); break;
      case 1: known.push_back(x - y); break;
      case 2: known.push_back(x * (step < 4 ? y : 2)); break;
      case 3: known.push_back(y != 0 ? x / y : x); break;
      case 4: known.push_back(y != 0 ? x % y : x); break;
      case 5: known.push_back(std::max(x, y)); break;
      default: known.push_back(x == y ? x + 1 : y); break;
    }
  }
  return known;
}

TEST(Extents, HaveTheValuesOfIntegersInEveryRequestThatTheGuardsAllow) {
  int allowed = 0;
  for (unsigned seed = 0; seed < 300; ++seed) {
    SymbolTable table;
    const Extent a = table.add_symbol(2 + seed % 7);
    const Extent b = table.add_symbol(2 + seed % 5);
    const std::vector<Extent> extents = random_arithmetic(a, b, seed);
    table.close();
    ASSERT_TRUE(values_at(table, a, a.example(), b, b.example())) << seed;
    for (std::int64_t request = 0; request < 100; ++request) {
      const std::optional<ExtentValues> values = values_at(table, a, request / 10, b, request % 10);
      if (!values) continue;
      ++allowed;
      std::vector<std::int64_t> got(extents.size());
      std::ranges::transform(extents, got.begin(), *values);
      ASSERT_EQ(got, random_arithmetic(request / 10, request % 10, seed)) << seed;
    }
  }
  EXPECT_GT(allowed, 300 * 20);
}

TEST(Extents, EqualFormulasAreOneAndLeaveNoGuard) {
  SymbolTable table;
  const Extent n = table.add_symbol(20);
  EXPECT_TRUE(is_same((n + 1) * (n - 1), n * n - 1));
  EXPECT_TRUE(is_same(n * 384 / 12 / 32, n));
  EXPECT_TRUE((n * 2 - n - n).is_fixed());
  EXPECT_TRUE(values_at(table, n, 0));
  EXPECT_TRUE(values_at(table, n, 1 << 20));
}

TEST(Extents, AComparisonGuardsItsAnswer) {
  SymbolTable table;
  const Extent n = table.add_symbol(20);
  EXPECT_TRUE(n < 512);
  EXPECT_FALSE(n == 7);
  EXPECT_TRUE(values_at(table, n, 511));
  EXPECT_FALSE(values_at(table, n, 512));
  EXPECT_FALSE(values_at(table, n, 7));
  EXPECT_EQ(n.pinned(), 20);
  EXPECT_FALSE(values_at(table, n, 21));
}

TEST(Extents, ARequestInWhichAFormulaOverflowsIsNotServed) {
  SymbolTable table;
  const Extent n = table.add_symbol(20);
  EXPECT_EQ((n * n * n).example(), 8000);
  EXPECT_FALSE(values_at(table, n, std::int64_t{1} << 21));
}

}  // namespace
}  // namespace tercet
