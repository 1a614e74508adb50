#include "api/layouts/arrays.hpp"

#include <numeric>

#include "api/layouts/pattern.hpp"
#include "api/scalars.hpp"
#include "core/base/fail.hpp"
#include "core/ir/builder.hpp"
#include "core/tensor/types.hpp"

namespace tercet::layouts {

namespace {

int axis_attribute(AttributeReader& attributes, std::string_view name) {
  return static_cast<int>(required(attributes.integer(name), name));
}

Tensor regroup(AttributeReader& attributes, const Inputs& in) {
  return with_middle(in[0], axis_attribute(attributes, "first"), attributes.dims("middle"),
                     axis_attribute(attributes, "last"));
}

Tensor check_fixed_axes(AttributeReader& attributes, const Inputs& in) {
  const Dims example = attributes.dims("example");
  const int from = axis_attribute(attributes, "from");
  const int to = axis_attribute(attributes, "to");
  if (shape_of(in[0]).slice(from, to) != example.slice(from, to)) {
    reject("the shape is {}, but a layout was captured for {}; axes {} to {} cannot be dynamic",
           in[0].shape(), example, from, to - 1);
  }
  return in[0];
}

}  // namespace

Shape joined_shapes(Shape first, const Shape& second) {
  for (const Extent extent : second) first.push_back(extent);
  return first;
}

Tensor with_middle(const Tensor& x, int first, const Shape& middle, int last) {
  const Shape old = shape_of(x);
  const int end = old.size() - last;
  Shape shape =
      joined_shapes(joined_shapes(old.slice(0, first), middle), old.slice(end, old.size()));
  if (auto* open = std::find(shape.begin(), shape.end(), -1); open != shape.end())
    *open = middle.product() == 0 ? 0 : old.slice(first, end).product() / -middle.product();
  return reshape(x, shape);
}

Tensor regrouped(const Tensor& x, int first, const Dims& middle, int last) {
  static const Definition definition = definition_by<regroup>("reshape");
  return compute_composite(definition,
                           {{"first", first}, {"middle", as_list(middle)}, {"last", last}}, {x});
}

Tensor with_fixed_axes(const Tensor& x, int from, int to) {
  static const Definition definition = definition_by<check_fixed_axes>("check_shape");
  return compute_composite(definition,
                           {{"example", as_list(x.shape())}, {"from", from}, {"to", to}}, {x});
}

Tensor beside(const Tensor& other, const Tensor& constant) {
  const std::shared_ptr<Builder>& builder = Internal::state(other).builder;
  return builder ? builder->add_constant(constant) : constant.to(other.device());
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
