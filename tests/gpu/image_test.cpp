// Pools, resizes and suppression with random settings and views, cut by tiny limits.
#include <algorithm>
#include <functional>

#include "core/operators/definition.hpp"
#include "core/tensor/types.hpp"
#include "harness.hpp"

namespace tercet::testing {
namespace {

using enum DataType;

TERCET_GPU_SUITE(GpuImage, one_gpu_api());

KernelSpec lowered(const Operator& op, const std::vector<View>& inputs) {
  std::vector<TensorInfo> infos(inputs.size());
  std::transform(inputs.begin(), inputs.end(), infos.begin(), std::mem_fn(&View::info));
  const TensorInfo output = infer_output(op, infos);
  return lower_operator(op, inputs, dense(output.type, output.shape, 1)).at(0).spec;
}

// Rows that are near each other, so that a window fits a tiny binding.
View image_view(DataType type, const Dims& shape, Random& random) {
  View view = dense(type, shape, up_to(9, random));
  const int axis = static_cast<int>(random() % shape.size());
  return random() % 2 == 0 ? view : sliced(view, axis, shape[axis] - 1, shape[axis], -1);
}

KernelSpec random_pool(PoolOp op, DataType type, Random& random) {
  Pool pool{.op = op, .ceil_mode = random() % 2 == 0};
  const std::int64_t lanes = up_to(4, random);
  const Dims shape{up_to(2, random), up_to(3, random), 4 + up_to(40, random),
                   4 + up_to(130 / lanes, random), lanes};
  for (int axis = 0; axis < 3; ++axis) {
    const auto setting = [&](std::int64_t most) { return axis < 2 ? up_to(most, random) : 1; };
    pool.window.push_back(setting(3));
    pool.strides.push_back(setting(3));
    pool.dilations.push_back(setting(2));
    pool.pads_begin.push_back(setting(4) - 1);
    pool.pads_end.push_back(setting(4) - 1);
  }
  return lowered(pool, {image_view(type, shape, random)});
}

TEST_P(GpuImage, PoolsAreCutToFitTinyLimits) {
  for (int i = 0; i < 8; ++i) {
    EXPECT_TRUE(agrees_with_neon(tiny_gpu(), random_pool(PoolOp::Max, Uint8, random())));
    EXPECT_TRUE(agrees_with_neon(tiny_gpu(), random_pool(PoolOp::ArgMax, Float, random())));
    // Rounding to float16 hides the last bits of a GPU's quotient.
    EXPECT_TRUE(agrees_with_neon(tiny_gpu(), random_pool(PoolOp::Average, Float16, random()),
                                 small_whole_numbers));
  }
}

TEST_P(GpuImage, AWindowResumesWhenItsRowIsCut) {
  const Pool pool{.op = PoolOp::ArgMax,
                  .window = {8200},
                  .strides = {9},
                  .pads_begin = {8000},
                  .pads_end = {8000}};
  EXPECT_TRUE(agrees_with_neon(tiny_gpu(), lowered(pool, {dense(Float, {1, 1, 300})})));
}

// Weights that are not exact show that both devices round each step alike.
TEST_P(GpuImage, ResizesHaveTheBitsOfTheCpu) {
  const Values moderate = [](DataType type, Random& random) {
    return element_bits(type, static_cast<double>(1 + random() % 1000) / 4.1);
  };
  for (int i = 0; i < 12; ++i) {
    const std::int64_t lanes = up_to(4, random());
    const Dims from{up_to(3, random()), up_to(40, random()), up_to(40, random()), lanes};
    Resize op{.shape = {from[0], up_to(50, random()), 41 + up_to(40, random()), lanes}};
    EXPECT_TRUE(agrees_with_neon(tiny_gpu(), lowered(op, {image_view(Int64, from, random())})));
    op.interpolation = Interpolation::Linear;
    for (const DataType type : {Float, Uint8}) {
      const KernelSpec spec = lowered(op, {image_view(type, from, random())});
      EXPECT_TRUE(agrees_with_neon(tiny_gpu(), spec, moderate));
    }
  }
}

TEST_P(GpuImage, SuppressionIsCutBetweenLists) {
  const Values tenths = [](DataType type, Random& random) {
    return element_bits(type, static_cast<double>(random() % 6) / 10);
  };
  for (int i = 0; i < 6; ++i) {
    const std::int64_t boxes = up_to(30, random());
    const std::vector inputs{image_view(Float, {3, 9, boxes, 4}, random()),
                             random_view(Bool, {3, 9, boxes}, random(), true), dense(Float, {}, i)};
    EXPECT_TRUE(agrees_with_neon(tiny_gpu(), lowered(SuppressOverlaps{}, inputs), tenths));
  }
}

}  // namespace
}  // namespace tercet::testing
