// Layers as a session runs them: with the channels last on a CPU, and with what FastMath allows.
#include <limits>

#include "conformance/cases/case_list.hpp"

namespace tercet::conformance {
namespace {

using enum DataType;

constexpr FastMath kHalves{.half_arithmetic = true};

void add_layer(CaseList& list, const Operator& op, std::string_view label,
               std::vector<Input> inputs, FastMath fast_math) {
  list.add({.name{},
            .op = op,
            .inputs = std::move(inputs),
            .is_in_session = true,
            .fast_math = fast_math},
           fmt::format("{}_in_session", label));
}

Input layer_input(DataType type, const Dims& shape, double most = 1) {
  return {{type, shape}, between(-most, most)};
}

// Keeps the image's size, at a stride of 1.
Convolution padded_for(const Dims& weights, std::int64_t groups = 1, std::int64_t stride = 1) {
  Convolution op{.strides = Dims::filled(weights.size() - 2, stride), .groups = groups};
  for (const std::int64_t taps : weights.slice(2, weights.size())) {
    op.pads_begin.push_back(taps / 2);
    op.pads_end.push_back((taps - 1) / 2);
  }
  return op;
}

void add_winograd_layers(CaseList& list, DataType type) {
  const FastMath fast_math{type == Float16, true};
  const auto add = [&](std::string_view label, const Input& x, const Dims& weights) {
    add_layer(list, padded_for(weights), fmt::format("winograd_{}", label),
              {x, layer_input(type, weights, 0.25), layer_input(type, {weights[0]})}, fast_math);
  };
  add("3x3", layer_input(type, {1, 35, 11, 15}), {37, 35, 3, 3});
  add("3x3_wide", layer_input(type, {1, 64, 13, 15}), {64, 64, 3, 3});  // So a GPU takes it too.
  for (const std::int64_t taps : {3, 5})
    add(fmt::format("{}_taps", taps), layer_input(type, {1, 67, 59}), {67, 67, taps});

  add_layer(list, padded_for({64, 3, 7, 7}, 1, 2), "winograd_folded",
            {layer_input(type, {1, 3, 9, 39}), layer_input(type, {64, 3, 7, 7}, 0.25)}, fast_math);

  const double huge = type == Float ? 1e30 : 3000;
  for (const auto& [label, value] :
       {std::pair{"huge", huge}, {"nan", std::numeric_limits<double>::quiet_NaN()}}) {
    const Fill fill = planted(between(-1, 1), bits_of(type, {value})[0], {200});
    add(fmt::format("beside_{}", label), {{type, {1, 32, 12, 12}}, fill}, {32, 32, 3, 3});
  }
}

void add_half_layers(CaseList& list) {
  const auto add = [&](std::string_view label, const Dims& x, const Dims& weights, int stride) {
    add_layer(list, padded_for(weights, x[1] / weights[1], stride), fmt::format("half_{}", label),
              {layer_input(Float16, x), layer_input(Float16, weights),
               layer_input(Float16, {weights[0]})},
              kHalves);
  };
  add("strided", {1, 11, 9, 9}, {43, 11, 3, 3}, 2);
  add("first", {1, 3, 21, 23}, {24, 3, 3, 3}, 1);
  add("depthwise", {1, 19, 6, 11}, {19, 1, 3, 3}, 1);
  add_layer(list, MatMul{}, "half_long_sums",
            {layer_input(Float16, {7, 601}), layer_input(Float16, {601, 43})}, kHalves);
  add_layer(list, Binary{BinaryOp::Add}, "half",
            {layer_input(Float16, {77}), layer_input(Float16, {77})}, kHalves);
  add_layer(list, Activation{ActivationOp::Sigmoid}, "half", {layer_input(Float16, {301}, 9)},
            kHalves);
  add_layer(list, Pool{.window = {3, 3}, .strides = {2, 2}}, "half",
            {layer_input(Float16, {1, 3, 9, 41})}, kHalves);
}

// With the symmetric weights that quantisers make.
void add_integer_layers(CaseList& list, DataType type) {
  const auto add = [&](std::string_view label, const Dims& x, const Dims& weights, int stride) {
    add_layer(list, IntegerConvolution{padded_for(weights, x[1] / weights[1], stride)}, label,
              {{{type, x}, any_bits()},
               {{Int8, weights}, any_bits()},
               {{type, {}}, any_bits()},
               {{Int8, {weights[0]}}, cycle({0})}},
              {});
  };
  add("symmetric", {1, 11, 7, 9}, {21, 11, 3, 3}, 1);
  add("symmetric_first", {1, 3, 21, 23}, {24, 3, 3, 3}, 1);
  add("symmetric_depthwise", {1, 35, 6, 11}, {35, 1, 3, 3}, 1);
  add("symmetric_depthwise_strided", {1, 16, 9, 13}, {16, 1, 5, 5}, 2);
}

}  // namespace

void add_layer_cases(CaseList& list) {
  for (const DataType type : {Float, Float16}) add_winograd_layers(list, type);
  add_half_layers(list);
  for (const DataType type : {Int8, Uint8}) add_integer_layers(list, type);
}

}  // namespace tercet::conformance
