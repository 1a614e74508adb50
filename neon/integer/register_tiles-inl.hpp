// Covers a Multiplication with tiles whose sums stay in registers. A file includes this after its
// other headers, once it has chosen its instruction set.
//
// A Unit has a Vector of int32, kStripRows, kPanelVectors, and
// accumulate(Vector (&sums)[rows][vectors], left, right panel, words).
#pragma once

#include <array>
#include <cstring>
#include <utility>

#include "neon/integer/multiply.hpp"

// Sums stay in registers only if every loop over them is unrolled.
#define TERCET_UNROLLED _Pragma("GCC unroll 8")
#define TERCET_INLINE inline __attribute__((always_inline))

namespace tercet::neon::integer {

template <class Unit>
class RegisterTiles {
 public:
  static constexpr std::int64_t kLanes = sizeof(typename Unit::Vector) / kWordBytes;
  static constexpr std::int64_t kRows = Unit::kStripRows;
  static constexpr std::int64_t kColumns = Unit::kPanelVectors * kLanes;

  // A panel of the right stays in the cache while strips of the left pass by.
  static void multiply(const Multiplication& block) {
    static constexpr auto kFunctions =
        tile_functions(std::make_integer_sequence<int, kRows * Unit::kPanelVectors>());
    for (std::int64_t column = 0; column < block.columns; column += kColumns) {
      const std::int64_t vectors =
          gemm::divide_up(std::min(kColumns, block.columns - column), kLanes);
      for (std::int64_t row = 0; row < block.rows; row += kRows) {
        const std::int64_t rows = std::min(kRows, block.rows - row);
        kFunctions[(vectors - 1) * kRows + rows - 1](block, row, column);
      }
    }
  }

 private:
  template <int kHeight, int kVectors>
  static void multiply_tile(const Multiplication& block, std::int64_t row, std::int64_t column) {
    using Vector = typename Unit::Vector;
    const gemm::Target result = block.sums.from(row, column);
    Vector sums[kHeight][kVectors];
    TERCET_UNROLLED for (int r = 0; r < kHeight; ++r) {
      TERCET_UNROLLED for (int i = 0; i < kVectors; ++i) {
        Vector start{};
        if (block.accumulates) std::memcpy(&start, result.address(r, i * kLanes), sizeof(start));
        sums[r][i] = start;
      }
    }
    Unit::accumulate(sums, block.left.from(row, 0),
                     block.right + column / kColumns * block.panel_step, block.words);
    TERCET_UNROLLED for (int r = 0; r < kHeight; ++r) {
      TERCET_UNROLLED for (int i = 0; i < kVectors; ++i) {
        const Vector sum = sums[r][i];
        std::memcpy(result.address(r, i * kLanes), &sum, sizeof(sum));
      }
    }
  }

  // One for each size up to the full one, so that edges waste no work.
  template <int... kIndex>
  static constexpr auto tile_functions(std::integer_sequence<int, kIndex...> /*indices*/) {
    return std::array{&multiply_tile<kIndex % kRows + 1, kIndex / kRows + 1>...};
  }
};

TERCET_INLINE std::int32_t word_at(const std::byte* words, std::int64_t index) {
  std::int32_t word = 0;
  std::memcpy(&word, words + index * kWordBytes, sizeof(word));
  return word;
}

}  // namespace tercet::neon::integer
