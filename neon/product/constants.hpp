// Reading a session's constants while a kernel is prepared.
#pragma once

#include <algorithm>
#include <vector>

#include "core/kernels/primitive.hpp"
#include "neon/boxes.hpp"
#include "neon/strided_copy.hpp"

namespace tercet::neon::product {

/// Whether buffer number `input` is a constant, and `holds` of each element of its `view`.
template <class T, class Predicate>
bool all_constants(const KernelSpec& spec, std::size_t input, View view, const Predicate& holds) {
  if (!spec.is_constant(input)) return false;
  for (int axis = 0; axis < view.rank(); ++axis) {
    if (view.strides[axis] == 0) view.shape[axis] = 1;
  }
  std::vector<T> values(view.size());
  const std::byte* const first = spec.constants[input]->host_data() + view.offset * sizeof(T);
  auto* const to = reinterpret_cast<std::byte*>(values.data());
  copy_strided(first, view.strides, to, dense_strides(view.shape), view.shape, sizeof(T));
  return std::ranges::all_of(values, holds);
}

/// Whether the zero points of the 8-bit factor number `input` are known to be in the middle of its
/// range, so that as int8 it has none.
inline bool is_symmetric(const KernelSpec& spec, int input) {
  const View& zero_points = spec.inputs[2 + input];
  const std::uint8_t middle = zero_points.type == DataType::Int8 ? 0 : 0x80;
  return all_constants<std::uint8_t>(spec, 2 + input, zero_points,
                                     [middle](std::uint8_t each) { return each == middle; });
}

}  // namespace tercet::neon::product
