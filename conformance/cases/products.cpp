// Matrix products and convolutions.
#include "conformance/cases/products.hpp"

#include <limits>

namespace tercet::conformance {
namespace {

using enum DataType;

Input factor(DataType type, const Dims& shape, Spacing spacing = Spacing::Dense) {
  return {{type, shape}, between(-1, 1), spacing};
}

// These must reach the results that they are terms of, and no others.
Input with_non_finite(DataType type, const Dims& shape) {
  using Limits = std::numeric_limits<double>;
  const std::vector<Bits> values = bits_of(type, {Limits::infinity(), Limits::quiet_NaN()});
  return {{type, shape}, sprinkled(between(-1, 1), values, (shape.product() - 1) / 2)};
}

void add_matmul(CaseList& list, DataType type, const Dims& a, const Dims& b,
                Spacing output = Spacing::Offset) {
  list.add(MatMul{}, fmt::format("{}_by_{}", label_of(a), label_of(b)),
           {factor(type, a), factor(type, b)}, output);
}

void add_matmul_shapes(CaseList& list, DataType type) {
  for (const auto& [a, b] : matmul_shapes()) add_matmul(list, type, a, b);
  add_matmul(list, type, {32, 64}, {64, 96}, Spacing::Dense);

  for (const Spacing spacing : kViewSpacings) {
    list.add(MatMul{}, fmt::format("{}_left", label_of(spacing)),
             {factor(type, {2, 19, 23}, spacing), factor(type, {2, 23, 37})});
    list.add(MatMul{}, fmt::format("{}_right", label_of(spacing)),
             {factor(type, {19, 23}), factor(type, {23, 37}, spacing)});
  }
}

void add_matmul_cases(CaseList& list) {
  for (const DataType type : accepted_types(MatMul{}, {{2, 2}, {2, 2}})) {
    add_matmul(list, type, {13, 17}, {17, 35});
    if (!kFloats.contains(type)) continue;
    list.add(MatMul{}, "non_finite",
             {with_non_finite(type, {13, 17}), with_non_finite(type, {17, 35})});
    // A 16-bit accumulator would stall.
    list.add(MatMul{}, "wide_accumulator",
             {{{type, {3, 9001}}, between(0.5, 1)}, {{type, {9001, 5}}, between(0.5, 1)}});
  }
  for (const DataType type : {Float, Float16, Double, Int32}) add_matmul_shapes(list, type);
  add_matmul(list, Float, {131, 259}, {259, 133});
  for (std::int64_t size = 1; size <= 17; ++size) {
    add_matmul(list, Float, {size, 18 - size}, {18 - size, 3 * size - 1});
  }
}

Convolution padded(const Dims& pads, const Dims& strides = {}, std::int64_t groups = 1) {
  return {.strides = strides, .pads_begin = pads, .pads_end = pads, .groups = groups};
}

void add_convolution_cases(CaseList& list) {
  for (const DataType type : accepted_types(Convolution{}, {{1, 1, 3}, {1, 1, 3}})) {
    for (const auto& [label, x, weights, options] : convolution_shapes()) {
      list.add(options, fmt::format("{}_with_bias", label),
               {factor(type, x), factor(type, weights), factor(type, {weights[0]})});
      if (type != Float) continue;
      list.add(options, label, {factor(type, x), factor(type, weights)}, Spacing::Dense);
    }
    list.add(padded({1, 1}), "non_finite",
             {with_non_finite(type, {1, 3, 9, 11}), factor(type, {5, 3, 3, 3})});
  }
  for (const Spacing spacing : kViewSpacings) {
    list.add(padded({1, 1}), label_of(spacing),
             {factor(Float, {2, 5, 9, 19}, spacing), factor(Float, {7, 5, 3, 3}, spacing),
              factor(Float, {7}, spacing)});
  }
}

}  // namespace

std::vector<std::pair<Dims, Dims>> matmul_shapes() {
  return {// Vectors, and thin or tiny matrices.
          {{67}, {67}},
          {{67}, {67, 131}},
          {{131, 67}, {67}},
          {{5}, {3, 5, 7}},
          {{3, 7, 5}, {5}},
          {{1, 1}, {1, 1}},
          {{33, 1}, {1, 35}},
          {{2, 300}, {300, 3}},
          // Batches.
          {{3, 9, 5}, {3, 5, 7}},
          {{4, 9, 5}, {5, 7}},
          {{9, 5}, {4, 5, 7}},
          {{2, 1, 5, 3}, {3, 3, 17}},
          {{301, 2, 3}, {301, 3, 1}},
          {{2, 1, 2, 1, 2, 1, 3, 5}, {3, 1, 2, 1, 2, 5, 3}},
          // No terms, and no results.
          {{3, 0}, {0, 5}},
          {{0, 4}, {4, 5}},
          {{0, 3, 4}, {4, 5}},
          // More than one block along each axis in turn; more terms than a shader's loop may have.
          {{531, 9}, {9, 19}},
          {{9, 1031}, {1031, 35}},
          {{9, 7}, {7, 1543}},
          {{2, 70001}, {70001, 3}}};
}

std::vector<ConvolutionShape> convolution_shapes() {
  return {
      {"1d", {2, 5, 67}, {7, 5, 3}},
      {"1d_strided_dilated", {1, 3, 131}, {5, 3, 4}, {{3}, {2}, {5}, {1}}},
      {"1d_many_channels", {1, 259, 41}, {19, 259, 5}},
      {"1d_more_terms_than_a_loop", {1, 17501, 5}, {2, 17501, 4}},
      {"2d_same", {2, 3, 13, 19}, {9, 3, 3, 3}, padded({1, 1})},
      {"2d_stride_2", {1, 3, 23, 37}, {8, 3, 7, 7}, padded({3, 3}, {2, 2})},
      {"2d_uneven", {1, 4, 11, 17}, {5, 4, 2, 3}, {{2, 1}, {1, 3}, {0, 4}, {2, 1}}},
      {"2d_column_kernel", {1, 17, 43, 1}, {13, 17, 5, 1}},
      {"2d_pointwise", {2, 19, 7, 9}, {21, 19, 1, 1}},
      {"2d_pointwise_strided", {1, 8, 9, 9}, {4, 8, 1, 1}, padded({1, 0}, {2, 2})},
      {"2d_kernel_covers_image", {3, 2, 5, 4}, {7, 2, 5, 4}},
      {"2d_pads_beyond_kernel", {1, 2, 2, 3}, {3, 2, 3, 3}, padded({4, 5})},
      {"2d_grouped", {2, 6, 9, 11}, {15, 2, 3, 3}, padded({1, 1}, {}, 3)},
      {"2d_depthwise", {2, 5, 13, 37}, {5, 1, 3, 3}, padded({1, 1}, {}, 5)},
      {"2d_depthwise_multiplied", {1, 3, 17, 41}, {6, 1, 5, 5}, padded({2, 2}, {2, 2}, 3)},
      {"3d", {1, 3, 5, 6, 7}, {4, 3, 2, 3, 3}, padded({1, 1, 1})},
      {"3d_everything",
       {2, 4, 7, 6, 11},
       {6, 2, 3, 2, 2},
       {{2, 1, 3}, {1, 2, 2}, {1, 0, 2}, {0, 2, 1}, 2}},
      {"empty_batch", {0, 3, 5, 5}, {4, 3, 3, 3}},
  };
}

void add_product_cases(CaseList& list) {
  add_matmul_cases(list);
  add_convolution_cases(list);
}

}  // namespace tercet::conformance
