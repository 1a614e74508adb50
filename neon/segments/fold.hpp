// Folding each segment's entries into results, in vector code.
#pragma once

#include "neon/segments/segments.hpp"

namespace tercet::neon {

/// What a sum, an extreme and a product have in common. Results are [segments, rows, columns].
struct FoldShape {
  /// Entries are folded in runs, and a long segment's runs in chunks, which threads share out. Both
  /// count from the segment's start, so a result depends on nothing outside its segment.
  static constexpr std::int64_t kRunsPerChunk = 64;
  /// The most bytes in a chunk's partial result.
  static constexpr std::size_t kPartialBytes = 16;

  View values;  ///< [entries, rows, columns], or for a product [entries, rows, depth].
  View factor;  ///< For a product: [positions, depth, columns].
  View output;  ///< With any strides.
  SegmentReduce options{};
  std::int64_t run = 0;

  std::int64_t entries() const { return values.shape[0]; }
  std::int64_t chunk() const { return run * kRunsPerChunk; }
};

struct FoldJob {
  const FoldShape& shape;
  Segments segments;
  IndexVector positions;
  // The starts of the buffers.
  const std::byte* values;
  const std::byte* factor;
  std::byte* output;
  std::byte* partials;  ///< Null if no segment can hold a chunk.
};

struct FoldFunctions {
  /// Slot k takes the chunk, if any, that starts among the entries [k * chunk, (k + 1) * chunk).
  void (*fold_chunks)(const FoldJob& job, Window slots);
  void (*fold_segments)(const FoldJob& job, Window segments);
};

FoldFunctions find_fold(const FoldShape& shape);

}  // namespace tercet::neon
