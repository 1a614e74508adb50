// Folding, merging repeats and fusing: fewer kernels, and the same bits.
#include <gmock/gmock.h>

#include <random>

#include "planning.hpp"
#include "support/every_device.hpp"
#include "support/model_builder.hpp"
#include "support/neon_device.hpp"
#include "support/tensors.hpp"

namespace tercet::testing {
namespace {

using ::testing::ElementsAre;
using Tensors = std::vector<Tensor>;

class FusionTest : public DeviceTest {
 protected:
  // The number of kernels, having checked that they give the bits of the direct calls, and agree
  // with NEON.
  static std::size_t kernels_for(const Graph::ListFunction& function, const Tensors& inputs) {
    Tensors there;
    for (const Tensor& input : inputs) there.push_back(input.to(device()));
    const Tensors direct = function(there);
    const std::vector<TensorInfo> infos = infos_of(inputs);
    const Tensors planned = run_beside_neon(
        Graph::capture_list(function, {infos.begin(), infos.end()}), inputs, device());
    for (std::size_t i = 0; i < direct.size(); ++i)
      EXPECT_TRUE(same_bits(planned[i], direct[i])) << i;
    return schedule_of(function, inputs, device()).tasks.size();
  }
};

using Fusion = FusionTest;
INSTANTIATE_TEST_SUITE_P(, Fusion, ::testing::ValuesIn(test_devices()),
                         ::testing::PrintToStringParamName());

Tensor gelu_by_steps(const Tensor& x) {
  return x * (0.5 * (1 + tanh(0.79788 * (x + 0.044715 * x * x * x))));
}

TEST_P(Fusion, AChainIntoAReductionIsOneKernel) {
  const auto labels = [](const Tensors& x) {
    return Tensors{argmax(where(isnan(x[0]), 0, exp(x[0])), 1)};
  };
  EXPECT_EQ(kernels_for(labels, {log(noise({2, 21, 9, 16}, 1))}), 1U);
}

TEST_P(Fusion, AChainAfterAProductIsOneKernel) {
  const auto dense = [](const Tensors& x) {
    return Tensors{gelu_by_steps(matmul(x[0], x[1]) + x[2])};
  };
  EXPECT_EQ(kernels_for(dense, {noise({2, 19, 33}, 1), noise({33, 20}, 2), noise({20}, 3)}), 1U);
  const auto residual = [](const Tensors& x) {
    return Tensors{
        relu(convolution(x[0], x[1], {}, {.pads_begin = {1, 1}, .pads_end = {1, 1}}) + x[0])};
  };
  EXPECT_EQ(kernels_for(residual, {noise({1, 4, 9, 9}, 1), noise({4, 4, 3, 3}, 2)}), 1U);
}

TEST_P(Fusion, GoesThroughViewsAndKeepsEachCastsRounding) {
  const auto chain = [](const Tensors& x) {
    const Tensor rounded = cast(cast(x[0] * 3, DataType::BFloat16), DataType::Float);
    return Tensors{select(x[1], slice(transpose(rounded), 0, 1, 5), reshape(-x[2], {4, 6})) + 1};
  };
  EXPECT_EQ(kernels_for(chain, {noise({6, 7}, 1), counting({4}, DataType::Uint8), noise({24}, 2)}),
            1U);
}

TEST_P(Fusion, StoresWhatWouldOtherwiseBeComputedTwice) {
  const auto softmax = [](const Tensors& x) {
    const Tensor powers = exp(x[0]);
    return Tensors{powers * recip(sum(powers, {1}, true))};
  };
  EXPECT_EQ(kernels_for(softmax, {noise({5, 40}, 1)}), 4U);
}

TEST_P(Fusion, SplitsAChainWithMoreInputsThanAKernelTakes) {
  const auto total = [](const Tensors& parts) {
    Tensor result = parts[0];
    for (std::size_t i = 1; i < parts.size(); ++i) result = result - parts[i];
    return Tensors{result};
  };
  Tensors parts;
  for (int i = 0; i < 40; ++i) parts.push_back(noise({9}, i));
  EXPECT_THAT(kernels_for(total, parts), ::testing::AllOf(::testing::Gt(1U), ::testing::Lt(10U)));
}

// Every value has 48 elements, and the graph may read any earlier one.
Tensors random_graph(Tensors values, unsigned seed) {
  std::mt19937 random(seed);
  const auto pick = [&] {
    return values[values.size() - 1 - random() % std::min<std::size_t>(values.size(), 4)];
  };
  for (int step = 0; step < 10; ++step) {
    const Tensor x = pick();
    const Tensor y = reshape(pick(), x.shape());
    switch (random() % 11) {
      case 0: values.push_back(x + y); break;
      case 1: values.push_back(where(less(x, y), x * 0.5, y)); break;
      case 2: values.push_back(tanh(x)); break;
      case 3: values.push_back(transpose(x)); break;
      case 4: values.push_back(slice(x, 0, -1, INT64_MIN, -1)); break;
      case 5:
        values.push_back(reshape(x, {static_cast<std::int64_t>(2 + random() % 3), -1}));
        break;
      case 6: values.push_back(y - mean(x, {static_cast<std::int64_t>(random() % 2)}, true)); break;
      case 7: values.push_back(cast(cast(x, DataType::Float16), DataType::Float)); break;
      case 8:
        values.push_back(matmul(x, noise({x.shape()[1], x.shape()[1]}, seed).to(x.device())));
        break;
      case 9: values.push_back(concat({slice(x, 0, 1, 99), slice(y, 0, 0, 1)}, 0)); break;
      default: values.push_back(y * expand(slice(-x, 1, 0, 1), x.shape()));
    }
  }
  return {values.back(), pick()};
}

TEST_P(Fusion, RandomGraphsKeepTheirBits) {
  const unsigned graphs =
      GetParam().name == "cpu" ? 1000 : 6;  // Each is several shaders to compile.
  for (unsigned seed = 0; seed < graphs && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    kernels_for([seed](const Tensors& x) { return random_graph(x, seed); },
                {noise({6, 8}, 1), noise({4, 12}, 2)});
  }
}

TEST(FusedTask, ListsItsViewsAmongItsNodes) {
  const auto chain = [](const Tensors& x) { return Tensors{-transpose(exp(x[0]))}; };
  EXPECT_THAT(schedule_of(chain, {noise({3, 3}, 1)}).tasks.at(0).nodes, ElementsAre(0, 1, 2));
}

TEST(Repeats, AreComputedOnceAndDeadOperatorsNever) {
  const auto twice = [](const Tensors& x) {
    matmul(x[0], x[0]);
    return Tensors{concat(
        {sum(x[0] * 2, {0}), sum(x[0] * 2, {0}), sum(x[0] * 3, {0}), sum(x[0] * 2, {1})}, 0)};
  };
  std::size_t reductions = 0;
  for (const Task& task : schedule_of(twice, {noise({3, 3}, 1)}).tasks) {
    EXPECT_FALSE(std::holds_alternative<MatMulPrimitive>(task.launches[0].spec.primitive));
    reductions += std::holds_alternative<ReducePrimitive>(task.launches[0].spec.primitive) ? 1 : 0;
  }
  EXPECT_EQ(reductions, 3U);
}

TEST(Folding, LeavesOnlyLiveNodesThatReadAnInputAndTheConstantsThatTheyRead) {
  const Graph graph = ModelBuilder()
                          .input("x", {DataType::Float, {2}})
                          .weight("w", counting({2}, DataType::Float16))
                          .node({"Cast", {"w"}, {"wide"}, {{"to", 1}}})
                          .node({"Not", {"wide"}, {"dead and wrong"}})
                          .node({"Neg", {"wide"}, {"negated"}})
                          .node({"Add", {"x", "negated"}, {"y"}})
                          .output("y")
                          .load();
  const FoldedGraph folded = fold_constants(Internal::state(graph), cpu_backend());
  EXPECT_THAT(folded.nodes, ElementsAre(3));
  ASSERT_EQ(folded.constants.size(), 1U);
  EXPECT_THAT(folded.constants[0].second.to_vector<float>(), ElementsAre(0, -1));
}

}  // namespace
}  // namespace tercet::testing
