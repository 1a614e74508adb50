// Rounding a row of a product's left factor to 8 bits.
#pragma once

#include "neon/product/kernels/jobs.hpp"

namespace tercet::neon::quantized {

struct RowToRound {
  const float* from;  ///< Whole blocks.
  std::int64_t blocks;
  std::int64_t block_terms;  ///< A multiple of 16.
  int start_factor;          ///< See RoundedBlock::start.
  bool parts_even_from_odd;  ///< See QuantizedMultiplication::left.
  std::int8_t* bytes;
  product::RoundedBlock* facts;
};

using RoundRow = void (*)(const RowToRound&);

RoundRow round_row_function();

/// As RowRounding::Dynamic. The count is a multiple of kBlockUnit.
using QuantizeInPlace = void (*)(float* row, std::int64_t count);
QuantizeInPlace quantize_in_place_function();

}  // namespace tercet::neon::quantized
