// The CPU's methods, blocks and tiles, on each vector target that this machine has.
#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "conformance/cases/fills.hpp"
#include "conformance/judge.hpp"
#include "conformance/staging.hpp"
#include "products.hpp"
#include "support/vector_targets.hpp"
#include "tercet/tercet.hpp"

namespace tercet::testing {
namespace {

using conformance::Array;
using enum DataType;

void expect_exact_everywhere(const Case& tested) {
  on_each_target([&] { expect_exact(tested, {}); });
}

Case inexact(Case tested) {
  for (conformance::Input& input : tested.inputs) input.fill = conformance::between(-1, 1);
  return tested;
}

TEST(CpuProducts, EveryRegisterTileIsExact) {
  for (std::int64_t rows = 1; rows <= 18; ++rows) {
    for (const std::int64_t columns : {5, 8, 11, 16, 29, 48, 64}) {
      for (const DataType type : {Float, Double, Int32, Uint64}) {
        expect_exact_everywhere(matmul_case(factor(type, {rows, 7}), factor(type, {7, columns})));
      }
    }
  }
}

TEST(CpuProducts, RandomCasesAreExact) {
  Random random("cpu");
  for (const DataType type : {Float, Double, Float16, Uint8, Int32, Int64}) {
    for (int i = 0; i < 30; ++i) expect_exact_everywhere(random_matmul(random, type, 70));
  }
  for (const DataType type : {Float, Double, BFloat16}) {
    for (int i = 0; i < 80; ++i) {
      expect_exact_everywhere(random_convolution(random, type, i % 2 == 0 ? 1 : 12));
    }
  }
}

TEST(CpuProducts, MatMulsOfSeveralTilesAndBlocksAreExact) {
  struct Shape {
    std::int64_t rows, depth, columns;
  };
  for (const DataType type : {Float, Double, Float16}) {
    for (const auto [rows, depth, columns] :
         {Shape{390, 259, 17}, {13, 259, 273}, {3, 37, 2141}, {1, 1043, 70}, {70, 1043, 1}}) {
      for (const Spacing spacing : {Spacing::Dense, Spacing::Transposed}) {
        expect_exact_everywhere(matmul_case(factor(type, {rows, depth}, spacing),
                                            factor(type, {depth, columns}, spacing)));
      }
    }
  }
}

// Blocks of depth begin amid a channel's taps, and tiles amid a line of pixels.
TEST(CpuProducts, ConvolutionsOfSeveralTilesAndBlocksAreExact) {
  for (const Spacing spacing : {Spacing::Dense, Spacing::ChannelsLast}) {
    expect_exact_everywhere(convolution_case(
        {.pads_begin = {1, 1}, .pads_end = {1, 1}},
        {factor(Float, {1, 31, 13, 23}, spacing), factor(Float, {7, 31, 3, 3}, spacing)}));
    expect_exact_everywhere(convolution_case(
        {},
        {factor(Float, {1, 211, 6}, spacing), factor(Float, {37, 211, 5}), factor(Float, {37})}));
  }
  for (const std::int64_t stride : {1, 2}) {
    for (const Dims& x : {Dims{1, 2, 75, 71}, Dims{1, 2, 7, 2101}}) {
      expect_exact_everywhere(
          convolution_case({{stride, stride}, {1, 1}, {1, 1}, {1, 1}, 2},
                           {factor(Float, x), factor(Float, {2, 1, 3, 3}), factor(Float, {2})}));
    }
  }
}

// Where the output is as wide as the input, a tap's lines are copied as one run.
TEST(CpuProducts, ConvolutionsThatKeepTheWidthAreExactWithAnyPadding) {
  for (std::int64_t left = 0; left <= 8; ++left) {
    const Convolution options{{}, {1, 1, 4}, {1, left % 3, left}, {0, 2, 8 - left}};
    expect_exact_everywhere(convolution_case(
        options, {factor(Float, {1, 2, 2, 9, 5}), factor(Float, {5, 2, 2, 3, 3})}));
  }
}

TEST(CpuProducts, BlockedConvolutionsAreExactInAnyRegisterTileOrType) {
  Random random("register tiles");
  const auto expect_same = [&](const Case& tested) {
    on_each_target([&] { expect_same_bits_in_blocks(tested, random, {}); });
  };
  for (std::int64_t pixels = 1; pixels <= 17; ++pixels) {
    for (const std::int64_t outputs : {3, 8, 12, 16, 29, 48, 64}) {
      expect_same(
          convolution_case({}, {factor(Float, {1, 6, pixels}), factor(Float, {outputs, 6, 1})}));
    }
  }
  for (int i = 0; i < 150; ++i) {
    const DataType type = std::array{Float, Float16, BFloat16}[i % 3];
    expect_same(random_convolution(random, type, i % 2 == 0 ? 1 : 20));
  }
  expect_same(convolution_case({.groups = 4},
                               {factor(Float, {1, 4, 92, 9}), factor(Float, {4, 1, 91, 5})}));
  // Several tiles along each axis, and several blocks of terms.
  for (const std::int64_t groups : {1, 2, 34}) {
    for (const DataType type : {Float, Float16}) {
      expect_same(convolution_case({{2, 1}, {1, 1}, {1, 1}, {1, 1}, groups},
                                   {factor(type, {1, 34, 11, 101}),
                                    factor(type, {groups == 1 ? 67 : 34, 34 / groups, 3, 3})}));
    }
  }
}

TEST(CpuProducts, ASumIsOneChainOfFusedMultiplyAdds) {
  constexpr std::int64_t kDepth = 300;
  constexpr std::int64_t kColumns = 21;
  for (const std::int64_t rows : {1, 14}) {
    const std::vector<Array> inputs =
        inexact(matmul_case(factor(Float, {rows, kDepth}), factor(Float, {kDepth, kColumns})))
            .make_inputs();
    const Tensor a = inputs[0].to_tensor();
    const Tensor b = inputs[1].to_tensor();
    std::vector<float> chains(rows * kColumns);
    for (std::int64_t i = 0; i < std::ssize(chains); ++i) {
      for (std::int64_t k = 0; k < kDepth; ++k) {
        chains[i] = std::fma(a.data<float>()[i / kColumns * kDepth + k],
                             b.data<float>()[k * kColumns + i % kColumns], chains[i]);
      }
    }
    on_each_target([&] { EXPECT_EQ(matmul(a, b).to_vector<float>(), chains); });
  }
}

TEST(CpuProducts, InexactSumsMeetTheBoundOnEachTarget) {
  Random random("targets");
  for (int i = 0; i < 40; ++i) {
    const Case tested = inexact(i % 2 == 0 ? random_matmul(random, Float, 70)
                                           : random_convolution(random, Float, 1 + i % 8 / 2));
    SCOPED_TRACE(tested.name);
    const std::vector<Array> inputs = tested.make_inputs();
    const conformance::Judge judge(tested.op, inputs);
    const conformance::StagedCase staged(tested, inputs, judge.expected().values.info(), {});
    on_each_target(
        [&] { EXPECT_EQ(judge.against_reference(staged.run().values, {}).failure, ""); });
  }
}

// Neighbouring items of a window merge into one tile, in either direction.
TEST(CpuProducts, EachWindowWritesItsOwnItemsAndNoOthers) {
  for (const auto& [a, b] : {std::pair<Dims, Dims>{{2, 200, 70}, {2, 70, 40}},
                             {{100, 70}, {70, 200}},
                             {{2, 300}, {300, 601}}}) {
    const Case tested = inexact(matmul_case(factor(Float, a), factor(Float, b)));
    const std::vector<Array> inputs = tested.make_inputs();
    const std::vector tensors{inputs[0].to_tensor(), inputs[1].to_tensor()};
    Tensor output;
    const Kernel kernel = configure(MatMul{}, tensors, output);
    std::vector<std::byte> scratch(kernel.scratch_bytes());
    const auto run_in_windows = [&](Window whole, std::int64_t items) {
      std::ranges::fill(output.data<float>(), 1e9F);
      for (std::int64_t begin = whole.begin; begin < whole.end; begin += items) {
        kernel.run({begin, std::min(begin + items, whole.end)}, scratch);
      }
      return output.to_vector<float>();
    };
    const std::int64_t count = kernel.window().end;
    ASSERT_GE(count, 4) << tested.name;
    for (std::int64_t cut = 1; cut < count; ++cut) {
      for (const Window window : {Window{0, cut}, Window{cut, count}}) {
        EXPECT_TRUE(run_in_windows(window, count) == run_in_windows(window, 1)) << tested.name;
      }
    }
  }
}

TEST(CpuProducts, MidSizedProblemsHaveATileForEachOfEightThreads) {
  const auto tiles = [](const Operator& op, const Dims& first, const Dims& second) {
    Tensor output;
    return configure(op, {Tensor::empty({Float, first}), Tensor::empty({Float, second})}, output)
        .window()
        .size();
  };
  on_each_target([&] {
    EXPECT_GE(tiles(MatMul{}, {192, 192}, {192, 192}), 8);
    EXPECT_GE(tiles(MatMul{}, {1, 1024}, {1024, 1000}), 8);
    EXPECT_GE(tiles(MatMul{}, {1000, 1024}, {1024}), 8);
    EXPECT_GE(tiles(Convolution{}, {1, 256, 9, 9}, {512, 256, 3, 3}), 8);
  });
}

}  // namespace
}  // namespace tercet::testing
