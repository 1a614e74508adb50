// Winograd's transform of 3 x 3 filters, on the host.
#pragma once

#include "shaders/product/problem.hpp"

namespace tercet::shaders::product {

/// Along each axis the points are 0, +P, -P, +Q, -Q and infinity. As on the CPU, these two give
/// two thirds of the error that 1 and 2 do.
inline constexpr double kWinogradP = 0.625;
inline constexpr double kWinogradQ = 1.5;
inline constexpr std::int64_t kWinogradPoints = 36;

/// How winograd_weights() lays out a `shape` of [points, input channels, output channels].
View winograd_weights_view(DataType type, const Dims& shape);

/// `filters` is the start of the right's buffer, which holds float32 or float16.
std::vector<std::byte> winograd_weights(const Problem& problem, const std::byte* filters);

}  // namespace tercet::shaders::product
