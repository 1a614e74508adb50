// Covers a Multiplication with tiles whose sums stay in registers. A file includes this after its
// other headers, once it has chosen its instruction set.
//
// A Unit has a Vector of int32, kStripRows, kPanelVectors, and
// accumulate(Vector (&sums)[rows][vectors], left, right panel, words).
#pragma once

#include <array>
#include <cstring>
#include <utility>

#include "neon/gemm/unrolling.hpp"
#include "neon/integer/multiply.hpp"

#define TERCET_INLINE inline __attribute__((always_inline))

namespace tercet::neon::integer {

TERCET_INLINE std::int32_t word_at(const std::byte* words, std::int64_t index) {
  std::int32_t word = 0;
  std::memcpy(&word, words + index * kWordBytes, sizeof(word));
  return word;
}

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
      for (const auto& [rows, height] : gemm::strips_of(block.rows, kRows)) {
        if (rows.count > 0) kFunctions[(vectors - 1) * kRows + height - 1](block, rows, column);
      }
    }
  }

 private:
  using Vector = typename Unit::Vector;

  template <int kHeight, int kVectors>
  static void multiply_strips(const Multiplication& block, gemm::Range rows, std::int64_t column) {
    const std::byte* const right = block.right + column / kColumns * block.panel_step;
    const std::int64_t words = block.words;
    gemm::Source left = block.left.from(rows.first, 0);
    gemm::Source start = block.start.from(rows.first, column);
    gemm::Target result = block.sums.from(rows.first, column);
    for (std::int64_t done = 0; done < rows.count; done += kHeight, left = left.from(kHeight, 0)) {
      Vector sums[kHeight][kVectors];
      TERCET_UNROLLED for (auto& row : sums) take_row(start, row);
      Unit::accumulate(sums, left, right, words);
      TERCET_UNROLLED for (const auto& row : sums) put_row(row, result);
    }
  }

  // This and the next move their matrix on by a row.
  template <int kVectors>
  static TERCET_INLINE void take_row(gemm::Source& from, Vector (&row)[kVectors]) {
    if (from.column_step == 0) {
      TERCET_UNROLLED for (Vector& sum : row) sum = Vector{} + word_at(from.data, 0);
    } else {
      TERCET_UNROLLED for (int i = 0; i < kVectors; ++i) {
        Vector sum;
        std::memcpy(&sum, from.data + i * sizeof(Vector), sizeof(Vector));
        row[i] = sum;
      }
    }
    from.data += from.row_step;
    TERCET_OPAQUE(from.data);
  }

  template <int kVectors>
  static TERCET_INLINE void put_row(const Vector (&row)[kVectors], gemm::Target& to) {
    TERCET_UNROLLED for (int i = 0; i < kVectors; ++i) {
      const Vector sum = row[i];
      std::memcpy(to.data + i * sizeof(Vector), &sum, sizeof(Vector));
    }
    to.data += to.row_step;
    TERCET_OPAQUE(to.data);
  }

  // One for each size up to the full one, so that edges waste no work.
  template <int... kIndex>
  static constexpr auto tile_functions(std::integer_sequence<int, kIndex...> /*indices*/) {
    return std::array{&multiply_strips<kIndex % kRows + 1, kIndex / kRows + 1>...};
  }
};

}  // namespace tercet::neon::integer
