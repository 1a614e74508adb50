// The reference for suppression. Its decisions are defined in float32, step by step.
#include <algorithm>
#include <array>
#include <cmath>

#include "conformance/reference/families.hpp"

namespace tercet::conformance {
namespace {

using Corners = std::array<float, 4>;

bool overlaps(const Corners& a, const Corners& b, float threshold) {
  float shared = 1;
  float a_area = 1;
  float b_area = 1;
  for (int axis = 0; axis < 2; ++axis) {
    const auto [a_low, a_high] = std::minmax(a[axis], a[axis + 2]);
    const auto [b_low, b_high] = std::minmax(b[axis], b[axis + 2]);
    shared *= std::max(std::min(a_high, b_high) - std::max(a_low, b_low), 0.0F);
    a_area *= std::abs(a[axis] - a[axis + 2]);
    b_area *= std::abs(b[axis] - b[axis + 2]);
  }
  return shared > 0 && shared / (a_area + b_area - shared) > threshold;
}

}  // namespace

Expected evaluate(const SuppressOverlaps& op, const Inputs& inputs) {
  const Array& candidates = inputs[1];
  const auto threshold = static_cast<float>(inputs[2].real(0));
  Expected expected{Array(candidates.info())};
  std::vector<Corners> kept;
  for (std::int64_t i = 0; i < candidates.size(); ++i) {
    if (i % candidates.shape().back() == 0) kept.clear();
    if (candidates.integer(i) == 0 || std::ssize(kept) == op.most_kept) continue;
    Corners box{};
    for (int k = 0; k < 4; ++k) box[k] = static_cast<float>(inputs[0].real(4 * i + k));
    const auto suppresses = [&](const Corners& other) { return overlaps(box, other, threshold); };
    if (std::any_of(kept.begin(), kept.end(), suppresses)) continue;
    kept.push_back(box);
    expected.values.set(i, 1);
  }
  return expected;
}

}  // namespace tercet::conformance
