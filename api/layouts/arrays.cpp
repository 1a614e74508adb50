#include "api/layouts/arrays.hpp"

#include <numeric>

#include "api/layouts/pattern.hpp"
#include "api/scalars.hpp"
#include "core/base/fail.hpp"
#include "core/graph/tape.hpp"
#include "core/tensor/types.hpp"

namespace tercet::layouts {

Tensor regrouped(const Tensor& x, int first, const Dims& middle, int last) {
  return by_shape("reshape", {x}, [=](const Arrays& in) {
    const Dims& old = in[0].shape();
    const int end = old.size() - last;
    Dims shape = joined(joined(old.slice(0, first), middle), old.slice(end, old.size()));
    if (auto* open = std::ranges::find(shape, -1); open != shape.end())
      *open = middle.product() == 0 ? 0 : old.slice(first, end).product() / -middle.product();
    return reshape(in[0], shape);
  });
}

Tensor with_fixed_axes(const Tensor& x, int from, int to) {
  return by_shape("check_shape", {x}, [=, example = x.shape()](const Arrays& in) {
    if (in[0].shape().slice(from, to) != example.slice(from, to)) {
      reject("the shape is {}, but a layout was captured for {}; axes {} to {} cannot be dynamic",
             in[0].shape(), example, from, to - 1);
    }
    return in[0];
  });
}

Tensor beside(const Tensor& other, const Tensor& constant) {
  const std::shared_ptr<Tape>& tape = Internal::state(other).tape;
  return tape ? tape->add_constant(constant) : constant.to(other.device());
}

Tensor multiples(std::int64_t count, std::int64_t step, DataType index_type) {
  if (index_type == DataType::Int32 && (count - 1) * step > INT32_MAX)
    reject("{} is too large for int32 indices", (count - 1) * step);
  const HostIndices numbers(Tensor::empty({index_type, {count}}));
  for (std::int64_t i = 0; i < count; ++i) numbers.set(i, i * step);
  return numbers.tensor();
}

Tensor scalar_for(const Tensor& x, const TensorOrScalar& number) {
  const auto* whole = std::get_if<std::int64_t>(&number.value());
  if (x.type() == DataType::String && whole != nullptr && *whole == 0)
    return Tensor::empty({DataType::String, {}});
  return as_tensors("the padding", x, number).second;
}

Tensor as_type(const Tensor& x, DataType type) { return x.type() == type ? x : cast(x, type); }

Tensor widened(const Tensor& x) {
  if (x.type() == DataType::String || size_of(x.type()) >= 4) return x;
  return cast(x, kFloats.contains(x.type()) ? DataType::Float : DataType::Int32);
}

Tensor extended(const Tensor& x, int axis, std::int64_t amount, const Tensor& value) {
  Pad options{Dims::filled(x.rank(), 0), Dims::filled(x.rank(), 0)};
  options.after[axis] = amount;
  return pad(x, options, value);
}

Tensor with_axis_moved(const Tensor& x, int from, int to) {
  Dims order = Dims::filled(x.rank(), 0);
  std::iota(order.begin(), order.end(), 0);
  order.erase(from);
  order.insert(to, from);
  return transpose(x, order);
}

}  // namespace tercet::layouts
