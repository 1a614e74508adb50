// What a decomposition needs beside the public functions to serve every shape: the forms of those
// that take extents. On real tensors, and with fixed extents, they are the public functions.
#pragma once

#include <vector>

#include "core/ir/builder.hpp"
#include "tercet/layers.hpp"

namespace tercet {

Tensor compute_symbolic(const SymbolicOperator& op, const Inputs& inputs);

// These are templates so that a braced list of plain numbers still means Dims.
template <class = void>
Tensor reshape(const Tensor& x, const Shape& shape) {
  return compute_symbolic(reshape_to(shape), {x});
}
template <class = void>
Tensor expand(const Tensor& x, const Shape& shape) {
  return compute_symbolic(expand_to(shape), {x});
}

inline Tensor slice(const Tensor& x, int axis, Extent start, Extent stop, std::int64_t step = 1) {
  return compute_symbolic(slice_between(axis, start, stop, step), {x});
}

/// An int64 tensor of these elements, whose product `shape` has.
Tensor tensor_of(std::span<const Extent> elements, const Dims& shape);
/// Of rank 0.
Tensor tensor_of(Extent extent, DataType type = DataType::Int64);

/// 0, 1, ... `count` - 1.
Tensor iota(Extent count, DataType type = DataType::Int64);

/// The elements of an int64 or int32 tensor. The host reads any that depend on data in each run, so
/// it is only for what decides a shape.
std::vector<Extent> extents_in(const Tensor& integers);

/// The one result of a composite that takes no opset. A capture keeps it whole, since it knows only
/// its example's shapes. An input may be undefined.
Tensor compute_composite(const Definition& definition, Attributes attributes, const Inputs& inputs);

/// The definition of such a composite, whose `result_of` reads the attributes too.
template <Tensor (*result_of)(AttributeReader&, const Inputs&)>
Definition definition_by(std::string_view name) {
  return {name, 0, {0, InputCount::kAny}, [](AttributeReader& node) {
            return one_output([attributes = node.all()](const Inputs& inputs) {
              AttributeReader reader(attributes, 0);
              return result_of(reader, inputs);
            });
          }};
}

}  // namespace tercet
