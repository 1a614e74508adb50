// What the operator functions mean. Their accuracy is the conformance cases' job.
#include <array>
#include <cmath>
#include <limits>

#include "support/errors.hpp"
#include "support/every_device.hpp"
#include "support/tensors.hpp"

namespace tercet::testing {
namespace {

using ::testing::ElementsAre;

TERCET_DEVICE_SUITE(Functions, cpu_and_one_gpu());

TEST(UnaryFunctions, HaveTensorRtsNumbers) {
  using Function = Tensor (*)(const Tensor&);
  const std::array<Function, 25> in_order{
      exp,  log,   sqrt,  recip, abs,  neg,   sin, cos,         tan,  sinh,  cosh,  asin, acos,
      atan, asinh, acosh, atanh, ceil, floor, erf, logical_not, sign, round, isinf, isnan};
  const Tensor reals = Tensor::from<float>({0.3F, -0.7F, 1.5F, 2.5F, INFINITY, NAN}, {6});
  for (int number = 0; number < 25; ++number) {
    const auto op = static_cast<UnaryOp>(number);
    const Tensor x = op == UnaryOp::Not ? isnan(reals) : reals;
    EXPECT_TRUE(same_bits(in_order[number](x), unary(op, x))) << number;
  }
}

TEST(BinaryFunctions, EachCallsItsOperator) {
  using Function = Tensor (*)(const TensorOrScalar&, const TensorOrScalar&);
  const std::array<Function, 15> in_order{
      add,  subtract,   multiply, divide,        minimum,     maximum,    equal,      not_equal,
      less, less_equal, greater,  greater_equal, logical_and, logical_or, logical_xor};
  for (int number = 0; number < 15; ++number) {
    const auto op = static_cast<BinaryOp>(number);
    const DataType type = op >= BinaryOp::And ? DataType::Bool : DataType::Int32;
    const Tensor a = counting({5, 1}, type);
    const Tensor b = counting({5}, type);
    EXPECT_TRUE(same_bits(in_order[number](a, b), binary(op, a, b))) << number;
  }
}

TEST(ReduceFunctions, EachCallsItsOperator) {
  const Tensor x = Tensor::from<float>({1, 2, 6, 4, 5, 3}, {2, 3});
  EXPECT_THAT(sum(x).to_vector<float>(), ElementsAre(21));
  EXPECT_THAT(mean(x, {1}).to_vector<float>(), ElementsAre(3, 4));
  EXPECT_THAT(prod(x, {0}).to_vector<float>(), ElementsAre(4, 10, 18));
  EXPECT_THAT(min(x, {-1}).to_vector<float>(), ElementsAre(1, 3));
  EXPECT_TRUE(same_bits(max(x, {1}, true), Tensor::from<float>({6, 5}, {2, 1})));
  EXPECT_THAT(argmin(x).to_vector<std::int32_t>(), ElementsAre(0, 2));
  EXPECT_THAT(argmax(x, 0).to_vector<std::int32_t>(), ElementsAre(1, 1, 0));
}

TEST(ArgMinMaxDescriptor, HasArmNnsDefaultsAndComparesEveryField) {
  const ArgMinMaxDescriptor defaults;
  EXPECT_EQ(defaults,
            (ArgMinMaxDescriptor{ArgMinMaxFunction::Min, -1, DataType::Int32, false, false}));
  EXPECT_NE(defaults, ArgMinMaxDescriptor{.function = ArgMinMaxFunction::Max});
  EXPECT_NE(defaults, ArgMinMaxDescriptor{.axis = 0});
  EXPECT_NE(defaults, ArgMinMaxDescriptor{.output_type = DataType::Int64});
  EXPECT_NE(defaults, ArgMinMaxDescriptor{.keepdims = true});
  EXPECT_NE(defaults, ArgMinMaxDescriptor{.select_last_index = true});
}

TEST_P(Functions, SelectPicksRowsWhereWherePicksColumns) {
  const Tensor condition = Tensor::from<std::uint8_t>({7, 0}, {2}).to(device());
  const Tensor x = Tensor::from<float>({1, 2, 3, 4}, {2, 2}).to(device());
  EXPECT_THAT(select(condition, x, -x).to_vector<float>(), ElementsAre(1, 2, -3, -4));
  EXPECT_THAT(where(condition, x, -x).to_vector<float>(), ElementsAre(1, -2, 3, -4));
}

TEST_P(Functions, ANumberTakesTheTypeAndDeviceOfTheTensor) {
  const Tensor half = counting({3}, DataType::Float16).to(device());
  const Tensor result = 0.5 * half;
  EXPECT_EQ(result.device(), device());
  EXPECT_TRUE(same_bits(result, cast(Tensor::from<float>({0, 0.5, 1}, {3}), DataType::Float16)));

  constexpr std::uint64_t kLargest = std::numeric_limits<std::uint64_t>::max();
  const Tensor wide = counting({2}, DataType::Uint64).to(device());
  EXPECT_THAT((wide + (kLargest - 1)).to_vector<std::uint64_t>(),
              ElementsAre(kLargest - 1, kLargest));
}

TEST_P(Functions, ASumOfNegativeZerosIsPositive) {
  const Tensor zeros = counting({64, 64}) * 0;
  for (const Dims& axes : {Dims{0}, Dims{1}, Dims{}}) {
    EXPECT_TRUE(same_bits(sum((-zeros).to(device()), axes), max(zeros, axes))) << to_string(axes);
  }
}

TEST(Scalars, TwoNumbersGetTheirNaturalType) {
  const Tensor condition = Tensor::from({true, false}, {2});
  EXPECT_THAT(where(condition, 1, 0.5).to_vector<float>(), ElementsAre(1, 0.5));
  EXPECT_THAT(where(condition, 1, -1).to_vector<std::int64_t>(), ElementsAre(1, -1));
  EXPECT_THAT(where(condition, false, true).to_vector<bool>(), ElementsAre(false, true));
}

TEST(Scalars, ANumberThatDoesNotFitIsAnError) {
  const Tensor bytes = counting({2}, DataType::Uint8);
  EXPECT_THAT([&] { bytes * 0.5; }, Rejects("multiply: the number 0.5 does not fit"));
  EXPECT_THAT([&] { bytes + 256; }, Rejects("uint8"));
  EXPECT_THAT([&] { less(bytes, -1); }, Rejects("uint8"));
  EXPECT_THAT([&] { bytes + NAN; }, Rejects("uint8"));
}

}  // namespace
}  // namespace tercet::testing
