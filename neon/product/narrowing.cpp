#include "neon/product/narrowing.hpp"

#include <bit>
#include <cstdint>

#include "neon/convert.hpp"

namespace tercet::neon::product {
namespace {

// Both loops are free of branches, for the compiler to vectorise.
bool fit_bfloat16(std::span<const float> floats) {
  constexpr std::uint32_t kInfinity = 0x7F800000;
  std::uint32_t lost = 0;
  for (const float each : floats) {
    const auto bits = std::bit_cast<std::uint32_t>(each);
    lost |= (bits & 0xFFFF) | static_cast<std::uint32_t>((bits & kInfinity) == kInfinity);
  }
  return lost == 0;
}

bool fit_float16(std::span<const float> floats) {
  constexpr std::int32_t kLargest = std::bit_cast<std::int32_t>(65504.0F);
  std::int32_t lost = 0;
  for (const float each : floats) {
    const std::int32_t bits = std::bit_cast<std::int32_t>(each) & INT32_MAX;
    const auto magnitude = std::bit_cast<float>(bits < kLargest ? bits : kLargest);
    // Below 0.5, this sum rounds to the multiples of float16's least subnormal.
    const std::int32_t rounded = std::bit_cast<std::int32_t>((magnitude + 0.5F) - 0.5F);
    lost |= (bits & 0x1FFF) | (bits ^ rounded);
  }
  return lost == 0;
}

}  // namespace

bool narrow_exactly(std::span<const float> from, DataType type, std::byte* to) {
  if (!(type == DataType::BFloat16 ? fit_bfloat16(from) : fit_float16(from))) return false;
  convert_function(DataType::Float, type)(from.data(), to, from.size());
  return true;
}

}  // namespace tercet::neon::product
