// The vector loops around the multiply-adds: packing, zero points, filtering, requantising.
#pragma once

#include <array>
#include <span>

#include "neon/gemm/matrix.hpp"

namespace tercet::neon::integer {

/// Lines of bytes are padded to a multiple of this.
inline constexpr std::int64_t kLineUnit = 16;

/// sums[r][c] -= row_terms[r] * column_zeros[c] + row_zeros[r] * column_sums[c], in whole vectors.
struct Correction {
  gemm::Target sums;
  const std::uint32_t* row_terms;
  const std::uint32_t* row_zeros;
  const std::uint32_t* column_zeros;
  const std::uint32_t* column_sums;
  std::int64_t rows;
  std::int64_t columns;
};

/// gemm::Filtering on integers.
struct Filtering {
  const std::int16_t* values;
  std::span<const std::int32_t> offsets;
  const std::int16_t* weights;
  std::int32_t* sums;
  std::int64_t count;
};

/// Three taps that read adjacent bytes. Those that a filter lacks have a weight of zero.
struct TapTriple {
  std::int32_t offset;
  /// The weights and a zero, and then a zero and the weights.
  std::array<std::int8_t, 8> weights;
};

/// A Filtering of signed bytes, whose sums begin at `start`. It reads up to kTripleOverrun bytes
/// past the last that has a weight.
struct ByteFiltering {
  const std::int8_t* values;
  std::span<const TapTriple> triples;
  std::int32_t start;
  std::int32_t* sums;
  std::int64_t count;
};

inline constexpr std::int64_t kTripleOverrun = 2;

/// round(x / divisor), held within [low, high], plus the zero point. NaN gives 0.
struct Rounding {
  float divisor = 1;
  float low = 0;  ///< An integer, like `high`.
  float high = 0;
  std::int32_t zero_point = 0;
};

inline constexpr std::int64_t kMostRequantizedRows = 128;

/// result = the low byte of rounding(float(sums + integer_biases) * scales + biases). Those three
/// have a value per row or per column. They and the sums are read up to a multiple of kLineUnit.
struct Requantization {
  gemm::Source sums;
  gemm::Target result;
  std::int64_t rows;
  std::int64_t columns;
  bool varies_by_column;
  const std::int32_t* integer_biases;
  const float* scales;
  const float* biases;  ///< May be null.
  Rounding rounding;
};

/// Each `flip` is xor-ed into the bytes that are read. 0x80 turns uint8 into int8, 128 lower, and
/// int8 into uint8, 128 higher.
struct Loops {
  /// Flips `count` bytes, a multiple of kLineUnit, in place. Returns their sum as int8.
  std::uint32_t (*flip_and_sum)(std::byte* line, std::int64_t count, std::uint8_t flip);
  /// Makes a panel of [words, columns] words from 4 * words dense rows.
  void (*interleave)(gemm::Source from, std::int64_t words, std::int64_t columns, std::uint8_t flip,
                     std::byte* panel);
  void (*correct)(const Correction&);
  /// to[i] = from[i] - zero, both flipped and read as uint8, in multiples of kLineUnit.
  void (*subtract)(const std::byte* from, std::int64_t count, std::byte zero, std::uint8_t flip,
                   std::int16_t* to);
  void (*filter)(const Filtering&);
  void (*filter_bytes)(const ByteFiltering&);  ///< Null without an instruction that suits it.
  void (*requantize)(const Requantization&);
};

/// For this machine.
Loops loops();
decltype(Loops::requantize) requantize_function();

#if defined(__aarch64__)
void filter_bytes_by_sdot(const ByteFiltering& job);
#endif

}  // namespace tercet::neon::integer
