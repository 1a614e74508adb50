#include "composites/grid_sample.hpp"

#include <algorithm>

#include "composites/choice.hpp"
#include "composites/indexing.hpp"
#include "composites/window.hpp"
#include "core/tensor/types.hpp"

namespace tercet::composites {
namespace {

enum class Padding { Zeros, Border, Reflection };

struct Sampling {
  Interpolation interpolation;
  Padding padding;
  bool aligns_corners;
};

// Each is [N, taps, points].
struct Taps {
  Tensor index;
  Tensor weight;     // Undefined for nearest.
  Tensor is_inside;  // Undefined unless the padding is zeros.
};

// Positions and indices within this leave int32 room for a period of reflection.
constexpr std::int64_t kSmallExtent = std::int64_t{1} << 29;

Tensor cubic_weight(const Tensor& distance) {
  constexpr double kA = -0.75;
  const Tensor beyond = distance - 2;
  return (distance - 1) *
         where(less(distance, 1), (distance * (kA + 2) - 1) * distance - 1, beyond * beyond * kA);
}

Tensor reflected(const Tensor& index, Extent extent, bool aligns_corners) {
  // With corners aligned, the mirror lies on the edge's element, and otherwise beside it.
  const Extent period = aligns_corners ? 2 * (extent - 1) : 2 * extent;
  const Tensor phase = modulo(index, tensor_of(std::max<Extent>(period, 1), index.type()));
  return minimum(phase, tensor_of(aligns_corners ? period : period - 1, index.type()) - phase);
}

// `coordinate` is [N, 1, points], and spans the axis from -1 to 1.
Taps taps_along(const Sampling& sampling, const Tensor& coordinate, Extent extent,
                DataType index_type) {
  const Tensor exact = sampling.aligns_corners
                           ? (coordinate + 1) * 0.5 * tensor_of(extent - 1, coordinate.type())
                           : ((coordinate + 1) * tensor_of(extent, coordinate.type()) - 1) * 0.5;
  const std::int64_t reach = 2 * std::max<Extent>(extent, kSmallExtent).pinned();
  const Tensor position = clip(exact, -reach, reach);
  Taps taps;
  if (sampling.interpolation == Interpolation::Nearest) {
    taps.index = cast(round(position), index_type);
  } else {
    const bool is_cubic = sampling.interpolation == Interpolation::Cubic;
    const Tensor offsets =
        is_cubic ? Tensor::from({-1, 0, 1, 2}, {4, 1}) : Tensor::from({0, 1}, {2, 1});
    const Tensor below = floor(position);
    const Tensor distance = abs(position - below - cast(offsets, position.type()));
    taps.index = cast(below, index_type) + as_type(offsets, index_type);
    taps.weight = is_cubic ? cubic_weight(distance) : 1 - distance;
  }
  const Tensor bounded = sampling.padding == Padding::Reflection
                             ? reflected(taps.index, extent, sampling.aligns_corners)
                             : clip(taps.index, 0, tensor_of(extent - 1, index_type));
  if (sampling.padding == Padding::Zeros) taps.is_inside = equal(bounded, taps.index);
  taps.index = bounded;
  return taps;
}

// Every pair of a tap of the axes so far and a tap of the next, which has `extent`.
Taps crossed(const Taps& outer, const Taps& inner, Extent extent) {
  const auto pairs = [](BinaryOp op, const Tensor& a, const Tensor& b) {
    if (!a.defined()) return a;
    const Shape shape = shape_of(a);
    return reshape(binary(op, unsqueeze(a, {2}), unsqueeze(b, {1})),
                   {shape[0], shape[1] * shape_of(b)[1], shape[2]});
  };
  return {pairs(BinaryOp::Add, outer.index * tensor_of(extent, outer.index.type()), inner.index),
          pairs(BinaryOp::Multiply, outer.weight, inner.weight),
          pairs(BinaryOp::And, outer.is_inside, inner.is_inside)};
}

// The grid lists the last axis first.
Taps taps_of(const Sampling& sampling, const Tensor& grid, const Shape& extents) {
  const int rank = extents.size();
  const DataType index_type = extents.product() < kSmallExtent ? DataType::Int32 : DataType::Int64;
  const Tensor points = transpose(reshape(widened(grid), {shape_of(grid)[0], -1, rank}), {0, 2, 1});
  Taps taps;
  for (int axis = 0; axis < rank; ++axis) {
    const Taps along = taps_along(sampling, slice(points, 1, rank - 1 - axis, rank - axis),
                                  extents[axis], index_type);
    taps = axis == 0 ? along : crossed(taps, along, extents[axis]);
  }
  return taps;
}

Shape sampled_shape(const Tensor& x, const Tensor& grid) {
  if (x.rank() < 3 || grid.rank() != x.rank() || shape_of(grid)[0] != shape_of(x)[0] ||
      shape_of(grid).back() != x.rank() - 2 || !kFloats.contains(grid.type())) {
    reject("X is {} and grid is {}; for X [N, C, r axes...], it must be floats [N, r axes..., r]",
           x.info(), grid.info());
  }
  Shape shape = shape_of(grid).slice(0, grid.rank() - 1);
  shape.insert(1, shape_of(x)[1]);
  return shape;
}

Tensor grid_sample(const Sampling& sampling, const Tensor& x, const Tensor& grid) {
  const Shape shape = sampled_shape(x, grid);
  if (count_of(x) == 0 || count_of(grid) == 0) {
    if (std::find(shape.begin(), shape.end(), 0) != shape.end())
      return Tensor::empty({x.type(), shape.pinned()});
    reject("X has shape {}; there is nothing to sample", x.shape());
  }
  const Taps taps = taps_of(sampling, grid, spatial_shape(x));
  const Shape each = shape_of(taps.index);
  const Shape gathered{shape[0], shape[1], each[1], each[2]};
  const Tensor images = expand(reshape(x, {shape[0], shape[1], 1, -1}),
                               {shape[0], shape[1], each[1], spatial_shape(x).product()});
  Tensor values = gather_elements(images, expand(unsqueeze(taps.index, {1}), gathered), 3);
  if (taps.is_inside.defined()) {
    values = where(unsqueeze(taps.is_inside, {1}), values, zero_of(x.type()));
  }
  if (!taps.weight.defined()) return reshape(values, shape);
  const DataType type = interpolated_type(x.type());
  const Tensor terms = as_type(values, type) * as_type(unsqueeze(taps.weight, {1}), type);
  return reshape(as_type(sum(terms, {2}), x.type()), shape);
}

}  // namespace

DataType interpolated_type(DataType type) {
  if (!kNumbers.contains(type)) {
    fail(ErrorCode::InvalidType, "X has type {}, which only mode nearest takes", type);
  }
  if (size_of(type) < 4) return DataType::Float;
  return kIntegers.contains(type) ? DataType::Double : type;
}

Decomposition define_affine_grid(AttributeReader& node) {
  return one_output([aligns_corners = node.flag("align_corners", false)](const Inputs& inputs) {
    const Tensor theta = widened(inputs[0]);
    Shape shape = read_shape(inputs[1], "size");
    const int rank = shape.size() - 2;
    if (rank < 2 || rank > 3 || !kFloats.contains(theta.type()) ||
        shape_of(theta) != Shape{shape[0], rank, rank + 1})
      reject("theta is {} and size {}; for size [N, C, r axes...], it must be floats [N, r, r + 1]",
             inputs[0].info(), shape);
    Shape lone = Shape::filled(shape.size(), 1);
    lone[0] = shape[0];
    lone.back() = rank;
    const auto column = [&](int number) {
      return reshape(slice(theta, 2, number, number + 1), lone);
    };
    Tensor grid = column(rank);
    for (int axis = 0; axis < rank; ++axis) {
      const Extent extent = shape[2 + axis];
      Shape along = Shape::filled(rank + 1 - axis, 1);
      along[0] = extent;
      const Tensor coordinates =
          (2 * iota(extent, theta.type()) - tensor_of(extent - 1, theta.type())) /
          tensor_of(std::max<Extent>(aligns_corners ? extent - 1 : extent, 1), theta.type());
      grid = grid + reshape(coordinates, along) * column(rank - 1 - axis);
    }
    return as_type(grid, inputs[0].type());
  });
}

Decomposition define_grid_sample(AttributeReader& node) {
  using enum Interpolation;
  const Sampling sampling{read_choice<Interpolation>(node, "mode",
                                                     {{"linear", Linear},
                                                      {"bilinear", Linear},
                                                      {"nearest", Nearest},
                                                      {"cubic", Cubic},
                                                      {"bicubic", Cubic}}),
                          read_choice<Padding>(node, "padding_mode",
                                               {{"zeros", Padding::Zeros},
                                                {"border", Padding::Border},
                                                {"reflection", Padding::Reflection}}),
                          node.flag("align_corners", false)};
  return one_output(
      [sampling](const Inputs& inputs) { return grid_sample(sampling, inputs[0], inputs[1]); });
}

}  // namespace tercet::composites
