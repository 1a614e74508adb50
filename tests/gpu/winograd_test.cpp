// Winograd's convolution on a GPU, beside NEON's direct sums.
#include <gmock/gmock.h>

#include <cmath>

#include "support/every_device.hpp"
#include "support/neon_device.hpp"
#include "support/sessions.hpp"
#include "support/tensors.hpp"

namespace tercet::testing {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::Not;
using Tensors = std::vector<Tensor>;

const auto kHasWinograd = Contains(HasSubstr("winograd"));
const Convolution kSame{.pads_begin = {1, 1}, .pads_end = {1, 1}};

class GpuWinograd : public DeviceTest {
 protected:
  struct Layer {
    Tensor weights = noise({64, 64, 3, 3}, 1) / 16;
    Convolution options = kSame;

    Tensor operator()(const Tensor& x) const {
      // A layer that changes nothing puts the channels last, as they are within a model.
      const std::int64_t channels = x.shape()[1];
      const Tensor same = convolution(x, (noise({channels, 1, 1, 1}, 0) * 0 + 1).to(x.device()), {},
                                      {.groups = channels});
      return convolution(same, weights.to(x.device()),
                         noise({weights.shape()[0]}, 2).to(x.device()), options);
    }
  };

  static std::vector<Precision> precisions() {
    if (std::ranges::count(device().info().fast_paths, "float16 arithmetic") == 0)
      return {Precision::AsWritten};
    return {Precision::AsWritten, Precision::Float16};
  }

  // What is not finite must be the same. The rest is judged beside each pixel's largest output.
  static void expect_direct_results(const Layer& layer, const Tensor& x,
                                    Precision precision = Precision::AsWritten) {
    const auto function = [&](const Tensors& inputs) { return Tensors{layer(inputs[0])}; };
    const Session session(Graph::capture_list(function, {x.info()}), device(),
                          {.strict = true, .precision = precision});
    const KernelLog log;
    const Tensor got = session.run({x})[0];
    EXPECT_THAT(log.names(), kHasWinograd);
    EXPECT_THAT(session.warnings(), ::testing::IsEmpty());
    const Tensor wanted = on_neon(function, {x})[0];
    EXPECT_TRUE(same_bits(isnan(got), isnan(wanted)) && same_bits(isinf(got), isinf(wanted)));
    const auto finite = [&](const Tensor& y) {
      return where(logical_or(isnan(wanted), isinf(wanted)), 0, y);
    };
    const Tensor errors =
        max(abs(finite(got - wanted)), {1}) / maximum(max(abs(finite(wanted)), {1}), 1e-30);
    EXPECT_LT(max(errors).to_vector<float>()[0], precision == Precision::Float16 ? 3e-2 : 5e-6);
  }
};
INSTANTIATE_TEST_SUITE_P(, GpuWinograd, ::testing::ValuesIn(plain_gpus()),
                         ::testing::PrintToStringParamName());

TEST_P(GpuWinograd, TilesThatOverhangAreCloseToTheDirectSum) {
  for (const Precision precision : precisions()) {
    expect_direct_results({}, noise({1, 64, 15, 18}, 0), precision);
  }
  expect_direct_results({noise({76, 68, 3, 3}, 1) / 16, {.pads_begin = {0, 2}, .pads_end = {1, 0}}},
                        noise({3, 68, 12, 11}, 0));
}

TEST_P(GpuWinograd, AnOutlierSpoilsNoOutputWhoseWindowLacksIt) {
  for (const Precision precision : precisions()) {
    for (const float outlier : {1e3F, -3e4F, 1e30F, INFINITY, NAN}) {
      if (precision == Precision::Float16 && !(std::abs(outlier) < 65504)) continue;
      const Tensor x = noise({1, 64, 15, 18}, 0);
      x.data<float>()[63 * 270 + 3 * 18 + 8] = outlier;
      expect_direct_results({}, x, precision);
    }
  }
}

TEST_P(GpuWinograd, AWindowOfZerosGivesTheBias) {
  const Tensor x = pad(noise({1, 64, 9, 12}, 0) * 1e6, {{0, 0, 3, 3}, {0, 0, 3, 3}});
  expect_direct_results({}, x);
}

TEST_P(GpuWinograd, WeightsThatAreNotFiniteGoTheDirectWay) {
  const Layer layer{.options = {}};
  layer.weights.data<float>()[40] = INFINITY;
  expect_direct_results(layer, noise({1, 64, 18, 18}, 0));
}

TEST_P(GpuWinograd, TheOptionAndDirectCallsDoWithoutIt) {
  const Tensor x = noise({1, 64, 15, 18}, 0);
  const Layer layer;
  const KernelLog log;
  const Tensor direct = layer(x.to(device()));
  const Session session(
      Graph::capture_list([&](const Tensors& inputs) { return Tensors{layer(inputs[0])}; },
                          {x.info()}),
      device(), {.strict = true, .winograd = false});
  EXPECT_TRUE(same_bits(session.run({x})[0], direct));
  EXPECT_THAT(log.names(), Not(kHasWinograd));
  // So ordinary tiles are not taken for outliers.
  const Tensor transformed = Session(session.graph(), device(), {}).run({x})[0];
  const Tensor is_same = equal(transformed.to(device()), direct);
  EXPECT_LT(mean(cast(is_same, DataType::Float)).to_vector<float>()[0], 0.5);
}

}  // namespace
}  // namespace tercet::testing
