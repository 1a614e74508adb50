#include "shaders/product/winograd_weights.hpp"

#include <array>
#include <cstring>

namespace tercet::shaders::product {
namespace {

using Taps = std::array<double, 3>;

// The filter's polynomial at each point, over the product of that point's distances to the others.
std::array<double, 6> at_points(const Taps& taps) {
  constexpr double kP2 = kWinogradP * kWinogradP;
  constexpr double kQ2 = kWinogradQ * kWinogradQ;
  constexpr double kAtP = 1 / (2 * kP2 * (kP2 - kQ2));
  constexpr double kAtQ = 1 / (2 * kQ2 * (kQ2 - kP2));
  const auto at = [&](double t) { return taps[0] + t * (taps[1] + t * taps[2]); };
  return {taps[0] / (kP2 * kQ2), at(kWinogradP) * kAtP,  at(-kWinogradP) * kAtP,
          at(kWinogradQ) * kAtQ, at(-kWinogradQ) * kAtQ, taps[2]};
}

template <class T>
void transform_filter(const Array& right, const std::byte* filter, std::int64_t point_stride,
                      T* to) {
  const auto tap = [&](int y, int x) -> double {
    T value;
    std::memcpy(
        &value,
        filter + (y * right.strides[kTapY] + x * right.strides[kTapX]) * std::int64_t{sizeof value},
        sizeof value);
    return static_cast<float>(value);
  };
  std::array<std::array<double, 6>, 3> columns{};
  for (int x = 0; x < 3; ++x) columns[x] = at_points({tap(0, x), tap(1, x), tap(2, x)});
  for (int row = 0; row < 6; ++row) {
    for (const double value : at_points({columns[0][row], columns[1][row], columns[2][row]})) {
      if constexpr (std::is_same_v<T, float>) {
        *to = static_cast<float>(value);
      } else {
        *to = T::from(value);
      }
      to += point_stride;
    }
  }
}

template <class T>
std::vector<std::byte> transform_filters(const Problem& problem, const std::byte* filters) {
  const Array& right = problem.right;
  const std::int64_t inputs = problem.extents[kDepth];
  std::vector<std::byte> all(kWinogradPoints * inputs * problem.extents[kColumn] * sizeof(T));
  for (std::int64_t column = 0; column < problem.extents[kColumn]; ++column) {
    for (std::int64_t input = 0; input < inputs; ++input) {
      const std::int64_t at =
          right.batches.offset + column * right.strides[kColumn] + input * right.strides[kDepth];
      transform_filter(
          right, filters + at * std::int64_t{sizeof(T)}, inputs,
          reinterpret_cast<T*>(all.data()) + column * kWinogradPoints * inputs + input);
    }
  }
  return all;
}

}  // namespace

View winograd_weights_view(DataType type, const Dims& shape) {
  return {type, shape, {shape[1], 1, shape[0] * shape[1]}};
}

std::vector<std::byte> winograd_weights(const Problem& problem, const std::byte* filters) {
  return problem.type() == DataType::Float ? transform_filters<float>(problem, filters)
                                           : transform_filters<Float16>(problem, filters);
}

}  // namespace tercet::shaders::product
