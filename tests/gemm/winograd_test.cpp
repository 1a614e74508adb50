// Winograd's convolution: its bound, its outliers, and its switch.
#include <gmock/gmock.h>

#include <cmath>

#include "conformance/cases/fills.hpp"
#include "conformance/judge.hpp"
#include "conformance/staging.hpp"
#include "products.hpp"
#include "support/sessions.hpp"
#include "support/tensors.hpp"
#include "support/vector_targets.hpp"

namespace tercet::testing {
namespace {

using conformance::Array;
using conformance::between;
using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::Not;
using enum DataType;

const auto kHasWinograd = Contains(HasSubstr("winograd"));
const Convolution kSame{.pads_begin = {1, 1}, .pads_end = {1, 1}};

double relative_error(const Tensor& got, const Tensor& expected) {
  const Tensor wanted = cast(expected, Float);
  const Tensor error = cast(got, Float) - wanted;
  return sqrt(sum(error * error) / sum(wanted * wanted)).to_vector<float>()[0];
}

Tensor same_3x3(const Tensor& x) {
  return convolution(x, cast(noise({32, 32, 3, 3}, 1) / 8, x.type()), {}, kSame);
}

// Between them they take every form, with tiles that overhang and last vectors that overlap.
TEST(Winograd, EachFormIsCloseToTheDirectSum) {
  const std::vector<std::pair<Dims, Dims>> layers{
      {{2, 35, 11, 15}, {37, 35, 3, 3}}, {{1, 67, 2, 39}, {70, 67, 3, 3}},
      {{1, 96, 6, 6}, {129, 96, 3, 3}},  {{1, 32, 7, 190}, {32, 32, 3, 3}},
      {{1, 67, 71}, {67, 67, 3}},        {{1, 67, 58}, {67, 67, 4}},
      {{1, 35, 3, 57}, {70, 35, 1, 5}},  {{1, 67, 45}, {67, 67, 7}}};
  for (const auto& [shape, weights] : layers) {
    Convolution options;
    for (const std::int64_t taps : weights.slice(2, weights.size())) {
      options.pads_begin.push_back(taps / 2);
      options.pads_end.push_back((taps - 1) / 2);
    }
    const auto layer = [&, &weights = weights](const Tensor& x) {
      const Tensor y = convolution(x, noise(weights, 1) / 8, noise({weights[0]}, 2), options);
      return weights[0] == weights[1] ? relu(y + x) : y;
    };
    const Tensor x = noise(shape, 0);
    const Tensor direct = layer(x);
    on_each_target([&, &shape = shape] {
      const KernelLog log;
      EXPECT_LT(relative_error(run_on_cpu(layer, x), direct), 2e-6) << to_string(shape);
      EXPECT_THAT(log.names(), kHasWinograd) << to_string(shape);
    });
    EXPECT_LT(relative_error(run_on_cpu(layer, x, {.precision = Precision::Float16}), direct), 1e-2)
        << to_string(shape);
  }
}

TEST(Winograd, TallAndStridedWindowsAreFolded) {
  struct Layer {
    Dims x, weights, strides;
  };
  for (const auto& [shape, weights, strides] : {Layer{{1, 3, 21, 45}, {67, 3, 7, 7}, {2, 2}},
                                                {{2, 19, 6, 15}, {35, 19, 5, 5}, {1, 1}},
                                                {{1, 17, 9, 47}, {64, 17, 5, 5}, {3, 2}},
                                                {{1, 9, 1, 700}, {64, 9, 1, 12}, {1, 3}}}) {
    const auto layer = [&, &weights = weights, &strides = strides](const Tensor& x) {
      return convolution(x, noise(weights, 1) / 8, {}, {strides, {}, {0, 3}, {2, 1}});
    };
    for (const float outlier : {1.0F, NAN}) {
      const Tensor x = noise(shape, 0);
      x.data<float>()[22] = outlier;
      const KernelLog log;
      const Tensor got = run_on_cpu(layer, x);
      const Tensor is_lost = isnan(layer(x));
      EXPECT_THAT(log.names(), kHasWinograd) << to_string(shape);
      EXPECT_TRUE(same_bits(isnan(got), is_lost)) << to_string(shape);
      EXPECT_LT(relative_error(where(is_lost, 0, got), where(is_lost, 0, layer(x))), 2e-6)
          << to_string(shape);
    }
  }
}

TEST(Winograd, HardInputsMeetTheBound) {
  const auto sparse = [](DataType type) {
    std::vector<double> values(50, 0);
    values[0] = 0.999;
    return conformance::one_of(conformance::bits_of(type, values));
  };
  for (const DataType type : {Float, Float16}) {
    const std::vector<std::pair<conformance::Fill, conformance::Fill>> fills{
        {between(0.9, 1), between(0.2, 0.25)},
        {between(-1, 1), sparse(type)},
        {conformance::any_magnitude(), between(-0.25, 0.25)},
        {sparse(type), between(0, 1)},
        {conformance::one_of(conformance::bits_of(type, {-0.999, 0.999})), sparse(type)}};
    for (const auto& [x, weights] : fills) {
      for (const auto& [image, filters] :
           {std::pair<Dims, Dims>{{1, 32, 12, 12}, {32, 32, 3, 3}}, {{1, 64, 64}, {64, 64, 5}}}) {
        Case tested = convolution_case(image.size() == 4 ? kSame : Convolution{},
                                       {{{type, image}, x}, {{type, filters}, weights}});
        tested.is_in_session = true;
        tested.fast_math = {type == Float16, true};
        const std::vector<Array> inputs = tested.make_inputs();
        const conformance::Judge judge(tested.op, inputs, tested.fast_math);
        const conformance::StagedCase staged(tested, inputs, judge.expected().values.info(), {});
        EXPECT_EQ(judge.against_reference(staged.run().values, {}).failure, "") << tested.name;
      }
    }
  }
}

TEST(Winograd, AnOutlierSpoilsNoOutputWhoseWindowLacksIt) {
  const Tensor clean = noise({1, 32, 12, 12}, 0);
  const auto far_from = [](const Tensor& y) {  // Pixel (5, 6).
    return concat(
        {slice(y, 3, 0, 5), slice(y, 3, 8, 12), transpose(slice(y, 2, 0, 4), {0, 1, 3, 2}),
         transpose(slice(y, 2, 7, 12), {0, 1, 3, 2})},
        3);
  };
  for (const Precision precision : {Precision::AsWritten, Precision::Float16}) {
    for (const float outlier : {1e3F, 3e4F, -1e30F, INFINITY, NAN}) {
      const Tensor x = copy(clean);
      x.data<float>()[7 * 144 + 5 * 12 + 6] = outlier;
      const Tensor y = run_on_cpu(same_3x3, x, {.precision = precision});
      EXPECT_LT(relative_error(far_from(y), far_from(same_3x3(clean))),
                precision == Precision::Float16 ? 1e-2 : 2e-6)
          << outlier;
      EXPECT_TRUE(same_bits(isnan(y), isnan(same_3x3(x))) &&
                  same_bits(isinf(y), isinf(same_3x3(x))))
          << outlier;
    }
  }
}

TEST(Winograd, AWindowOfZerosGivesZero) {
  const Tensor x = pad(noise({1, 32, 6, 6}, 0), {{0, 0, 3, 3}, {0, 0, 3, 3}});
  EXPECT_EQ(max(abs(slice(run_on_cpu(same_3x3, x), 3, 0, 2))).to_vector<float>()[0], 0);
}

TEST(Winograd, WeightsThatAreNotFiniteGoTheDirectWay) {
  const Tensor weights = noise({32, 32, 3, 3}, 1);
  weights.data<float>()[40] = INFINITY;
  const auto layer = [&](const Tensor& x) { return convolution(x, weights); };
  const Tensor x = noise({1, 32, 14, 14}, 0);
  const Tensor y = run_on_cpu(layer, x);
  EXPECT_TRUE(same_bits(slice(y, 1, 0, 1), slice(layer(x), 1, 0, 1)));
  EXPECT_LT(relative_error(slice(y, 1, 1, 32), slice(layer(x), 1, 1, 32)), 1e-6);
}

TEST(Winograd, TheOptionAndDirectCallsDoWithoutIt) {
  const Tensor x = noise({1, 32, 12, 12}, 0);
  const KernelLog log;
  same_3x3(x);
  run_on_cpu(same_3x3, x, {.winograd = false});
  EXPECT_THAT(log.names(), Not(kHasWinograd));
}

}  // namespace
}  // namespace tercet::testing
