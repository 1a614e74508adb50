#include "core/kernels/quantized_weights.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/tensor/narrow_types.hpp"

namespace tercet {
namespace {

constexpr std::int64_t kWordBytes = 4;

}  // namespace

FloatCodes::FloatCodes(DataType type) {
  const NarrowFloat format = narrow_float(type);
  const int magnitude_bits = bits_in(type) - 1;
  shift = 8 - (magnitude_bits - format.fraction_bits);
  mask = ((1U << magnitude_bits) - 1) << (23 - format.fraction_bits);
  rebias = (127U - format.bias) << 23;
  least_normal = std::ldexp(1.0F, 1 - format.bias);
}

double widest_code(const BlockQuantizedMatMul& op) {
  if (op.float_codes == DataType::Undefined) return 1 << (op.bits - 1);
  const NarrowFloat format = narrow_float(op.float_codes);
  return std::ldexp(2.0, static_cast<int>(format.largest >> format.fraction_bits) - format.bias);
}

QuantizedWeights::QuantizedWeights(const BlockQuantizedMatMul& op, const KernelSpec& spec,
                                   std::int64_t panel_columns)
    : views_(spec.inputs), bits_(op.bits), panel_columns_(panel_columns) {
  if (op.float_codes != DataType::Undefined) float_codes_.emplace(op.float_codes);
  const std::int64_t unit_bytes = kBlockUnit * bits_ / 8;
  block_words_ =
      (views_[kCodesInput].shape[2] + unit_bytes - 1) / unit_bytes * unit_bytes / kWordBytes;
}

std::int64_t QuantizedWeights::panel_bytes(int input) const {
  return blocks() * (input == kCodesInput ? block_words_ : 1) * panel_columns_ * kWordBytes;
}

void QuantizedWeights::pack_panel(int input, const std::byte* from, std::int64_t panel,
                                  std::byte* to) const {
  std::memset(to, 0, panel_bytes(input));
  const std::int64_t first = panel * panel_columns_;
  for (std::int64_t i = 0; i < std::min(panel_columns_, columns() - first); ++i) {
    if (input == kCodesInput) {
      pack_codes(from, first + i, to + i * kWordBytes);
    } else {
      pack_numbers(input, from, first + i, to + i * kWordBytes);
    }
  }
}

void QuantizedWeights::pack_codes(const std::byte* from, std::int64_t column, std::byte* to) const {
  const View& view = views_[kCodesInput];
  const std::uint32_t flip = view.type == DataType::Int8 ? 0x80808080 : 0;
  const std::int64_t bytes = view.shape[2];
  const std::int64_t step = view.strides[2];
  const std::int64_t word_step = panel_columns_ * kWordBytes;
  for (std::int64_t block = 0; block < blocks(); ++block) {
    const std::byte* const codes =
        from + (view.offset + column * view.strides[0] + block * view.strides[1]);
    std::byte* next = to + block * block_words_ * word_step;
    for (std::int64_t at = 0; at < bytes; at += kWordBytes, next += word_step) {
      std::uint32_t word = 0;
      if (step == 1 && at + kWordBytes <= bytes) {
        std::memcpy(&word, codes + at, kWordBytes);
      } else {
        for (std::int64_t i = 0; i < std::min(kWordBytes, bytes - at); ++i)
          word |= std::to_integer<std::uint32_t>(codes[(at + i) * step]) << (8 * i);
      }
      word ^= flip;
      std::memcpy(next, &word, kWordBytes);
    }
  }
}

void QuantizedWeights::pack_numbers(int input, const std::byte* from, std::int64_t column,
                                    std::byte* to) const {
  const View& view = views_[input];
  const auto middle =
      static_cast<float>(views_[kCodesInput].type == DataType::Int8 ? 0 : middle_code());
  for (std::int64_t block = 0; block < blocks(); ++block) {
    float number = 0;
    std::memcpy(
        &number,
        from + (view.offset + column * view.strides[0] + block * view.strides[1]) * kWordBytes,
        kWordBytes);
    if (input == kZeroPointsInput) number = middle - number;
    std::memcpy(to + block * panel_columns_ * kWordBytes, &number, kWordBytes);
  }
}

Packing QuantizedWeights::packing(int input) const {
  const auto pack = [*this, input](HostConstants constants) {
    BufferPtr packed = allocate_host(panels() * panel_bytes(input));
    for (std::int64_t panel = 0; panel < panels(); ++panel)
      pack_panel(input, constants[input]->host_data(), panel,
                 packed->host_data() + panel * panel_bytes(input));
    return packed;
  };
  return {input,
          fmt::format("input {} of {}-bit {} codes about {} in panels of {}", input, bits_,
                      to_string(views_[kCodesInput].type), middle_code(), panel_columns_),
          pack};
}

}  // namespace tercet
