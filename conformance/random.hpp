// Seeded random numbers that are the same on every machine, as the standard library's are not.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace tercet::conformance {

/// FNV-1a. To hash several pieces, pass each result on as the next `state`.
inline std::uint64_t hash(std::span<const std::byte> bytes,
                          std::uint64_t state = 0xCBF29CE484222325) {
  for (const std::byte byte : bytes) {
    state = (state ^ static_cast<std::uint64_t>(byte)) * 0x100000001B3;
  }
  return state;
}

/// SplitMix64.
class Random {
 public:
  explicit Random(std::string_view seed) : state_(hash(std::as_bytes(std::span(seed)))) {}

  std::uint64_t bits() {
    std::uint64_t mixed = state_ += 0x9E3779B97F4A7C15;
    mixed = (mixed ^ mixed >> 30) * 0xBF58476D1CE4E5B9;
    mixed = (mixed ^ mixed >> 27) * 0x94D049BB133111EB;
    return mixed ^ mixed >> 31;
  }

  /// In [0, count).
  std::int64_t below(std::int64_t count) { return static_cast<std::int64_t>(bits() % count); }
  bool one_in(std::int64_t count) { return below(count) == 0; }
  double between(double low, double high) {
    return low + (high - low) * (static_cast<double>(bits() >> 11) * 0x1p-53);
  }

 private:
  std::uint64_t state_;
};

}  // namespace tercet::conformance
