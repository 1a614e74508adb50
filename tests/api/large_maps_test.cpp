// Maps too large for a cache, whose results x86 writes past it.
#include <gtest/gtest.h>

#include "support/tensors.hpp"

namespace tercet::testing {
namespace {

constexpr std::int64_t kRows = 2051;
constexpr std::int64_t kColumns = 4099;

// Quarters are small enough to be written in the usual way.
template <class Function>
Tensor by_quarters(const Tensor& x, const Function& function) {
  std::vector<Tensor> parts;
  for (std::int64_t row = 0; row < kRows; row += 513)
    parts.push_back(function(slice(x, 0, row, row + 513)));
  return concat(parts, 0);
}

TEST(LargeMaps, GiveTheBitsOfTheirParts) {
  const Tensor x = noise({kRows, 1}, 1) * noise({kColumns}, 2);
  const Tensor row = noise({kColumns}, 3);
  const auto narrowing = [](const Tensor& t) { return less(t, 0); };
  const auto broadcasting = [&](const Tensor& t) { return t + row; };
  const auto reversed = [](const Tensor& t) { return exp(slice(t, 1, -1, -kColumns - 1, -1)); };
  EXPECT_TRUE(same_bits(narrowing(x), by_quarters(x, narrowing)));
  EXPECT_TRUE(same_bits(broadcasting(x), by_quarters(x, broadcasting)));
  EXPECT_TRUE(same_bits(reversed(x), by_quarters(x, reversed)));
}

TEST(LargeMaps, WorkInPlaceAtAnyAlignment) {
  const Tensor whole = reshape(noise({kRows, 1}, 1) * noise({kColumns}, 2), {-1});
  const Tensor inner = slice(whole, 0, 3, -1);
  const Tensor expected =
      concat({slice(whole, 0, 0, 3), neg(inner), slice(whole, 0, -1, whole.size())}, 0);
  compute_into(Unary{UnaryOp::Neg}, {inner}, inner);
  EXPECT_TRUE(same_bits(whole, expected));
}

}  // namespace
}  // namespace tercet::testing
