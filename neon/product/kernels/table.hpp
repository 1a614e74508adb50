// The table of micro-kernels. A file for each instruction set gives its records, and table.cpp
// lists those files.
#pragma once

#include <string_view>

#include "core/kernels/primitive.hpp"
#include "neon/cpu_features.hpp"
#include "neon/product/kernels/jobs.hpp"
#include "neon/product/kernels/winograd_forms.hpp"

namespace tercet::neon::product {

enum class Arithmetic : std::uint8_t {
  Float,
  Half,  ///< Sums of a block of depth are float16, and are added up in float32.
  Double,
  Words,      ///< Integers of up to 32 bits. The low bits of a wrapping sum need no sign or width.
  LongWords,  ///< 64 bits.
  Bytes,      ///< Int8 or uint8 factors, and int32 sums.
};

/// What a kernel can do with its sums before it stores them.
enum class Finishing : std::uint8_t { Nothing, FloatSteps, AllSteps };

struct WinogradKernels {
  /// For each of kWinogradForms.
  std::array<void (*)(const InputTransform&), kWinogradForms.size()> transform_input;
  std::array<void (*)(const OutputTransform&), kWinogradForms.size()> transform_output;
  /// The largest magnitude in each of `count` rows, which have at least a vector of `channels`. A
  /// row with a NaN gives infinity.
  void (*measure)(Source rows, std::int64_t count, std::int64_t channels, float* largest);
};

/// More rows repay widening a panel of 16 bits in memory. NEON widens on the multipliers' pipes.
#if defined(__aarch64__)
inline constexpr int kMostWideningRows = 4;
#else
inline constexpr int kMostWideningRows = 24;
#endif

struct ProductKernel {
  std::string_view name;  ///< Of its instruction, for the trace. Empty for the usual one.
  CpuFeature needs;
  Arithmetic arithmetic;

  DataType left;  ///< The types that it reads and writes.
  DataType right;
  DataType sums;
  std::int64_t depth_unit;  ///< So many terms of a sum are adjacent in both factors.
  Finishing finishing;

  std::int64_t lanes;          ///< Sums in a vector.
  std::int64_t panel_vectors;  ///< Its register tile has up to this many vectors of columns,
  std::int64_t strip_rows;     ///< and then this many rows.
  std::int64_t block_depth;    ///< The most terms for one Multiplication.

  void (*multiply)(const Multiplication&);
  /// For a right factor with dense columns, of any number. It takes one run, and no epilogue.
  void (*multiply_by_dots)(const Multiplication&) = nullptr;
  const WinogradKernels* winograd = nullptr;
  /// Only for Float: as `multiply`, and with its bits, for a few rows and a right of 16 bits.
  void (*multiply_by_bfloat16)(const Multiplication&) = nullptr;
  void (*multiply_by_float16)(const Multiplication&) = nullptr;
};

struct DepthwiseKernel {
  enum class Packing : std::uint8_t {
    Taps,  ///< A row of weights for each tap.
    /// Rows of words, each with the int8 weights for four adjacent pixels: see QuadWeights. Only
    /// for a Slide of several taps.
    Quads,
  };

  std::string_view name;
  CpuFeature needs;
  Arithmetic arithmetic;

  DataType values;
  DataType sums;
  Packing packing;
  Finishing finishing;
  std::int64_t lanes;  ///< The channels that it takes at a time.

  void (*filter)(const Filtering&);
};

/// The rows of Packing::Quads for one run of taps. A quad of pixels starts at an even one, so an
/// output whose window starts at an odd one, which is phase 1, needs its weights moved up a place.
struct QuadWeights {
  explicit constexpr QuadWeights(Slide slide)
      : phases(slide.stride % 2 + 1), quads((slide.taps + phases + 2) / 4) {}

  constexpr int rows() const { return phases * quads; }
  /// The tap for byte `place` of a row's words. The weight is zero if there is no such tap.
  constexpr int tap(int row, int place) const { return row % quads * 4 + place - row / quads; }

  int phases;
  int quads;  ///< That cover a window.
};

/// They take block-quantised weights to floats.
struct UnpackingLoops {
  void (*multiply)(const QuantizedMultiplication&);
  /// Writes a row of weights for each of `terms`, which are whole units of kBlockUnit.
  void (*dequantize)(const QuantizedPanel&, Range terms, const Target& to);
};

/// For block-quantised weights whose codes have so many bits.
struct QuantizedKernel {
  std::string_view name;  ///< Of the instruction of `multiply_bytes`.
  CpuFeature needs;
  int bits;
  std::int64_t panel_columns;
  int zero_code;  ///< The one that `multiply_bytes` takes as 0.

  void (*multiply_bytes)(const QuantizedMultiplication&);  ///< Null without dot products.
  UnpackingLoops on_integer_codes;
  UnpackingLoops on_float_codes;

  // Null unless `multiply_bytes` takes groups.
  void (*round_group)(const GroupToRound&) = nullptr;
  std::int64_t (*group_bytes)(std::int64_t blocks, std::int64_t block_terms) = nullptr;
};

struct InstructionSet {
  std::span<const ProductKernel> products;
  std::span<const DepthwiseKernel> depthwise;
  std::span<const QuantizedKernel> quantized{};
};

/// The best that this processor can run. Null if there is none, which is so only for Half, and for
/// a depthwise kernel of other than Float.
const ProductKernel* find_product_kernel(Arithmetic arithmetic);
const DepthwiseKernel* find_depthwise_kernel(Arithmetic arithmetic);
const QuantizedKernel& find_quantized_kernel(int bits);

#if defined(__aarch64__)
extern const InstructionSet kNeonI8mm, kNeonDotProduct, kNeonFloat16, kNeon;
#else
extern const InstructionSet kAvx512Vnni, kAvx512, kAvx2;
#endif

}  // namespace tercet::neon::product
