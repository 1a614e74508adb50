#include "support/tensors.hpp"

#include <numeric>
#include <random>

#include "core/tensor/handles.hpp"

namespace tercet::testing {

Tensor counting(const Dims& shape, DataType type) {
  std::vector<std::int32_t> values(shape.product());
  std::iota(values.begin(), values.end(), 0);
  return cast(Tensor::from(values, shape), type);
}

Tensor noise(const Dims& shape, unsigned seed) {
  std::mt19937 random(seed);
  std::vector<float> values(shape.product());
  for (float& value : values) value = static_cast<float>(random() >> 8) * 0x1p-22F - 2;
  return Tensor::from(values, shape);
}

::testing::AssertionResult same_bits(const Tensor& got, const Tensor& expected) {
  const Tensor ours = contiguous(got.to(Device()));
  const Tensor theirs = contiguous(expected.to(Device()));
  if (same_contents(ours, theirs)) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << "got " << got << ", expected " << expected;
}

}  // namespace tercet::testing
