#include "samples.hpp"

#include <algorithm>
#include <numeric>

namespace tercet::testing {

Tensor ints(const std::vector<std::int32_t>& values) {
  return Tensor::from(values, {std::ssize(values)});
}
Tensor floats(const std::vector<float>& values) {
  return Tensor::from(values, {std::ssize(values)});
}

Tensor whole_numbers(const Dims& shape, Random& random, DataType type) {
  std::vector<std::int32_t> values(shape.product());
  for (std::int32_t& value : values) value = below(7, random) - 3;
  return cast(Tensor::from(values, shape), type);
}

LayoutOptions SparseSample::options_for(Layout layout) const {
  const bool has_blocks = layout == Layout::SparseBsr || layout == Layout::SparseBsc;
  return {has_blocks ? options.block : Dims(), options.index_type, options.dense_rank};
}

Tensor SparseSample::in(Layout layout, Random& random) const {
  Tensor x = to_layout(dense, layout, options_for(layout));
  if (layout != Layout::Sparse || x.type() == DataType::Bool) return x;
  const Tensor part = whole_numbers(x.values().shape(), random, x.type());
  std::vector<std::int32_t> order(2 * x.indices().shape()[1]);
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin(), order.end(), random);
  return sparse_coo(gather(concat({x.indices(), x.indices()}, 1), ints(order), 1),
                    gather(concat({part, x.values() - part}, 0), ints(order)), x.shape());
}

SparseSample random_sparse(Random& random, DataType type, bool may_be_hybrid) {
  const Dims block{1 + below(3, random), 1 + below(3, random)};
  const Dims matrix{block[0] * (1 + below(5, random)), block[1] * (1 + below(5, random))};
  const int dense_rank = may_be_hybrid ? std::max(below(5, random) - 2, 0) : 0;
  Dims shape = matrix;
  Dims mask_shape = matrix;
  for (int axis = 0; axis < dense_rank; ++axis) {
    shape.push_back(1 + below(3, random));
    mask_shape.push_back(1);
  }
  for (int axis = std::max(below(5, random) - 2, 0); axis > 0; --axis)
    shape.insert(0, 1 + below(3, random));
  // The matrices of a batch share their zeros, so that they have equally many entries.
  const Tensor is_stored = less(whole_numbers(mask_shape, random), below(8, random) - 3);
  const Tensor values = whole_numbers(shape, random);
  const Tensor signed_values = where(equal(values, 0), 2, values);
  return {cast(cast(where(is_stored, signed_values, 0), DataType::Int32), type),
          {block, below(2, random) == 0 ? DataType::Int32 : DataType::Int64, dense_rank}};
}

Tensor random_jagged(Random& random, const Dims& trailing, DataType type) {
  std::vector<std::int32_t> offsets{0};
  for (int row = below(7, random); row >= 0; --row)
    offsets.push_back(offsets.back() + std::max(below(40, random) - 12, 0));
  Dims shape = trailing;
  shape.insert(0, offsets.back());
  return jagged(whole_numbers(shape, random, type), ints(offsets));
}

::testing::AssertionResult same_values(const Tensor& got, const Tensor& expected) {
  const Tensor a = to_layout(got.to(Device()), Layout::Strided);
  const Tensor b = to_layout(expected.to(Device()), Layout::Strided);
  if (a.info() == b.info() && min(equal(a, b)).to_vector<bool>()[0])
    return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << "got " << a << ", but expected " << b;
}

}  // namespace tercet::testing
