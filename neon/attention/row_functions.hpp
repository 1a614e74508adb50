// The vector loops of attention, but for its two products.
#pragma once

#include <cstdint>
#include <span>

#include "neon/product/matrix.hpp"

namespace tercet::neon::attention {

using product::Range;

/// Rows are worked on in strips of at most this many, and keys in blocks.
inline constexpr std::int64_t kStripRows = 30;
inline constexpr std::int64_t kBlockKeys = 128;

/// A strip's scores for one block of keys, and the running softmax of its rows.
struct Scores {
  float* scores;  ///< kBlockKeys for each row.
  std::int64_t keys;
  std::span<const Range> seen;  ///< For each row, its keys within the block.
  const float* const* biases;   ///< Null, or a row of whole vectors for each.
  float softcap;                ///< If it is not 0, the scores have been divided by it.

  float* largest;           ///< Of each row's scores so far.
  float* totals;            ///< Of its weights, which are exp(score - largest).
  float* sums;              ///< Of its weighted values.
  std::int64_t sums_pitch;  ///< Whole vectors.
};

/// A few queries times a block of keys where they lie.
struct Dots {
  const float* queries;
  std::int64_t rows;
  std::int64_t depth;  ///< Whole vectors, and the pitch of the queries.
  product::Source keys;
  std::int64_t key_count;
  float* scores;
  product::Source upcoming;  ///< As many rows of `upcoming_bytes`, to fetch meanwhile.
  std::int64_t upcoming_bytes;
};

struct RowFunctions {
  std::int64_t lanes;
  /// Turns the scores into weights, and rescales the sums to go with them.
  void (*weigh)(const Scores&);
  void (*multiply)(const Dots&);
  /// Whether all of `count` floats, which are whole vectors, are at most `limit`.
  bool (*are_at_most)(const float* from, std::int64_t count, float limit);
  /// These take any count.
  void (*scale)(const float* from, float factor, float* to, std::int64_t count);
  void (*add_scaled)(const float* from, float factor, float* to, std::int64_t count);
  /// 0 for true, and minus infinity for false. `from` can be read up to whole vectors.
  void (*biases_of)(const std::uint8_t* from, float* to, std::int64_t count);
};

RowFunctions row_functions();

}  // namespace tercet::neon::attention
