// The product with block-quantised weights.
#include <cmath>
#include <limits>

#include "conformance/cases/case_list.hpp"
#include "conformance/narrow_floats.hpp"
#include "core/tensor/narrow_types.hpp"

namespace tercet::conformance {
namespace {

constexpr RowRounding kByBlock = RowRounding::AllowedByBlock;

struct QuantizedProduct {
  std::int64_t rows = 1;
  std::int64_t depth = 96;
  std::int64_t columns = 70;
  std::int64_t block = 32;
  bool has_zero_points = false;
  DataType code_type = DataType::Uint8;
  Spacing spacing = Spacing::Dense;
  Fill a = between(-2, 2);
};

std::vector<Input> inputs_of(int bits, const QuantizedProduct& product) {
  const auto& [rows, depth, columns, block, has_zero_points, code_type, spacing, a] = product;
  const TensorInfo per_block{DataType::Float, {columns, (depth + block - 1) / block}};
  std::vector<Input> inputs{
      {{DataType::Float, {rows, depth}}, a, spacing},
      {{code_type, {columns, per_block.shape[1], block * bits / 8}}, any_bits(), spacing},
      {per_block, between(-1, 1), spacing}};
  if (has_zero_points) inputs.push_back({per_block, between(0, 15), spacing});
  return inputs;
}

// Rounding to bytes changes none of these, so they leave a wrong byte no margin to hide in.
Fill whole_bytes() {
  const Fill any = each([](DataType type, Random& random) {
    return from_real(type, static_cast<double>(random.below(255) - 127));
  });
  return sprinkled(any, bits_of(DataType::Float, {127, -127}), 16);
}

void add_dynamic_cases(CaseList& list) {
  const auto add = [&](std::string_view label, const QuantizedProduct& product) {
    list.add(BlockQuantizedMatMul{8, RowRounding::Dynamic}, fmt::format("dynamic_{}", label),
             inputs_of(8, product));
  };
  const auto with = [](double value) {
    return planted(between(-2, 2), from_real(DataType::Float, value), {100});
  };
  add("one_row", {.depth = 601, .block = 601, .code_type = DataType::Int8});
  add("positive_rows", {.rows = 9, .has_zero_points = true, .a = between(1, 3)});
  add("negative_rows", {.rows = 2, .a = between(-3e-9, -1e-9)});
  add("ties", {.a = cycle(bits_of(DataType::Float, {-127.5, 127.5, 0.5, 1.5, -2.5, 126.5, 7}))});
  add("zeros", {.a = cycle({0})});
  add("nan", {.rows = 3, .a = with(std::numeric_limits<double>::quiet_NaN())});
  add("infinity", {.rows = 3, .a = with(-std::numeric_limits<double>::infinity())});
  add("strided", {.rows = 2, .depth = 37, .spacing = kViewSpacings[0]});
}

void add_float_code_cases(CaseList& list, DataType type) {
  const int bits = bits_in(type);
  std::vector<Bits> finite;
  for (Bits byte = 0; byte < 256; ++byte) {
    if (bits == 4 || std::isfinite(narrow_value(type, byte))) finite.push_back(byte);
  }
  const auto add = [&](std::string_view label, const QuantizedProduct& product) {
    std::vector<Input> inputs = inputs_of(bits, product);
    inputs[1].fill = cycle(finite);
    list.add(BlockQuantizedMatMul{bits, RowRounding::None, type}, fmt::format("{}_{}", type, label),
             inputs);
  };
  // With one term, no large code hides a small one.
  add("every_code", {.depth = 1, .columns = 256, .block = 8 / bits});
  add("many_rows", {.rows = 23, .depth = 80, .columns = 35, .has_zero_points = true});
}

}  // namespace

void add_block_quantized_cases(CaseList& list) {
  for (const DataType type : kSignedNarrowFloats.members()) add_float_code_cases(list, type);
  add_dynamic_cases(list);
  for (const int bits : {4, 8}) {
    for (const bool may_quantize : {false, true}) {
      const auto add = [&](std::string_view label, QuantizedProduct product) {
        if (may_quantize && product.depth % 16 == 0) product.a = whole_bytes();
        list.add(BlockQuantizedMatMul{bits, may_quantize ? kByBlock : RowRounding::None},
                 fmt::format("{}_bits{}_{}", bits, may_quantize ? "_by_bytes" : "", label),
                 inputs_of(bits, product));
      };
      add("one_row", {});
      add("zero_points", {.rows = 7, .columns = 33, .block = 16, .has_zero_points = true});
      add("many_rows", {.rows = 23, .depth = 144, .columns = 67, .block = 64});
      add("short_last_block", {.rows = 3, .depth = 37, .columns = 5});
      add("one_row_with_zero_points", {.has_zero_points = true});
    }
  }
  list.add(BlockQuantizedMatMul{8}, "signed_by_column",
           inputs_of(8, {.rows = 10,
                         .depth = 21,
                         .block = 21,
                         .has_zero_points = true,
                         .code_type = DataType::Int8}));
  list.add(BlockQuantizedMatMul{8, kByBlock}, "signed_by_bytes",
           inputs_of(8, {.code_type = DataType::Int8, .a = whole_bytes()}));
  list.add(BlockQuantizedMatMul{}, "many_tiles",
           inputs_of(4, {.rows = 129, .depth = 16, .columns = 515, .block = 16}));
  list.add(BlockQuantizedMatMul{}, "no_depth", inputs_of(4, {.depth = 0}));
  const Bits not_a_number = from_real(DataType::Float, std::numeric_limits<double>::quiet_NaN());
  list.add(BlockQuantizedMatMul{4, kByBlock}, "nan_spoils_only_its_row",
           inputs_of(4, {.rows = 3, .a = planted(between(-2, 2), not_a_number, {100})}));
  list.add(BlockQuantizedMatMul{4, kByBlock}, "many_tiles_by_bytes",
           inputs_of(4, {.rows = 101, .depth = 32, .columns = 131}));
  for (const std::int64_t rows : {1, 2}) {
    list.add(BlockQuantizedMatMul{8, kByBlock}, fmt::format("long_blocks_in_{}_rows", rows),
             inputs_of(8, {.rows = rows, .depth = 512, .columns = 9, .block = 256}));
    list.add(BlockQuantizedMatMul{4, kByBlock}, fmt::format("vast_in_{}_rows", rows),
             inputs_of(4, {.rows = rows, .a = between(-1e34, 1e34)}));
  }
  list.add(BlockQuantizedMatMul{4, kByBlock}, "zeros", inputs_of(4, {.a = cycle({0})}));
  for (const Spacing spacing : kViewSpacings) {
    list.add(BlockQuantizedMatMul{4, kByBlock}, label_of(spacing),
             inputs_of(4, {.rows = 2,
                           .depth = 32,
                           .columns = 9,
                           .block = 16,
                           .has_zero_points = true,
                           .spacing = spacing}));
  }
}

}  // namespace tercet::conformance
