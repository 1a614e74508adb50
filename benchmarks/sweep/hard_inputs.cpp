#include "sweep/hard_inputs.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>

namespace tercet::sweep {
namespace {

std::vector<double> hard_spots() {
  using std::numbers::ln2, std::numbers::pi, std::numbers::sqrt2;
  std::vector<double> spots = {0, std::numeric_limits<double>::infinity(), 3.92, 9, 86, 87};
  // The floats that lie nearest to a multiple of pi / 2, found from continued fractions.
  for (const double angle : {0x1.f37c8ap+95, 0x1.47d0fep+34, 0x1.f9cbe2p+7, 0x1.32ede2p+85,
                             0x1.628d4cp+40, 0x1.13093p+76, 0x1.b08c4ap+111}) {
    spots.insert(spots.end(), {angle, 2 * angle});
  }
  for (int exponent = -149; exponent <= 127; ++exponent) {
    spots.insert(spots.end(), {std::ldexp(1, exponent), std::ldexp(sqrt2, exponent)});
  }
  for (int step = 1; step <= 320; ++step) {
    // Between them these reach past the overflow and the underflow of exp, sinh and cosh.
    spots.insert(spots.end(), {step * ln2 / 2, step * pi / 4, step / 2.0});
  }
  return spots;
}

}  // namespace

std::vector<float> hard_magnitudes() {
  constexpr std::int32_t kRadius = 16;
  std::vector<std::int32_t> patterns = {0x7FC00000, 0x7FFFFFFF};  // Quiet NaNs.
  for (const double spot : hard_spots()) {
    const auto centre = std::bit_cast<std::int32_t>(static_cast<float>(spot));
    for (std::int32_t bits = std::max(centre - kRadius, 0); bits <= centre + kRadius; ++bits) {
      patterns.push_back(bits);
    }
  }
  std::sort(patterns.begin(), patterns.end());
  patterns.erase(std::unique(patterns.begin(), patterns.end()), patterns.end());

  std::vector<float> magnitudes(patterns.size());
  std::transform(patterns.begin(), patterns.end(), magnitudes.begin(),
                 [](std::int32_t bits) { return std::bit_cast<float>(bits); });
  return magnitudes;
}

}  // namespace tercet::sweep
