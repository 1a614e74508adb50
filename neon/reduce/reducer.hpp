// The vector functions from which every reduction is built.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/kernels/primitive.hpp"

namespace tercet::neon {

/// Reducer::rows keeps this many bytes of accumulators on every target, so that all add in one
/// order.
inline constexpr std::int64_t kRowStripBytes = 128;
/// Reducer::columns needs this many bytes of accumulators or more, and takes at most so many rows.
inline constexpr std::int64_t kColumnStripBytes = 64;
inline constexpr std::int64_t kMaxColumnLength = 64;

/// `outputs` sequences of `length` terms.
struct Terms {
  const void* data = nullptr;
  std::int64_t stride = 0;  ///< From one row to the next, in elements.
  std::int64_t outputs = 0;
  std::int64_t length = 0;
  std::int64_t first_index = 0;  ///< The index that ArgMin and ArgMax give the first term.
  bool select_last_index = false;
};

/// The results of some terms, one per output.
struct Partials {
  std::byte* values = nullptr;      ///< Of the accumulator type.
  std::int64_t* indices = nullptr;  ///< For ArgMin and ArgMax only.
};

struct Reducer {
  DataType accumulator = DataType::Undefined;
  /// For a contiguous row of terms per output.
  void (*rows)(const Terms& terms, Partials to) = nullptr;
  /// For a contiguous row of outputs per term.
  void (*columns)(const Terms& terms, Partials to) = nullptr;
  /// Adds to `into` the results of the terms that follow its own.
  void (*merge)(Partials into, Partials next, std::int64_t count, bool select_last_index) = nullptr;
};

/// The functions for this machine. Mean gives the sum.
Reducer find_reducer(Reduction reduction, DataType type);

}  // namespace tercet::neon
