// Winograd's algorithms F(outputs, taps), by Toom-Cook interpolation at 0, infinity and pairs of
// opposite points.
#pragma once

#include <array>
#include <cstdint>

namespace tercet::neon::product {

/// The algorithm along one axis. With one output and one tap it changes nothing.
struct WinogradAxis {
  int outputs = 1;
  int taps = 1;

  /// In the order 0, +p and -p for each pair, infinity. It is also the number of inputs.
  constexpr int points() const { return outputs + taps - 1; }
  constexpr int pairs() const { return points() / 2 - (points() > 1 ? 1 : 0); }

  /// The positive point of a pair. Among six points, these two give two thirds of the error that 1
  /// and 2 do, and every coefficient that they make is exact in float16.
  constexpr double point(int pair) const {
    if (pairs() == 1) return 1;
    return pairs() == 2 ? std::array{0.625, 1.5}.at(pair) : std::array{0.5, 1.0, 2.0}.at(pair);
  }

  /// That of t^power in the product of (t - p^2) over the pairs, leaving out the pair `without`.
  constexpr double coefficient(int power, int without = -1) const {
    std::array<double, 4> terms{1};
    for (int pair = 0; pair < pairs(); ++pair) {
      for (int i = 3; i >= 0 && pair != without; --i)
        terms.at(i) = (i > 0 ? terms.at(i - 1) : 0) - point(pair) * point(pair) * terms.at(i);
    }
    return terms.at(power);
  }
};

struct WinogradForm {
  WinogradAxis down;
  WinogradAxis across;

  constexpr std::int64_t points() const { return std::int64_t{down.points()} * across.points(); }
};

/// Serves outputs that were summed directly.
inline constexpr std::size_t kDirectForm = 0;

inline constexpr std::array kWinogradForms{
    WinogradForm{{1, 1}, {1, 1}}, WinogradForm{{2, 3}, {2, 3}}, WinogradForm{{2, 3}, {4, 3}},
    WinogradForm{{4, 3}, {4, 3}}, WinogradForm{{1, 1}, {6, 3}}, WinogradForm{{1, 1}, {5, 4}},
    WinogradForm{{1, 1}, {4, 5}}, WinogradForm{{1, 1}, {2, 7}}};

}  // namespace tercet::neon::product
