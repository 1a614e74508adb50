// Interpolating many channels at scattered points, as a sparse matrix times the image's pixels.
#pragma once

#include "composites/operands.hpp"

namespace tercet::composites {

/// An image [N, C, ...] as [N * pixels, C], with each pixel's channels adjacent.
inline Tensor pixels_of(const Tensor& image) {
  const Shape shape = shape_of(image);
  const Extent pixels = shape.slice(2, shape.size()).product();
  return reshape(copy(transpose(reshape(image, {shape[0], shape[1], pixels}), {0, 2, 1})),
                 {shape[0] * pixels, shape[1]});
}

/// [S, C]: the sums of the `rows` [K, C] at `positions` times `weights`, which are both [S, taps].
/// No tap is stored. The positions must be in range.
inline Tensor weighted_rows(const Tensor& rows, const Tensor& positions, const Tensor& weights) {
  const Shape shape = shape_of(positions);
  const Tensor offsets =
      iota(shape[0] + 1, positions.type()) * tensor_of(shape[1], positions.type());
  return squeeze(
      compute(SegmentMatMul{}, {reshape(weights, {shape.product(), 1, 1}), offsets,
                                reshape(positions, {shape.product()}), unsqueeze(rows, {1})}),
      {1});
}

/// One that holds every number up to `count`.
inline DataType index_type_for(Extent count) {
  return count < INT32_MAX ? DataType::Int32 : DataType::Int64;
}

}  // namespace tercet::composites
