// Sessions keep the channels of a pixel together between convolutions. That changes the order of
// a CPU's sums, and on a GPU only that of reductions.
#include <gmock/gmock.h>

#include <string>

#include "support/every_device.hpp"
#include "support/neon_device.hpp"
#include "support/sessions.hpp"
#include "support/tensors.hpp"

namespace tercet::testing {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;
using ::testing::UnorderedElementsAre;
using Tensors = std::vector<Tensor>;

const auto kIsConvolution = StartsWith("blocked_");
const auto kIsConversion = StartsWith("copy");

class BlockingTest : public DeviceTest {
 protected:
  // The session's kernels, having checked that they give the results of the direct calls, and agree
  // with NEON.
  static std::vector<std::string> kernels_for(const Graph::ListFunction& function, const Tensor& x,
                                              bool has_reductions = false) {
    const Session session(Graph::capture_list(function, {x.info()}), device(), {.strict = true});
    run_beside_neon(session.graph(), {x}, device());
    session.run({x});  // Planning runs kernels of its own, on the constants.
    const KernelLog log;
    const Tensors planned = session.run({x});
    const std::vector<std::string> names = log.names();
    const Tensors direct = function({x.to(device())});
    for (std::size_t i = 0; i < direct.size(); ++i) {
      if ((has_reductions || device().info().kind == DeviceKind::Cpu) &&
          x.type() == DataType::Float) {
        const Tensor error = max(abs(planned[i].to(device()) - direct[i])) / max(abs(direct[i]));
        EXPECT_LT(error.to_vector<float>()[0], 2e-6) << "output " << i;
      } else {
        EXPECT_TRUE(same_bits(planned[i], direct[i])) << "output " << i;
      }
    }
    return names;
  }
};

using BlockingEverywhere = BlockingTest;
INSTANTIATE_TEST_SUITE_P(, BlockingEverywhere, ::testing::ValuesIn(test_devices()),
                         ::testing::PrintToStringParamName());
using Blocking = BlockingTest;
// The pass is the same for every GPU, and each fused kernel is one more shader to compile.
INSTANTIATE_TEST_SUITE_P(, Blocking, ::testing::ValuesIn(cpu_and_one_gpu()),
                         ::testing::PrintToStringParamName());

Tensor constant_for(const Tensor& x, const Dims& shape, unsigned seed) {
  return cast(noise(shape, seed) * 0.25, x.type()).to(x.device());
}

// Keeps the extents.
Tensor conv(const Tensor& x, std::int64_t outputs, std::int64_t taps, std::int64_t groups = 1) {
  const Dims pads = Dims::filled(x.rank() - 2, taps / 2);
  Dims weights = Dims::filled(x.rank(), taps);
  weights[0] = outputs;
  weights[1] = x.shape()[1] / groups;
  return convolution(x, constant_for(x, weights, 1), constant_for(x, {outputs}, 2),
                     {.pads_begin = pads, .pads_end = pads, .groups = groups});
}

Tensor norm(const Tensor& x) {
  const Dims per_channel{x.shape()[1], 1, 1};
  return (x - constant_for(x, per_channel, 3)) * constant_for(x, per_channel, 4) +
         constant_for(x, per_channel, 5);
}

TEST_P(BlockingEverywhere, AResidualNetworkHasOneKernelForEachLayer) {
  const auto network = [](const Tensors& x) {
    const Tensor first = relu(norm(conv(x[0], 22, 3)));
    const Tensor second = relu(conv(first, 22, 3) + first);
    return Tensors{conv(compute(Pool{.window = {2, 2}, .strides = {2, 2}}, {second}), 32, 1)};
  };
  EXPECT_THAT(kernels_for(network, noise({2, 3, 10, 13}, 6)),
              UnorderedElementsAre(kIsConvolution, kIsConvolution, HasSubstr("pool"),
                                   kIsConvolution, kIsConversion));
}

TEST_P(Blocking, AMobileNetworkHasOneKernelForEachLayerInEachType) {
  const auto network = [](const Tensors& x) {
    const Tensor wide = clip(conv(x[0], 37, 1), 0, 6);
    const Tensor mixed = conv(wide, 37, 3, 37);
    return Tensors{conv(conv(mixed * clip(mixed + 3, 0, 6), 16, 1) + x[0], 16, 1)};
  };
  for (const DataType type : {DataType::Float, DataType::Float16}) {
    EXPECT_THAT(kernels_for(network, cast(noise({1, 16, 5, 107}, 6), type)),
                UnorderedElementsAre(kIsConvolution, kIsConvolution, kIsConvolution, kIsConvolution,
                                     kIsConversion));
  }
}

TEST_P(Blocking, BlocksPassThroughAveragesResizesConcatenationsAndSlices) {
  const auto network = [](const Tensors& x) {
    const Tensor fine = conv(x[0], 32, 1);
    const Tensor coarse =
        compute(Pool{PoolOp::Average, {3, 3}, {2, 2}, {}, {1, 1}, {1, 1}}, {conv(fine, 21, 1)});
    const Tensor again =
        compute(Resize{.scales = {1, 1, 2, 2}, .interpolation = Interpolation::Linear}, {coarse});
    return Tensors{conv(slice(slice(concat({fine, again}, 1), 1, 16, 51), -1, 1, 7, 2), 16, 1)};
  };
  const std::vector<std::string> kernels = kernels_for(network, noise({1, 3, 6, 8}, 6));
  EXPECT_THAT(kernels, Contains(kIsConvolution).Times(3));
  EXPECT_THAT(kernels, Contains(kIsConversion).Times(3));  // Two are the concatenation.
}

TEST_P(Blocking, SpareLanesThatBecomeNanReachNoResult) {
  const auto network = [](const Tensors& x) {
    const Tensor y = conv(x[0], 13, 1);
    return Tensors{conv(y / y, 5, 3), conv(y / y, 13, 3, 13)};
  };
  EXPECT_THAT(kernels_for(network, noise({1, 3, 4, 5}, 6)), Contains(kIsConvolution).Times(3));
}

TEST_P(Blocking, OtherOperatorsSeePlainTensors) {
  for (const Dims& shape : {Dims{1, 13, 9, 11}, {2, 35, 9, 11}}) {
    const auto network = [&](const Tensors& x) {
      const Tensor y = conv(x[0], shape[1], 1);
      const Tensor gate = conv(mean(y, {2, 3}, true), shape[1], 1);  // Squeeze and excite.
      const Tensor z = conv(y * gate + x[0] * slice(y, 1, 0, 1), shape[1], 1);
      return Tensors{sum(abs(z)), sum(slice(z, 1, 0, 9), {1}),
                     matmul(z, transpose(z, {0, 1, 3, 2})),
                     conv(concat({slice(z, 1, 3, 8), z}, 1), 16, 1)};
    };
    EXPECT_THAT(kernels_for(network, noise(shape, 6), /*has_reductions=*/true),
                Contains(kIsConvolution));
  }
}

TEST_P(Blocking, LinesAndVolumesAreBlockedToo) {
  const auto network = [](const Tensors& x) { return Tensors{conv(conv(x[0], 32, 3), 32, 3, 2)}; };
  for (const Dims& shape : {Dims{2, 5, 300}, {1, 2, 3, 4, 5}}) {
    EXPECT_THAT(kernels_for(network, noise(shape, 6)),
                UnorderedElementsAre(kIsConvolution, kIsConvolution, kIsConversion));
  }
}

TEST_P(Blocking, ALoneSmallConvolutionStaysPlain) {
  const auto layer = [](const Tensors& x) { return Tensors{conv(x[0], 16, 1)}; };
  EXPECT_THAT(kernels_for(layer, noise({1, 8, 9, 9}, 6)), Not(Contains(kIsConvolution)));
}

}  // namespace
}  // namespace tercet::testing
