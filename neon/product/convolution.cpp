// Choosing a convolution's driver, and its form as a Product.
#include "neon/families.hpp"
#include "neon/product/depthwise.hpp"
#include "neon/product/patches.hpp"
#include "neon/product/product.hpp"
#include "neon/product/winograd.hpp"
#include "neon/product/winograd_choice.hpp"

namespace tercet::neon {
namespace product {
namespace {

// x's one zero point, as a row of any length.
Factor input_zero_points(const Layer& layer) {
  if (!layer.is_integer()) return {};
  const View& zero_point = layer.spec.inputs[2];
  return {strided_operand(2, broadcast_to(zero_point, {1, kMaxElements}), 0), zero_point.type, 2};
}

// A view of [groups, ...], repeated for each image.
Factor for_each_image(const Layer& layer, int input) {
  if (input >= std::ssize(layer.spec.inputs)) return {};
  const View view = grouped(layer.spec.inputs[input], 0, layer.geometry.groups);
  Dims shape = view.shape;
  shape.insert(0, layer.geometry.images);
  return {strided_operand(input, broadcast_to(view, shape), 2), view.type, input};
}

Factor as_row(Factor column) {
  if (column.values) column.values = transposed(column.values);
  return column;
}

// For an output in planes: the weights times the patches, with vectors along the pixels.
Product weights_times_patches(const Layer& layer) {
  const Geometry& g = layer.geometry;
  const std::int64_t batches = g.images * g.groups;
  const OperandPtr patches = g.is_pointwise()
                                 ? strided_operand(0, grouped(layer.spec.inputs[0], 1, g.groups), 2)
                                 : patch_operand(g);
  Product product{.family = layer.family(""),
                  .output = {batches, 1, 1, g.group_outputs, g.pixels(), g.pixels()},
                  .depth = g.group_inputs * g.taps(),
                  .left = for_each_image(layer, 1),
                  .right = {patches, g.type, 0},
                  .right_batches = batches,
                  .column_zero_points = input_zero_points(layer)};
  (layer.is_integer() ? product.row_zero_points : product.row_bias) =
      as_row(for_each_image(layer, layer.is_integer() ? 3 : 2));
  return product;
}

// Where each output reads just its own pixel, and those are evenly spaced, x is a matrix.
void use_pixels_as_rows(const Layer& layer, Product& product) {
  const Geometry& g = layer.geometry;
  if (!g.is_pointwise() || g.block > 1) return;
  const View x = permuted(grouped(layer.spec.inputs[0], 1, g.groups), {0, 1, 3, 4, 5, 2});
  const bool can_join_images = g.groups == 1 && product.output.block == product.output.columns;
  for (const std::int64_t images : {can_join_images ? 1 : g.images, g.images}) {
    const std::int64_t rows = g.images / images * g.pixels();
    const std::optional<View> matrices = reshaped(x, {images, g.groups, rows, g.group_inputs});
    if (!matrices) continue;
    product.left.values = strided_operand(0, *matrices, 2);
    product.windows.reset();
    product.output = {images, 1, 1, rows, product.output.columns, product.output.block};
    return;
  }
}

// For an output in blocks: the windows times the weights, with vectors along the channels.
Product windows_times_weights(const Layer& layer) {
  const Geometry& g = layer.geometry;
  Product product{.family = layer.family(""),
                  .output = layer.output_shape(),
                  .groups = g.groups,
                  .depth = g.group_inputs * g.taps(),
                  .left = {nullptr, g.type, 0},
                  .windows = g,
                  .right = layer.weights(g.groups),
                  .right_batches = g.groups,
                  .packs_right_once = layer.spec.is_constant(1),
                  .column_bias = layer.bias(g.groups),
                  .row_zero_points = input_zero_points(layer),
                  .column_zero_points = layer.weight_zero_points(g.groups)};
  use_pixels_as_rows(layer, product);
  return product;
}

Routine prepare_layer(const Layer& layer) {
  if (suits_depthwise(layer)) return prepare_depthwise(layer);
  if (const std::optional<std::size_t> form = choose_winograd_form(layer))
    return prepare_winograd(layer, *form);
  const bool is_planar = layer.spec.output.rank() == kPlainRank;
  return prepare_product(is_planar ? weights_times_patches(layer) : windows_times_weights(layer),
                         layer.spec);
}

}  // namespace
}  // namespace product

Routine prepare(const ConvolutionPrimitive& convolution, const KernelSpec& spec) {
  return product::prepare_layer({convolution, spec});
}

Routine prepare(const BlockedConvolutionPrimitive& convolution, const KernelSpec& spec) {
  return product::prepare_layer({convolution.options, spec});
}

Routine prepare(const IntegerConvolutionPrimitive& convolution, const KernelSpec& spec) {
  return product::prepare_layer({convolution.options, spec});
}

}  // namespace tercet::neon
