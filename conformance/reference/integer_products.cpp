// The reference for 8-bit products: that of the other products, on the differences.
#include "conformance/reference/families.hpp"

namespace tercet::conformance {
namespace {

Array differences(const Array& x, const Array& zero_point, DataType type) {
  const Dims shape = common_shape(x.shape(), zero_point.shape());
  const Array values = broadcast(x, shape);
  const Array zeros = broadcast(zero_point, shape);
  Array result(TensorInfo{type, shape});
  for (std::int64_t i = 0; i < result.size(); ++i) {
    result.set(i, from_integer(type, values.integer(i) - zeros.integer(i)));
  }
  return result;
}

}  // namespace

Expected evaluate(const IntegerMatMul& /*op*/, const Inputs& inputs) {
  const Array& a = inputs[0];
  const Array& b = inputs[1];
  const Array left = a.rank() == 1 ? a.reshaped({1, a.size()}) : a;
  const Array right = b.rank() == 1 ? b.reshaped({b.size(), 1}) : b;
  const Expected sums = evaluate(MatMul{}, {differences(left, inputs[2], DataType::Int32),
                                            differences(right, inputs[3], DataType::Int32)});
  Dims shape = sums.values.shape();
  if (a.rank() == 1) shape.erase(shape.size() - 2);
  if (b.rank() == 1) shape.erase(shape.size() - 1);
  return {sums.values.reshaped(shape)};
}

// Before they are rounded, the float reference's sums are exact in float64.
Expected evaluate(const IntegerConvolution& op, const Inputs& inputs) {
  Dims per_filter = Dims::filled(inputs[1].rank(), 1);
  per_filter[0] = inputs[3].size();
  const Expected sums = evaluate(
      op.options, {differences(inputs[0], inputs[2], DataType::Float),
                   differences(inputs[1], inputs[3].reshaped(per_filter), DataType::Float)});
  Expected expected{Array(TensorInfo{DataType::Int32, sums.values.shape()})};
  for (std::int64_t i = 0; i < expected.values.size(); ++i) {
    expected.values.set(i, static_cast<std::int64_t>(sums.unrounded[i]));
  }
  return expected;
}

}  // namespace tercet::conformance
