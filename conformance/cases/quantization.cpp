// Quantize and Dequantize: ties, saturation and special values, per tensor and per axis.
#include "conformance/cases/case_list.hpp"
#include "conformance/cases/special_values.hpp"

namespace tercet::conformance {
namespace {

using enum DataType;

constexpr std::array kQuantizedTypes{Int8, Uint8, Int16, Uint16, Int32};
constexpr std::int64_t kCount = 2051;

// Neither has an exact reciprocal.
constexpr std::array kScales{0.1, 0.0235};

// Within two steps of a value whose quotient is a tie.
Fill beside_ties(double scale) {
  return each([scale](DataType type, Random& random) {
    const double tie = static_cast<double>(random.below(600)) - 299.5;
    const Bits nearest = from_real(type, tie * to_real(type, from_real(type, scale)));
    return nearest + random.below(5) - 2;
  });
}

// Each element has a scale and a zero point of its own.
void add_values(CaseList& list, const Operator& op, std::string_view label, const Input& x,
                DataType real, DataType quantized, const Fill& scales) {
  list.add(op, fmt::format("{}_{}_{}", real, quantized, label),
           {x, {{real, {kCount}}, scales}, {{quantized, {kCount}}, any_magnitude()}});
}

void add_quantize_cases(CaseList& list, DataType real, DataType quantized) {
  const auto add = [&](std::string_view label, const Fill& x, const Fill& scales) {
    add_values(list, Quantize{}, label, {{real, {kCount}}, x}, real, quantized, scales);
  };
  for (const double scale : kScales) {
    add(fmt::format("ties_of_{}", scale), beside_ties(scale), cycle(bits_of(real, {scale})));
  }
  add("any_magnitude", any_magnitude(), any_magnitude());
  add("any_bits", any_bits(), any_magnitude());
  add("specials", cycle(special_values(real)), one_of(special_values(real)));
  add("near_the_limits", between(-5e4, 5e4), cycle(bits_of(real, {0.5, 1, 0x1p-16})));
}

void add_dequantize_cases(CaseList& list, DataType real, DataType quantized) {
  const auto add = [&](std::string_view label, const Fill& x, const Fill& scales) {
    add_values(list, Dequantize{}, label, {{quantized, {kCount}}, x}, real, quantized, scales);
  };
  add("any_bits", any_bits(), any_magnitude());
  add("specials", cycle(special_values(quantized)), one_of(special_values(real)));
}

void add_shape_cases(CaseList& list, std::string_view label, const Dims& shape,
                     const Dims& of_scale, Spacing spacing) {
  const Input scale{{Float, of_scale}, between(0.01, 0.1)};
  const Input zero_point{{Uint8, of_scale}, any_bits()};
  list.add(Quantize{}, label, {{{Float, shape}, between(-9, 9), spacing}, scale, zero_point});
  list.add(Dequantize{}, label, {{{Uint8, shape}, any_bits(), spacing}, scale, zero_point});
}

}  // namespace

void add_quantization_cases(CaseList& list) {
  // Each pair is a shader, so the types meet in only a few; float64 is for the CPU alone.
  std::vector<std::pair<DataType, DataType>> pairs{
      {Float, Uint8}, {Float, Int8}, {Float, Int32}, {Float16, Int16}, {BFloat16, Uint16}};
  for (const DataType quantized : kQuantizedTypes) pairs.emplace_back(Double, quantized);
  for (const auto& [real, quantized] : pairs) {
    add_quantize_cases(list, real, quantized);
    add_dequantize_cases(list, real, quantized);
  }
  add_shape_cases(list, "per_tensor", {2, 3, 171}, {}, Spacing::Dense);
  add_shape_cases(list, "empty", {2, 0, 3}, {}, Spacing::Dense);
  add_shape_cases(list, "per_channel_last", {2, 5, 3, 4}, {5, 1, 1}, Spacing::ChannelsLast);
}

}  // namespace tercet::conformance
