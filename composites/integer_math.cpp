#include "composites/integer_math.hpp"

#include "core/tensor/types.hpp"

namespace tercet::composites {

Tensor as_64_bits(const Tensor& integers) {
  return as_type(integers,
                 kSignedIntegers.contains(integers.type()) ? DataType::Int64 : DataType::Uint64);
}

Tensor truncated_sum(const Tensor& whole, const Tensor& real) {
  const DataType type = whole.type() == DataType::Uint64 ? DataType::Uint64 : DataType::Int64;
  const Tensor below = floor(real);
  const Tensor total = as_type(whole, type) + as_type(cast(below, DataType::Int64), type);
  const Tensor rounds_up = logical_and(less(total, 0), less(below, real));
  return as_type(total + cast(rounds_up, type), whole.type());
}

// A Newton step from float32's root gives the right result, or one more.
Tensor integer_sqrt(const Tensor& x) {
  const Tensor estimate = cast(sqrt(cast(x, DataType::Float)), DataType::Uint64);
  const Tensor root = shift_right(estimate + x / estimate, 1);
  return root - cast(less(x / root, root), DataType::Uint64);
}

}  // namespace tercet::composites
