// What pool() and resize() promise beyond their conformance cases.
#include "support/every_device.hpp"
#include "support/tensors.hpp"

namespace tercet::testing {
namespace {

TERCET_DEVICE_SUITE(Images, cpu_and_one_gpu());

// From [1, C, spatial...] to [1, C / block, spatial..., block].
Tensor blocked(const Tensor& x, std::int64_t block) {
  Dims shape = x.shape();
  shape[1] /= block;
  shape.insert(2, block);
  Dims order{0, 1};
  for (int axis = 3; axis < shape.size(); ++axis) order.push_back(axis);
  order.push_back(2);
  return contiguous(transpose(reshape(x, shape), order));
}

Pool blocked(Pool op) {
  op.window.push_back(1);
  op.strides.push_back(1);
  op.pads_begin.push_back(0);
  return op;
}

TEST_P(Images, ABlockedAverageHasTheSameBits) {
  const Tensor x = noise({1, 16, 4, 7, 13}, 1).to(device());
  for (const Pool& op : {Pool{PoolOp::Average, {1, 3, 3}, {1, 2, 2}, {}, {0, 1, 1}},
                         Pool{PoolOp::Average, {3, 3, 1}, {1, 1, 1}, {}, {1, 1, 0}},
                         Pool{PoolOp::Average, {2, 3, 5}, {2, 1, 1}, {}, {0, 0, 2}}}) {
    for (const std::int64_t block : {4, 8, 16}) {
      EXPECT_TRUE(same_bits(pool(blocked(x, block), blocked(op)), blocked(pool(x, op), block)));
    }
  }
}

TEST_P(Images, ABlockedResizeHasTheSameBits) {
  const Tensor x = noise({1, 16, 7, 13}, 2).to(device());
  for (const Interpolation interpolation : {Interpolation::Linear, Interpolation::Cubic}) {
    for (const double across : {0.6, 1.0, 2.0}) {
      Resize op{.scales = {1, 1, 1.7, across}, .interpolation = interpolation};
      const Tensor plain = resize(x, op);
      op.scales.push_back(1);
      for (const std::int64_t block : {4, 8, 16}) {
        EXPECT_TRUE(same_bits(resize(blocked(x, block), op), blocked(plain, block)));
      }
    }
  }
}

}  // namespace
}  // namespace tercet::testing
