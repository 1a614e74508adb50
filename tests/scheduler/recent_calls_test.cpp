#include "scheduler/recent_calls.hpp"

#include "support/errors.hpp"
#include "support/tensors.hpp"

namespace tercet::testing {
namespace {

const Operator kNeg = Unary{UnaryOp::Neg};

bool is_recent(const Operator& op, const Tensor& input, const Tensor& output = {}) {
  return find_recent_call(op, {&input, 1}, output) != nullptr;
}

TEST(RecentCalls, MatchOnlyTheSameOperatorLayoutAndDevice) {
  const Tensor x = counting({2, 2});
  const Tensor other = Tensor::from({4.F, 3.F, 2.F, 1.F}, {2, 2});
  forget_recent_calls();
  const Tensor first = neg(x);
  EXPECT_TRUE(is_recent(kNeg, other));
  EXPECT_FALSE(is_recent(Unary{UnaryOp::Abs}, x));
  EXPECT_FALSE(is_recent(kNeg, transpose(x, {1, 0})));
  EXPECT_FALSE(is_recent(kNeg, x, other));
  EXPECT_FALSE(is_recent(kNeg, x.to(Device::open("cpu", {.threads = 255}))));
  EXPECT_EQ(neg(other).to_vector<float>(), (std::vector<float>{-4, -3, -2, -1}));
  EXPECT_EQ(first.to_vector<float>(), (std::vector<float>{0, -1, -2, -3}));
}

TEST(RecentCalls, AreFewAndSmall) {
  const Tensor large = counting({1 << 17});
  neg(large);
  EXPECT_FALSE(is_recent(kNeg, large));
  for (int size = 1; size <= 20; ++size) neg(counting({size}));
  EXPECT_FALSE(is_recent(kNeg, Tensor::empty({DataType::Float, {1}})));
  EXPECT_TRUE(is_recent(kNeg, Tensor::empty({DataType::Float, {20}})));
}

TEST(RecentCalls, AreStillCheckedForOverlap) {
  const Tensor x = counting({5});
  compute_into(kNeg, {slice(x, 0, 0, 4)}, slice(counting({5}), 0, 1, 5));
  ASSERT_TRUE(is_recent(kNeg, slice(x, 0, 0, 4), slice(x, 0, 1, 5)));
  EXPECT_THAT([&] { compute_into(kNeg, {slice(x, 0, 0, 4)}, slice(x, 0, 1, 5)); },
              Rejects("the output overlaps input 0"));
}

}  // namespace
}  // namespace tercet::testing
