// Convolutions of channel-blocked tensors.
#include <limits>

#include "conformance/cases/case_list.hpp"

namespace tercet::conformance {
namespace {

using enum DataType;

struct Shape {
  std::string_view label;
  Dims x;  // Without blocks.
  Dims weights;
  Convolution options{};
};

struct Blocks {
  std::int64_t input;
  int output;
};

Bits bits_for(DataType type, double value) { return bits_of(type, {value})[0]; }

// The lanes past the last channel are NaN, which would show in any sum that took them.
Input blocked_image(DataType type, Dims shape, std::int64_t block, Fill fill = between(-1, 1)) {
  const std::int64_t channels = shape[1];
  const std::int64_t block_size = shape.slice(2, shape.size()).product() * block;
  shape[1] = (channels + block - 1) / block;
  shape.push_back(block);
  std::vector<std::int64_t> spare;
  for (std::int64_t i = 0; i < shape.product(); ++i) {
    if (i / block_size % shape[1] * block + i % block >= channels) spare.push_back(i);
  }
  const Bits nan = bits_for(type, std::numeric_limits<double>::quiet_NaN());
  return {{type, shape}, planted(std::move(fill), nan, std::move(spare))};
}

Input parameter(DataType type, const Dims& shape, Spacing spacing = Spacing::Dense) {
  return {{type, shape}, between(-1, 1), spacing};
}

Convolution same_3x3(std::int64_t groups = 1, std::int64_t stride = 1) {
  return {{stride, stride}, {1, 1}, {1, 1}, {1, 1}, groups};
}

void add_shape(CaseList& list, DataType type, const Shape& shape, Blocks blocks) {
  list.add(BlockedConvolution{shape.options, blocks.output},
           fmt::format("{}_{}_to_{}", shape.label, blocks.input, blocks.output),
           {blocked_image(type, shape.x, blocks.input), parameter(type, shape.weights),
            parameter(type, {shape.weights[0]})},
           blocks.input == blocks.output ? Spacing::Dense : Spacing::Offset);
}

std::vector<Shape> usual_shapes() {
  return {{"2d_same", {2, 19, 5, 7}, {21, 19, 3, 3}, same_3x3()},
          {"2d_pointwise", {1, 22, 5, 7}, {70, 22, 1, 1}},
          {"2d_depthwise", {2, 21, 6, 11}, {21, 1, 3, 3}, same_3x3(21)}};
}

std::vector<Shape> other_shapes() {
  return {{"1d_strided_dilated", {1, 5, 331}, {6, 5, 4}, {{3}, {2}, {5}, {1}}},
          {"1d_sparse_taps", {1, 3, 90}, {5, 3, 3}, {{7}, {40}, {9}, {30}}},
          {"2d_first_layer", {1, 3, 15, 21}, {17, 3, 7, 7}, {{2, 2}, {1, 1}, {3, 3}, {3, 3}}},
          {"2d_unpadded", {1, 9, 6, 8}, {7, 9, 2, 3}, {{1, 2}, {2, 1}}},
          {"2d_pointwise_strided", {1, 17, 9, 9}, {5, 17, 1, 1}, {.strides = {2, 2}}},
          {"2d_one_pixel", {2, 261, 1, 1}, {35, 261, 1, 1}},
          {"2d_wide", {1, 2, 4, 131}, {5, 2, 3, 3}, same_3x3()},
          {"2d_pads_beyond_kernel", {1, 2, 2, 3}, {3, 2, 3, 3}, {{}, {}, {4, 5}, {4, 5}}},
          {"2d_groups_of_blocks", {1, 32, 3, 5}, {32, 16, 3, 3}, same_3x3(2)},
          {"2d_groups_across_blocks", {2, 9, 4, 5}, {21, 3, 3, 3}, same_3x3(3)},
          {"2d_depthwise_strided", {1, 18, 9, 203}, {18, 1, 3, 3}, same_3x3(18, 2)},
          {"2d_depthwise_unpadded", {1, 19, 6, 9}, {19, 1, 5, 5}, {.groups = 19}},
          {"2d_depthwise_multiplied", {1, 7, 5, 6}, {21, 1, 3, 3}, same_3x3(7)},
          {"3d_everything",
           {2, 4, 7, 6, 11},
           {6, 2, 3, 2, 2},
           {{2, 1, 3}, {2, 2, 2}, {1, 0, 2}, {0, 2, 1}, 2}},
          {"no_channels", {1, 0, 3}, {19, 0, 2}},
          {"empty_batch", {0, 3, 5, 5}, {4, 3, 3, 3}}};
}

}  // namespace

void add_blocked_convolution_cases(CaseList& list) {
  for (const Shape& shape : usual_shapes()) {
    for (const Blocks blocks : {Blocks{4, 4}, {8, 8}, {16, 16}, {1, 8}, {3, 16}, {16, 4}}) {
      add_shape(list, Float, shape, blocks);
    }
    add_shape(list, Float16, shape, {4, 4});
    add_shape(list, BFloat16, shape, {16, 16});
  }
  for (const Shape& shape : other_shapes()) {
    for (const Blocks blocks : {Blocks{4, 4}, {16, 16}, {1, 8}})
      add_shape(list, Float, shape, blocks);
  }
  add_shape(list, Float, {"1d_more_terms_than_a_loop", {1, 4403, 5}, {2, 4403, 4}}, {8, 4});

  const Bits infinity = bits_for(Float, std::numeric_limits<double>::infinity());
  list.add(BlockedConvolution{same_3x3(), 8}, "infinite_without_bias",
           {blocked_image(Float, {1, 3, 5, 6}, 4, planted(between(-1, 1), infinity, {33})),
            parameter(Float, {5, 3, 3, 3})});
  for (const Spacing spacing : kViewSpacings) {
    for (const std::int64_t groups : {1, 7}) {
      list.add(BlockedConvolution{same_3x3(groups), 4},
               fmt::format("{}_in_{}_groups", label_of(spacing), groups),
               {parameter(Float, {2, 2, 5, 9, 4}, spacing),
                parameter(Float, {7, 7 / groups, 3, 3}, spacing), parameter(Float, {7}, spacing)});
    }
  }
}

}  // namespace tercet::conformance
