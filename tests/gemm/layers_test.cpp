// Layers in a session on the CPU: with the channels last, fused steps, and each arithmetic.
#include <gmock/gmock.h>

#include <cstdlib>

#include "conformance/cases/fills.hpp"
#include "conformance/judge.hpp"
#include "conformance/staging.hpp"
#include "core/tensor/types.hpp"
#include "products.hpp"
#include "support/sessions.hpp"
#include "support/tensors.hpp"
#include "support/vector_targets.hpp"

namespace tercet::testing {
namespace {

using conformance::Array;
using ::testing::Contains;
using ::testing::HasSubstr;
using Function = std::function<Tensor(const Tensor&)>;
using enum DataType;

Tensor whole_numbers(const Dims& shape, unsigned seed, DataType type) {
  return cast(round(noise(shape, seed)), type);
}

TEST(Layers, ConformanceCasesMeetTheirBounds) {
  int count = 0;
  for (const Case& each : conformance::session_cases()) {
    if (each.inputs.size() == 1 && !each.fast_math.half_arithmetic) continue;
    const std::vector<Array> inputs = each.make_inputs();
    const conformance::Judge judge(each.op, inputs, each.fast_math);
    const conformance::StagedCase staged(each, inputs, judge.expected().values.info(), {});
    on_each_target([&] {
      const KernelLog log;
      EXPECT_EQ(judge.against_reference(staged.run().values, {}).failure, "") << each.name;
      EXPECT_THAT(log.names(), Contains(HasSubstr("winograd")).Times(each.fast_math.winograd))
          << each.name;
    });
    ++count;
  }
  EXPECT_GT(count, 100);
}

TEST(Layers, ConformanceCasesOfLanguageModelsMeetTheirBounds) {
  int count = 0;
  for (const Case& each : conformance::all_cases()) {
    if (!each.name.starts_with("attention/") && !each.name.starts_with("block_quantized_matmul/"))
      continue;
    const std::vector<Array> inputs = each.make_inputs();
    const conformance::Judge judge(each.op, inputs, {});
    const conformance::StagedCase staged(each, inputs, judge.expected().values.info(), {});
    on_each_target([&] {
      EXPECT_EQ(judge.against_reference(staged.run().values, {}).failure, "") << each.name;
    });
    ++count;
  }
  EXPECT_GT(count, 60);
}

TEST(Layers, HalfArithmeticIsUsedOnlyWhereTheProcessorHasItAndTheSessionAsks) {
  const Tensor x = cast(noise({1, 16, 6, 6}, 0), Float16);
  const auto layers = [](const Tensor& input) {
    const Tensor mixed = convolution(input, cast(noise({16, 16, 1, 1}, 1), Float16));
    return convolution(mixed, cast(noise({16, 1, 3, 3}, 2), Float16), {}, {.groups = 16});
  };
  // Set for an emulated processor, so that its run cannot quietly test another loop.
  EXPECT_TRUE(has_half_arithmetic() || std::getenv("TERCET_TEST_INSTRUCTION") == nullptr);
  for (const Precision precision : {Precision::AsWritten, Precision::Float16}) {
    const KernelLog log;
    run_on_cpu(layers, x, {.precision = precision});
    const bool is_half = precision == Precision::Float16 && has_half_arithmetic();
    EXPECT_THAT(log.names(), Contains(HasSubstr("_half_")).Times(is_half ? 2 : 0));
  }
}

// The sums stay below 2,048, so float16 is exact too.
TEST(Layers, RandomConvolutionsAreExactInEachArithmetic) {
  Random random("layers");
  for (int i = 0; i < 120; ++i) {
    const DataType type = i % 2 == 0 ? Float : Float16;
    Case tested = random_convolution(random, type, i % 3 == 0 ? 1 : 20);
    if (i % 9 < 6 && i % 3 == 0) {  // A depthwise layer of many channels.
      const std::int64_t channels = 1 + random.below(40);
      std::get<Convolution>(tested.op).groups = tested.inputs[0].info.shape[1] = channels;
      for (auto& weights : std::span(tested.inputs).subspan(1)) weights.info.shape[0] = channels;
    }
    for (conformance::Input& input : tested.inputs)
      input.fill = conformance::one_of(conformance::bits_of(type, {-2, -1, 1, 2}));
    tested.is_in_session = true;
    tested.fast_math.half_arithmetic = true;
    on_each_target([&] { expect_exact(tested, {}); });
  }
}

TEST(Layers, EachSlidingWindowIsExactAtEveryWidth) {
  for (const auto& [taps, stride] : {std::pair{3, 1}, {3, 2}, {5, 1}, {5, 2}, {7, 1}, {4, 1}}) {
    const Convolution options{{1, stride}, {}, {1, taps / 2}, {0, taps / 2}, 19};
    for (const std::int64_t width : {1, 2, 3, 4, 5, 6, 7, 8, 9, 19}) {
      for (const DataType type : {Float, Float16, Int8, Uint8}) {
        const Dims x{1, 19, 2, width * stride};
        const Dims weights{19, 1, 2, taps};
        Case tested =
            convolution_case(options, {factor(type, x, Spacing::ChannelsLast),
                                       factor(kFloats.contains(type) ? type : Int8, weights)});
        if (!kFloats.contains(type)) {
          tested.op = IntegerConvolution{options};
          tested.inputs.insert(tested.inputs.end(),
                               {factor(type, {}), {{Int8, {}}, conformance::cycle({0})}});
        }
        tested.is_in_session = tested.fast_math.half_arithmetic = true;
        on_each_target([&] { expect_exact(tested, {}); });
      }
    }
  }
}

TEST(Layers, EveryTileOfHalfSumsIsExact) {
  for (std::int64_t rows = 1; rows <= 13; ++rows) {
    for (const std::int64_t columns : {5, 8, 13, 24, 29, 41}) {
      const std::int64_t depth = rows % 2 == 0 ? 19 : 531;
      Case tested = matmul_case(factor(Float16, {rows, depth}), factor(Float16, {depth, columns}));
      tested.inputs[0].fill = conformance::one_of(conformance::bits_of(Float16, {-1, 1}));
      tested.is_in_session = tested.fast_math.half_arithmetic = true;
      expect_exact(tested, {});
    }
  }
}

// One sum in float16 would stop growing at 2,048.
TEST(Layers, HalfSumsAreAddedUpInFloat32) {
  const Tensor ones = cast(noise({8192, 16}, 0) * 0 + 1, Float16);
  const Tensor sums = run_on_cpu([&](const Tensor& x) { return matmul(x, ones); },
                                 copy(transpose(ones)), {.precision = Precision::Float16});
  EXPECT_THAT(cast(sums, Float).to_vector<float>(), ::testing::Each(8192));
}

TEST(Layers, FusedStepsGiveTheValuesOfSeparateOnes) {
  for (const DataType type : {Float, Float16}) {
    for (const std::int64_t channels : {3, 16, 21, 70}) {
      const auto layer = [&](const Tensor& x, std::int64_t groups) {
        return convolution(x, whole_numbers({channels, channels / groups, 1, 3}, 1, type),
                           whole_numbers({channels}, 2, type),
                           {.pads_begin = {0, 1}, .pads_end = {0, 1}, .groups = groups});
      };
      const Tensor terms = whole_numbers({channels, 1, 1}, 3, type);
      const Function network = [&](const Tensor& x) {
        const Tensor first = clip(layer(x, 1) * terms + terms, -2, 3);
        const Tensor second = clip(layer(first, channels) + first, 0, 2);
        return abs(relu(layer(second, 1) + second) - 3);
      };
      const Tensor x = whole_numbers({2, channels, 5, 9}, 0, type);
      on_each_target([&] {
        const Precision precision = type == Float ? Precision::AsWritten : Precision::Float16;
        EXPECT_TRUE(same_bits(run_on_cpu(network, x, {.precision = precision, .winograd = false}),
                              network(x)))
            << channels;
      });
    }
  }
}

// A direct call packs no weights, and sums in the same order.
TEST(Layers, WeightsThatFitInSixteenBitsGiveTheSameBits) {
  const Dims shape{400, 171};
  const Tensor tiny_and_large = noise(shape, 1) * exp(noise(shape, 2) * 4);
  const Tensor last = slice(noise(shape, 3), 0, 0, 1);
  for (const DataType type : {BFloat16, Float16}) {
    const Tensor fitting = cast(cast(tiny_and_large, type), Float);
    for (const Tensor& weights : {fitting, fitting * 0x1p-9, fitting * 0x1p9,
                                  concat({slice(fitting, 0, 1, 400), last}, 0)}) {
      for (const std::int64_t rows : {1, 4, 7, 25}) {
        const Tensor x = noise({rows, 400}, 0);
        const Function layer = [&](const Tensor& input) { return matmul(input, weights); };
        on_each_target([&] { EXPECT_TRUE(same_bits(run_on_cpu(layer, x, {}), layer(x))) << rows; });
      }
    }
  }
}

TEST(Layers, ResultsDoNotDependOnTheThreadCount) {
  const auto layer = [](const Tensor& x, const Dims& weights, std::int64_t groups = 1) {
    const Dims pads = Dims::filled(2, weights.back() / 2);
    return convolution(x, noise(weights, 1) / 16, {}, {{}, {}, pads, pads, groups});
  };
  const Function network = [&](const Tensor& x) {
    return layer(layer(layer(x, {128, 24, 3, 3}), {128, 1, 3, 3}, 128), {72, 128, 1, 1});
  };
  const Tensor x = noise({1, 24, 14, 15}, 0);
  for (const Precision precision : {Precision::AsWritten, Precision::Float16}) {
    EXPECT_TRUE(same_bits(run_on_cpu(network, x, {.threads = 3, .precision = precision}),
                          run_on_cpu(network, x, {.threads = 1, .precision = precision})));
  }
}

}  // namespace
}  // namespace tercet::testing
