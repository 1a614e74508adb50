// The multiply-add loops of blocked convolution. A vector holds output channels of one pixel.
#pragma once

#include <span>

#include "neon/gemm/matrix.hpp"

namespace tercet::neon::blocked {

/// The sums of a run of pixels, as [vectors, pixels, lanes]. Each is one chain of fused
/// multiply-adds in order of `terms`. Offsets and steps are in bytes.
struct Accumulation {
  /// Term k of pixel p reads `input + pixels[p] + terms[k]`.
  const std::byte* input = nullptr;
  std::span<const std::int64_t> pixels;
  std::span<const std::int64_t> terms;
  /// If 3 or 4, each so many terms read adjacent floats. Runs of 3 are whole, and a fourth float
  /// can be read after each. If depthwise, whole runs of 3 or 5 read adjacent vectors, and so do
  /// the pixels of each line.
  int run = 1;
  std::int64_t line_pixels = 1;

  gemm::Source weights;  ///< A dense row of `vectors` for each term.
  std::int64_t vectors = 1;
  gemm::Target sums;   ///< A row for each vector, and a column for each pixel: adjacent vectors.
  gemm::Source start;  ///< Like `sums`, which it may be, or with a column step of zero.
};

struct Accumulator {
  using Function = void (*)(const Accumulation&);

  Function dense = nullptr;      ///< A term is one float, for all the output channels.
  Function depthwise = nullptr;  ///< A term is a vector. There is one vector of sums.
  std::int64_t lanes = 0;
  std::int64_t most_vectors = 0;
  bool takes_runs = false;  ///< Whether the loops gain from them.
};

/// The loops for this machine.
Accumulator accumulator();

}  // namespace tercet::neon::blocked
