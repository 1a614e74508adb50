// What a GPU can do beyond the baseline, which is 32-bit words and float32 arithmetic.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

namespace tercet {

/// The most parameters that a driver takes with the dispatch itself. A Mali has room for as many.
inline constexpr std::uint32_t kMaxPushedWords = 64;

/// Planners choose their fast paths by a device's, and a program states those that it uses.
struct GpuCapabilities {
  /// It converts between float16 and float32 exactly: to nearest even, with subnormals and NaN.
  bool float16_storage = false;
  bool float16_arithmetic = false;
  bool dot_products = false;  ///< Of four signed bytes.
  /// So many of the first parameters are push constants or kernel arguments, which stay in
  /// registers.
  std::uint32_t pushed_words = 0;
  bool subgroups = false;  ///< Neighbouring invocations can exchange words without memory.

  friend bool operator==(const GpuCapabilities&, const GpuCapabilities&) = default;
};

inline constexpr GpuCapabilities kAllGpuCapabilities{true, true, true, kMaxPushedWords, true};

constexpr GpuCapabilities common_to(const GpuCapabilities& a, const GpuCapabilities& b) {
  return {a.float16_storage && b.float16_storage, a.float16_arithmetic && b.float16_arithmetic,
          a.dot_products && b.dot_products, std::min(a.pushed_words, b.pushed_words),
          a.subgroups && b.subgroups};
}

/// For DeviceInfo::fast_paths.
inline std::vector<std::string> names_of(const GpuCapabilities& capabilities) {
  std::vector<std::string> names;
  if (capabilities.float16_storage) names.emplace_back("float16 storage");
  if (capabilities.float16_arithmetic) names.emplace_back("float16 arithmetic");
  if (capabilities.dot_products) names.emplace_back("int8 dot products");
  if (capabilities.subgroups) names.emplace_back("subgroup shuffles");
  if (capabilities.pushed_words > 0) names.emplace_back("pushed parameters");
  return names;
}

}  // namespace tercet
