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

/// A sparse matrix by rows. Its positions must be in range.
struct Entries {
  Tensor offsets;
  Tensor positions;
  Tensor weights;
};

/// For `positions` and `weights` that are both [rows, taps].
inline Entries equal_rows(const Tensor& positions, const Tensor& weights) {
  const Shape shape = shape_of(positions);
  return {iota(shape[0] + 1, positions.type()) * tensor_of(shape[1], positions.type()),
          reshape(positions, {shape.product()}), reshape(weights, {shape.product()})};
}

/// That matrix times `rows` [K, C]. No term is stored.
inline Tensor weighted_rows(const Tensor& rows, const Entries& entries) {
  return squeeze(compute(SegmentMatMul{}, {unsqueeze(entries.weights, {1, 2}), entries.offsets,
                                           entries.positions, unsqueeze(rows, {1})}),
                 {1});
}

/// One that holds every number up to `count`.
inline DataType index_type_for(Extent count) {
  return count < INT32_MAX ? DataType::Int32 : DataType::Int64;
}

}  // namespace tercet::composites
