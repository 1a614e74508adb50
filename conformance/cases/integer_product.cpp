// Matrix products and convolutions of 8-bit integers.
#include "conformance/cases/products.hpp"

namespace tercet::conformance {
namespace {

using enum DataType;

struct Types {
  DataType first;
  DataType second;
};

constexpr std::array kTypePairs{Types{Uint8, Int8}, Types{Int8, Int8}, Types{Uint8, Uint8},
                                Types{Int8, Uint8}};

// The two factors' shapes, and then their zero points'.
std::vector<Input> operands(Types types, const std::array<Dims, 4>& shapes,
                            Spacing spacing = Spacing::Dense) {
  std::vector<Input> inputs;
  for (const Dims& shape : shapes) {
    const DataType type = inputs.size() % 2 == 0 ? types.first : types.second;
    inputs.push_back({{type, shape}, any_bits(), spacing});
  }
  return inputs;
}

std::string label_for(Types types, std::string_view what) {
  return fmt::format("by_{}_{}", types.second, what);
}

// Each factor at one end of its range, and its zero point at the other.
std::vector<Input> farthest_apart(Types types, const Dims& first, const Dims& second,
                                  bool same_sign) {
  const auto end = [](DataType type, const Dims& shape, bool is_high) {
    return Input{{type, shape}, cycle({(is_high ? 0xFFU : 0U) ^ (type == Int8 ? 0x80U : 0U)})};
  };
  return {end(types.first, first, same_sign), end(types.second, second, true),
          end(types.first, {}, !same_sign), end(types.second, {}, false)};
}

void add_matmul_values(CaseList& list, Types types) {
  list.add(IntegerMatMul{}, label_for(types, "per_row_and_column"),
           operands(types, {{{13, 37}, {37, 83}, {13, 1}, {83}}}));
  // Sums of two products overflow 16 bits, and those of 259 the integers of float32.
  for (const bool same_sign : {true, false}) {
    list.add(IntegerMatMul{}, label_for(types, same_sign ? "largest" : "most_negative"),
             farthest_apart(types, {9, 1043}, {1043, 17}, same_sign));
  }
  std::vector<Input> limits = operands(types, {{{9, 64}, {64, 17}, {}, {}}});
  for (Input& input : limits) input.fill = one_of({0x00, 0x7F, 0x80, 0xFF});
  list.add(IntegerMatMul{}, label_for(types, "limits"), limits);
  limits[2].fill = limits[3].fill = cycle({0});
  list.add(IntegerMatMul{}, label_for(types, "limits_without_zero_points"), limits);
}

void add_integer_matmuls(CaseList& list) {
  for (const Types types : kTypePairs) add_matmul_values(list, types);
  list.add(IntegerMatMul{}, "sums_wrap",
           farthest_apart(kTypePairs[0], {2, 40000}, {40000, 3}, true));

  std::size_t turn = 0;
  const auto add = [&](const std::array<Dims, 4>& shapes) {
    const std::string label =
        fmt::format("{}_by_{}_less_{}_and_{}", label_of(shapes[0]), label_of(shapes[1]),
                    label_of(shapes[2]), label_of(shapes[3]));
    list.add(IntegerMatMul{}, label, operands(kTypePairs[turn++ % 4], shapes));
  };
  for (const auto& [a, b] : matmul_shapes()) add({a, b, {}, {}});
  for (std::int64_t size = 1; size <= 17; ++size) {
    add({{{size, 36 - 2 * size}, {36 - 2 * size, 5 * size - 1}, {size, 1}, {5 * size - 1}}});
  }
  add({{{32, 64}, {64, 128}, {}, {128}}});
  add({{{401, 12}, {12, 300}, {401, 1}, {1, 300}}});
  add({{{3, 9, 20}, {3, 20, 11}, {3, 9, 1}, {3, 1, 11}}});
  // Zero points that let the batches join the rows, and that do not.
  add({{{4, 9, 20}, {20, 11}, {4, 9, 1}, {11}}});
  add({{{4, 9, 20}, {20, 11}, {9, 1}, {11}}});
  add({{{4, 9, 20}, {20, 11}, {}, {4, 1, 11}}});
  add({{{20}, {3, 20, 11}, {3, 1, 1}, {11}}});

  for (const Spacing spacing : kViewSpacings) {
    list.add(IntegerMatMul{}, label_of(spacing),
             operands(kTypePairs[turn++ % 4], {{{2, 19, 24}, {2, 24, 64}, {2, 19, 1}, {2, 1, 64}}},
                      spacing));
  }
}

void add_integer_convolutions(CaseList& list) {
  const Convolution same{.pads_begin = {1, 1}, .pads_end = {1, 1}};
  Convolution depthwise = same;
  depthwise.groups = 9;
  for (const Types types : kTypePairs) {
    list.add(IntegerConvolution{same}, label_for(types, "per_tensor"),
             operands(types, {{{1, 21, 6, 7}, {9, 21, 3, 3}, {1}, {}}}));
    list.add(IntegerConvolution{depthwise}, label_for(types, "depthwise"),
             operands(types, {{{1, 9, 6, 7}, {9, 1, 3, 3}, {}, {9}}}));
    list.add(IntegerConvolution{depthwise}, label_for(types, "depthwise_largest"),
             farthest_apart(types, {1, 9, 6, 7}, {9, 1, 3, 3}, true));
  }

  std::vector<ConvolutionShape> shapes = convolution_shapes();
  shapes.push_back({"groups_of_whole_words", {2, 32, 5, 6}, {18, 16, 3, 3}, {.groups = 2}});
  shapes.push_back({"no_channels", {1, 0, 5}, {3, 0, 2}});
  shapes.push_back({"many_taps", {1, 7, 2048, 2, 2}, {2, 7, 2048, 1, 1}});
  std::size_t turn = 0;
  for (const auto& [label, x, weights, options] : shapes) {
    list.add(IntegerConvolution{options}, label,
             operands(kTypePairs[turn++ % 4], {x, weights, {}, {weights[0]}}));
  }
  for (const Spacing spacing : kViewSpacings) {
    const Types types = kTypePairs[turn++ % 4];
    list.add(IntegerConvolution{same}, label_of(spacing),
             operands(types, {{{2, 9, 5, 19}, {11, 9, 3, 3}, {1}, {11}}}, spacing));
    list.add(IntegerConvolution{depthwise}, fmt::format("depthwise_{}", label_of(spacing)),
             operands(types, {{{2, 9, 5, 19}, {9, 1, 3, 3}, {1}, {9}}}, spacing));
  }
}

}  // namespace

void add_integer_product_cases(CaseList& list) {
  add_integer_matmuls(list);
  add_integer_convolutions(list);
}

}  // namespace tercet::conformance
