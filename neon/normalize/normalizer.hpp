// The vector code that normalises a tile.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/kernels/primitive.hpp"
#include "neon/rows/row_operand.hpp"

namespace tercet::neon {

enum class NormalizeStage {
  Whole,      ///< The tile has whole rows.
  Summarize,  ///< Writes the summaries of a chunk. It may use `y` as scratch memory.
  Apply,      ///< Reads the summaries of the whole rows.
};

/// A summary is a shift, a sum and a sum of squares. For a softmax the shift is the greatest term,
/// and the sum is of exp(x - shift). For a norm the sums are of x - shift, and the shift is the
/// float nearest the mean, so that nothing cancels; or 0 for the RMS norm.
inline constexpr std::int64_t kSummaryValues = 3;

struct NormalizeTile {
  NormalizePrimitive primitive;
  NormalizeStage stage = NormalizeStage::Whole;
  std::int64_t rows = 0;
  std::int64_t terms = 0;
  std::int64_t row_length = 0;
  RowMatrix x{};
  RowMatrix y{};
  RowMatrix scale{};  ///< These two may have no data, and strides of 0.
  RowMatrix bias{};
  RowMatrix summaries{};  ///< Its terms are the values of a summary, and its row stride is 1.
};

using Normalizer = void (*)(const NormalizeTile&);

/// For float32 or float64.
Normalizer find_normalizer(DataType lanes, bool by_columns);

}  // namespace tercet::neon
