// Which products of dequantised tensors run in integers, and in how many kernels. Scales are powers
// of two, so that the float operators are exact too, and must give the same bits.
#include <gmock/gmock.h>

#include "planning.hpp"
#include "scheduler/passes/derived_weights.hpp"
#include "scheduler/passes/passes.hpp"
#include "support/every_device.hpp"
#include "support/neon_device.hpp"
#include "support/tensors.hpp"

namespace tercet::testing {
namespace {

using ::testing::ElementsAre;
using Tensors = std::vector<Tensor>;
using enum DataType;

Tensor bytes(const Dims& shape, unsigned seed, DataType type = Int8) {
  return cast(noise(shape, seed) * 30 + (type == Int8 ? 0 : 128), type);
}

Tensor number(float value, DataType type = Float) { return cast(Tensor::from({value}, {}), type); }

Tensor powers_of_two(const Dims& shape) {
  return where(less(noise(shape, 7), 0), 0x1p-7, 0x1p-8) *
         where(less(noise(shape, 8), 0), 1.0, 0.25);
}

Tensor activations(const Tensor& x) { return dequantize(x, number(0.125), number(3, x.type())); }
Tensor quantized(const Tensor& y) { return quantize(y, number(0.125), number(3, Uint8)); }

std::string kind_of(const KernelSpec& spec) {
  if (std::holds_alternative<IntegerMatMulPrimitive>(spec.primitive) ||
      std::holds_alternative<IntegerConvolutionPrimitive>(spec.primitive))
    return "integer product";
  if (is_product(spec.primitive)) return "float product";
  const bool is_pool = std::holds_alternative<PoolPrimitive>(spec.primitive);
  return (is_pool ? "pool of " : "map to ") + std::string(to_string(spec.output.type));
}

class IntegerRewriting : public DeviceTest {
 protected:
  // The kernels of a session, having checked that it gives the bits of the direct calls on NEON.
  // All inputs but the first become constants of the program, as an ONNX model's quantised weights
  // do.
  static std::vector<std::string> kernels_for(const Graph::ListFunction& function,
                                              const Tensors& inputs) {
    const std::vector<TensorInfo> infos = infos_of(inputs);
    const Graph graph = Graph::capture_list(function, {infos.begin(), infos.end()});
    const Tensor planned = Session(graph, strict_options()).run(inputs).at(0);
    EXPECT_TRUE(same_bits(planned.to(Device()), on_neon(function, inputs).at(0)));

    Program program = program_of(graph, inputs);
    for (Value& value : program.values) {
      const auto* input = std::get_if<Value::Input>(&value.source);
      if (input != nullptr && input->number > 0) value.source = Tensor(inputs[input->number]);
    }
    use_integer_products(program);
    keep_values_quantized(program);
    DerivedWeights().fold(program, cpu_backend());
    const FusionRules rules{*Internal::backend(device()), *cpu_backend()};
    Schedule schedule = make_schedule(program, rules);
    fuse_stores(schedule, rules);
    std::vector<std::string> kinds;
    kinds.reserve(schedule.tasks.size());
    for (const Task& task : schedule.tasks) kinds.push_back(kind_of(task.launches.at(0).spec));
    return kinds;
  }

  static bool stays_float(const Graph::ListFunction& function, const Tensors& inputs) {
    return kernels_for(function, inputs).back() == "float product";
  }
};

// Rewriting does not depend on the device, but fusing does.
INSTANTIATE_TEST_SUITE_P(, IntegerRewriting, ::testing::ValuesIn(cpu_and_one_gpu()),
                         ::testing::PrintToStringParamName());

TEST_P(IntegerRewriting, AConvolutionLayerIsOneKernel) {
  const auto layer = [](const Tensors& x) {
    const Tensor weights = dequantize(x[1], x[2], x[3]);
    const Tensor bias = dequantize(x[4], number(0x1p-10));
    const Convolution same{.pads_begin = {1, 1}, .pads_end = {1, 1}};
    return Tensors{quantized(relu(convolution(activations(x[0]), weights, bias, same)))};
  };
  EXPECT_THAT(kernels_for(layer, {bytes({2, 9, 6, 7}, 1, Uint8), bytes({10, 9, 3, 3}, 2),
                                  powers_of_two({10, 1, 1, 1}), bytes({10, 1, 1, 1}, 3),
                                  cast(noise({10}, 4) * 999, Int32)}),
              ElementsAre("integer product"));
}

TEST_P(IntegerRewriting, ViewsOfBothOperandsArePassed) {
  const auto layer = [](const Tensors& x) {
    const Tensor weights = transpose(reshape(dequantize(x[1], x[2]), {11, 24}));
    return Tensors{quantized(matmul(reshape(activations(x[0]), {5, 24}), weights) + x[3])};
  };
  EXPECT_THAT(kernels_for(layer, {bytes({5, 6, 2, 2}, 1), bytes({11, 6, 4}, 2),
                                  powers_of_two({11, 1, 1}), round(noise({11}, 3))}),
              ElementsAre("integer product"));
}

TEST_P(IntegerRewriting, VectorsKeepTheOtherOperandsScales) {
  const auto on_left = [](const Tensors& x) {
    return Tensors{matmul(activations(x[0]), dequantize(x[1], x[2]))};
  };
  const auto on_right = [](const Tensors& x) {
    return Tensors{matmul(dequantize(x[1], x[2]), activations(x[0]))};
  };
  EXPECT_THAT(kernels_for(on_left, {bytes({6}, 1), bytes({2, 6, 6}, 2), powers_of_two({2, 1, 6})}),
              ElementsAre("integer product"));
  EXPECT_THAT(kernels_for(on_right, {bytes({6}, 1), bytes({2, 6, 6}, 2), powers_of_two({2, 6, 1})}),
              ElementsAre("integer product"));
}

TEST_P(IntegerRewriting, WhatIsNoIntegerSumStaysInFloats) {
  const auto scaled = [](const Tensors& x) {
    return Tensors{matmul(activations(x[0]), reshape(dequantize(x[1], x[2]), {-1, 8}))};
  };
  const Tensor x = bytes({3, 8}, 1);
  EXPECT_FALSE(stays_float(scaled, {x, bytes({8, 8}, 2), powers_of_two({8})}));
  EXPECT_TRUE(stays_float(scaled, {x, bytes({8, 8}, 2), powers_of_two({8, 1})})) << "summed axis";
  EXPECT_TRUE(stays_float(scaled, {x, bytes({2, 4, 8}, 2), powers_of_two({2, 1, 8})})) << "blocks";
  EXPECT_TRUE(stays_float(scaled, {x, cast(bytes({8, 8}, 2), Int16), number(1)})) << "16 bits";

  const auto weights_only = [](const Tensors& y) {
    return Tensors{matmul(y[0], activations(y[1]))};
  };
  EXPECT_TRUE(stays_float(weights_only, {counting({3, 8}), bytes({8, 8}, 2)}));
  const auto per_input_channel = [](const Tensors& y) {
    return Tensors{convolution(activations(y[0]), dequantize(y[1], y[2]))};
  };
  EXPECT_TRUE(stays_float(per_input_channel,
                          {bytes({1, 4, 5}, 1), bytes({4, 4, 2}, 2), powers_of_two({4, 1})}));
}

TEST_P(IntegerRewriting, ASumThatCouldWrapStaysInFloats) {
  const auto square = [](const Tensors& x) {
    const Tensor values = dequantize(x[0], number(1));
    return Tensors{matmul(values, values)};
  };
  const auto zeros = [](std::int64_t count) { return copy(expand(number(0, Uint8), {count})); };
  EXPECT_FALSE(stays_float(square, {zeros(33025)}));
  EXPECT_TRUE(stays_float(square, {zeros(33026)}));
}

TEST_P(IntegerRewriting, MaxPoolingAndViewsStayInEightBits) {
  const auto pooled = [](float scale_before, float scale_after, float zero_after) {
    return [=](const Tensors& x) {
      const Tensor y =
          pool(dequantize(x[0], number(scale_before), number(3, Uint8)), {.window = {2, 2}});
      return Tensors{quantize(reshape(y, {1, -1}), number(scale_after), number(zero_after, Uint8))};
    };
  };
  const Tensors x{bytes({1, 3, 6, 7}, 1, Uint8)};
  EXPECT_THAT(kernels_for(pooled(0.3F, 0.3F, 3), x), ElementsAre("pool of uint8"));
  for (const auto& other : {pooled(0.3F, 0.4F, 3), pooled(0.3F, 0.3F, 4)})
    EXPECT_THAT(kernels_for(other, x), ElementsAre("map to uint8", "pool of uint8"));
  EXPECT_THAT(kernels_for(pooled(-0.3F, -0.3F, 3), x), ::testing::Contains("pool of float32"));
}

TEST_P(IntegerRewriting, ASumOfQuantisedValuesHasTheBitsOfItsSteps) {
  const Tensor all = cast(counting({256}) - 128, Int8);
  const Tensor rows = copy(expand(cast(counting({255, 1}), Uint8), {255, 255}));
  for (const float step : {0.125F, 0.0371F, 0.0017F, 1e-5F}) {
    const auto residual = [step](const Tensors& x) {
      const Tensor sum = dequantize(x[0], number(0.0625F), number(131, Uint8)) +
                         dequantize(x[1], number(0.093F), number(-7, Int8));
      return Tensors{quantize(sum, number(step), number(-100, Int8))};
    };
    kernels_for(residual, {rows, slice(all, 0, 0, 255)});
  }
}

TEST_P(IntegerRewriting, AHugeScaleOverATinyStepLeavesZeroAlone) {
  const auto layer = [](const Tensors& x) {
    const Tensor y = matmul(dequantize(x[0], number(0x1p50F)), dequantize(x[1], number(0x1p50F)));
    return Tensors{quantize(y, number(0x1p-60F), number(7, Uint8))};
  };
  kernels_for(layer, {cast(counting({3, 8}) * 0, Int8), bytes({8, 16}, 2)});
}

TEST_P(IntegerRewriting, ActivationsJoinsAndResidualsStayInEightBits) {
  const auto stage = [](const Tensors& x) {
    const auto at = [](const Tensor& y, float scale) {
      return dequantize(quantize(y, number(scale), number(-9, Int8)), number(scale),
                        number(-9, Int8));
    };
    const Tensor first = dequantize(x[0], number(0.07F), number(3, Int8));
    const Tensor silu = at(first * at(sigmoid(first), 0.004F), 0.03F);
    const Tensor joined = concat({silu, at(silu + first, 0.09F)}, 1);
    return Tensors{
        quantize(resize(joined, {.scales = {1, 1, 2, 2}}), number(0.1F), number(0, Int8))};
  };
  EXPECT_THAT(kernels_for(stage, {bytes({1, 16, 9, 9}, 1)}),
              ::testing::Each(::testing::Not(::testing::HasSubstr("float"))));
}

}  // namespace
}  // namespace tercet::testing
