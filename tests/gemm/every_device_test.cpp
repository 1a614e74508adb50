// Tile edges, layouts and long sums, on every device.
#include <limits>

#include "conformance/cases/fills.hpp"
#include "products.hpp"
#include "support/every_device.hpp"

namespace tercet::testing {
namespace {

using enum DataType;

TERCET_DEVICE_SUITE(Products, cpu_and_one_gpu());

TEST_P(Products, RandomMatMulsAreExact) {
  Random random("matmul");
  for (int i = 0; i < 60; ++i) expect_exact(random_matmul(random, Float, 40), device());
  for (const DataType type : {Float16, BFloat16, Int8, Uint16, Int64}) {
    for (int i = 0; i < 10; ++i) expect_exact(random_matmul(random, type, 40), device());
  }
}

TEST_P(Products, AlignedMatMulsAreExactInEachOrientation) {
  const Case tested = matmul_case(factor(Float, {2, 13, 22}), factor(Float, {22, 19}));
  for (const int a : {1, 2}) {
    for (const int b : {0, 1}) expect_exact_in_vectors(tested, {a, b}, device());
  }
}

TEST_P(Products, AlignedConvolutionsAreExactInEachOrientation) {
  const conformance::Input x = factor(Float, {2, 9, 6, 10});
  const Case square = convolution_case({.pads_begin = {1, 1}, .pads_end = {1, 1}},
                                       {x, factor(Float, {7, 9, 3, 3})});
  const Case column = convolution_case({.pads_begin = {2, 0}, .pads_end = {1, 0}},
                                       {x, factor(Float, {7, 9, 3, 1})});
  expect_exact_in_vectors(square, {1, 1}, device());
  expect_exact_in_vectors(column, {3, 0}, device());
  expect_exact(convolution_case({}, {factor(Float, {2, 8, 6, 10}), factor(Float, {7, 8, 1, 1})}),
               device());
}

TEST_P(Products, RandomConvolutionsAreExact) {
  Random random("convolution");
  for (const std::int64_t channels : {1, 7}) {
    for (int i = 0; i < 40; ++i)
      expect_exact(random_convolution(random, Float, channels), device());
    for (int i = 0; i < 8; ++i)
      expect_exact(random_convolution(random, Float16, channels), device());
  }
}

TEST_P(Products, BlocksChangeNoBitOfAConvolution) {
  Random random("blocks");
  for (int i = 0; i < 24; ++i) {
    expect_same_bits_in_blocks(random_convolution(random, Float, 1 + i % 3 * 9), random, device());
  }
  const Convolution padded{.pads_begin = {1}, .pads_end = {1}, .groups = 21};
  for (const Case& tested :
       {convolution_case(padded, {factor(Float, {1, 21, 9}), factor(Float, {21, 1, 3})}),
        convolution_case({}, {factor(Float, {1, 5701, 4}), factor(Float, {2, 5701, 3})})}) {
    for (int i = 0; i < 3; ++i) expect_same_bits_in_blocks(tested, random, device());
  }
}

TEST_P(Products, VeryLongSumsKeepEveryTermAndRoundOnce) {
  for (const DataType type : {Float, BFloat16, Int8, Int64}) {
    expect_exact(matmul_case(factor(type, {2, 70003}), factor(type, {70003, 5})), device());
  }
  expect_exact(matmul_case(factor(Float, {300007}), factor(Float, {300007})), device());
}

TEST_P(Products, VeryManyChannelsOrTapsKeepEveryTerm) {
  const auto expect = [](const Dims& x, const Dims& weights) {
    expect_exact(convolution_case(
                     {}, {factor(Float, x), factor(Float, weights), factor(Float, {weights[0]})}),
                 device());
  };
  expect({1, 23001, 4}, {2, 23001, 3});
  expect({1, 1, 70005}, {2, 1, 70001});
  expect({1, 1, 30001, 2, 2}, {1, 1, 30000, 1, 1});  // Each tap restarts the inner loops.
}

TEST_P(Products, PaddingIsAZeroThatMeetsTheWeights) {
  const auto infinite = conformance::bits_of(Float, {std::numeric_limits<double>::infinity()});
  for (const std::int64_t channels : {1, 3}) {
    conformance::Input weights = factor(Float, {2, channels, 3, 3});
    weights.fill = conformance::planted(weights.fill, infinite[0], {0});
    expect_exact(convolution_case({.pads_begin = {1, 1}, .pads_end = {1, 1}},
                                  {factor(Float, {1, channels, 5, 6}), weights}),
                 device());
  }
}

TEST_P(Products, HugeStridesDilationsAndPadsAreExact) {
  constexpr std::int64_t kFar = 100'000'000;
  for (const std::int64_t channels : {1, 2}) {
    const std::vector inputs{factor(Float, {1, channels, 9}), factor(Float, {2, channels, 3})};
    expect_exact(convolution_case({{kFar}, {1}, {kFar}, {2 * kFar}}, inputs), device());
    expect_exact(convolution_case({{1}, {kFar}, {kFar}, {kFar}}, inputs), device());
  }
}

}  // namespace
}  // namespace tercet::testing
