// What a driver asks of a micro-kernel. Steps and offsets are in bytes, and columns in elements.
#pragma once

#include <array>
#include <span>

#include "core/kernels/quantized_weights.hpp"
#include "neon/product/matrix.hpp"

namespace tercet::neon::product {

/// Rounding floats to 8 bits: to the nearest integer, plus the zero point, held within the bounds.
/// All three are as int8. For uint8 they are 128 lower, and `flip` is 0x80.
struct ByteRounding {
  std::int32_t zero_point = 0;
  std::int8_t low = INT8_MIN;
  std::int8_t high = INT8_MAX;
  std::uint8_t flip = 0;
};

/// The steps of a fused map that a kernel takes while the sums are in its registers, in this order.
/// Each rounds as it would in a map. Integer sums become float32 first, unless `result` is Sums.
struct Epilogue {
  enum class Result : std::uint8_t {
    Sums,    ///< There are no steps.
    Floats,  ///< Any of the steps but the rounding.
    Bytes,   ///< The scale, any shift, and the rounding. Neither of the two makes a NaN.
  };

  Result result = Result::Sums;
  const std::byte* scale = nullptr;  ///< One for each column, like the shift.
  const std::byte* shift = nullptr;
  const std::byte* addend = nullptr;  ///< One for each result.
  std::int64_t addend_row_step = 0;
  std::int64_t addend_line_step = 0;
  const std::byte* low = nullptr;  ///< One number, like `high`.
  const std::byte* high = nullptr;
  ByteRounding rounding{};
};

/// Where a tile's results go. A row has adjacent columns. The rows of an image are its pixels, and
/// come in lines.
struct Destination {
  Target rows;
  std::int64_t line_step = 0;
  Epilogue epilogue{};
};

/// Rows of a left factor. Each is made of runs of adjacent elements: run j of row r starts at
/// `data + rows[r] + runs[j]`. A matrix has one run, and a convolution one for each line or tap of
/// its window.
struct LeftRows {
  const std::byte* data = nullptr;
  std::span<const std::int64_t> rows;
  std::span<const std::int64_t> runs;
  std::int64_t run_bytes = 0;  ///< Whole units of depth.
};

inline constexpr std::array<std::int64_t, 1> kOneRun{0};

/// start + left * right, for one panel of columns.
struct Multiplication {
  LeftRows left;
  /// A row for each unit of depth, whose columns are adjacent units.
  Source right;
  /// Within `start`, `carried` and the destination. There is at least a vector of them; if they do
  /// not fill the last vector, that overlaps the one before it.
  Range columns;
  Source start;  ///< It may have a row step of 0, or be the destination.
  /// Only for sums in float16: the float32 totals of the depth before, to add at the end. The
  /// results are such totals too, unless the block is the last.
  Source carried;
  bool is_last = true;
  const Destination* destination = nullptr;
  const std::byte* upcoming = nullptr;  ///< To be fetched meanwhile, if not what follows `right`.
};

/// One panel of QuantizedWeights, which has two vectors of columns.
struct QuantizedPanel {
  const std::byte* codes;
  const std::byte* scales;
  const std::byte* shifts;  ///< May be null.
  std::int64_t blocks;
  std::int64_t block_terms;
  const FloatCodes* float_codes;  ///< Null for integers.
};

/// Goes with each block of a row that was rounded to int8.
struct RoundedBlock {
  float scale;
  /// The sum of its bytes, times the kernel's code for zero less the middle code.
  std::int32_t start;
  float sum;  ///< Of its bytes, times the scale.
};

inline constexpr std::int64_t kGroupRows = 4;

/// For a kernel that rounds the rows itself. Where they run out, the last is repeated.
struct GroupToRound {
  std::array<const float*, kGroupRows> rows;
  std::int64_t blocks;
  std::int64_t block_terms;
  bool has_lone_row;  ///< The whole product has one.
  std::byte* to;
};

/// Rows times whole panels, from `right` on.
struct QuantizedMultiplication {
  /// Rows of floats; or groups; or rows of bytes and then, at `blocks_at`, a RoundedBlock for each
  /// block. Beside 4-bit codes, each eight bytes are the even terms and then the odd ones.
  Source left;
  std::int64_t blocks_at;
  std::int64_t rows;
  bool has_lone_row;
  QuantizedPanel right;
  std::int64_t panels;
  Target results;
};

/// How a depthwise filter moves along a line of the image. If `taps` is above 1, neighbouring
/// outputs share the loads of so many adjacent pixels.
struct Slide {
  int taps = 1;
  int stride = 1;

  friend bool operator==(const Slide&, const Slide&) = default;
};

/// Those that have code of their own. The first suits any filter.
inline constexpr std::array kSlides{Slide{1, 1}, Slide{3, 1}, Slide{3, 2},
                                    Slide{5, 1}, Slide{5, 2}, Slide{7, 1}};

/// A rectangle of a depthwise convolution's output. Tap t of run j of the output at (y, x) reads
/// the channels at `pixels[y * line_stride + x * pixel_stride + runs[j] + t]`.
struct Filtering {
  const std::byte* const* pixels = nullptr;
  std::span<const std::int64_t> runs;
  std::size_t slide = 0;  ///< Of kSlides. But for the first, its stride is `pixel_stride`.
  std::int64_t pixel_stride = 1;
  std::int64_t line_stride = 0;
  std::int64_t lines = 0;
  std::int64_t width = 0;
  std::int64_t channels = 0;  ///< At least the kernel's lanes.
  Source weights;             ///< Rows as the kernel's packing says, with a column per channel.
  const std::byte* start = nullptr;
  const Destination* destination = nullptr;
};

/// Takes the input of one of Winograd's tiles to a row of channels for each of its points.
struct InputTransform {
  Source pixels;  ///< By line and pixel.
  Target points;
  std::int64_t channels = 0;  ///< At least a vector.
};

/// Takes the sums of one tile's points to its outputs.
struct OutputTransform {
  Source points;  ///< Column 0 is the first of `columns`.
  const std::byte* bias = nullptr;
  Range columns;  ///< Within the bias and the destination. At least a vector.
  Range lines;    ///< Of the destination. A tile may overhang these, and the next.
  Range pixels;
  const Destination* destination = nullptr;
};

}  // namespace tercet::neon::product
