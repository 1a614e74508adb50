// The faster ways to a result that a session may allow, and the limits on which their error bounds
// rest. docs/accuracy.md has those.
#pragma once

#include <cstdint>
#include <string_view>

namespace tercet {

/// The most terms that a sum in float16 may have.
inline constexpr std::int64_t kLongestHalfSum = 256;

/// Winograd's convolution sums a tile directly if its largest input is more than so many times the
/// largest in one of its windows, or is above the limit.
inline constexpr float kWinogradContrast = 64;
inline constexpr float kHalfWinogradContrast = 16;
inline constexpr float kLargestWinogradInput = 0x1p60F;
inline constexpr float kLargestHalfWinogradInput = 2048;
/// It sums every tile directly if a weight is above this.
inline constexpr float kLargestWinogradWeight = 0x1p40F;
inline constexpr float kLargestHalfWinogradWeight = 2048;

/// How a session's warning ends, after the node's name, if it is of an overflow and not a failure.
inline constexpr std::string_view kOverflowWarning =
    " overflowed float16, so it and what follows from it now run in float32";

struct FastMath {
  bool half_arithmetic = false;   ///< On float16 tensors.
  bool winograd = false;          ///< For a convolution with constant weights.
  bool watches_overflow = false;  ///< A GPU's kernels report to Bindings::overflows.

  friend bool operator==(const FastMath&, const FastMath&) = default;
};

}  // namespace tercet
