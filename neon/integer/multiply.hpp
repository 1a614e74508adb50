// The multiply-add loops of 8-bit products, on blocks that are already in the cache.
//
// Every loop reads words of four bytes that are neighbours in depth, as sdot and vpdpbusd do.
#pragma once

#include <string_view>

#include "neon/gemm/matrix.hpp"

namespace tercet::neon::integer {

inline constexpr std::int64_t kWordBytes = 4;
/// The most depth in one Multiplication.
inline constexpr std::int64_t kMaxBlockDepth = 1024;

/// sums = start + left * right. They wrap.
struct Multiplication {
  gemm::Source left;       ///< Dense rows of int8, each readable up to a multiple of 16 bytes.
  const std::byte* right;  ///< Panels, each [words, panel_columns] words.
  std::int64_t panel_step;
  gemm::Target sums;   ///< Dense rows of int32.
  gemm::Source start;  ///< Dense rows too, which may be `sums`, or else its column step is zero.
  std::int64_t rows;
  std::int64_t columns;  ///< Rounded up to whole vectors, for which `sums` has room.
  std::int64_t words;
};

struct Multiplier {
  std::string_view name;  ///< Of the instruction that does the work.
  void (*multiply)(const Multiplication&);
  std::int64_t strip_rows;     ///< It holds this many rows of sums in registers,
  std::int64_t panel_columns;  ///< and this many columns: a multiple of 16.
  bool right_is_signed;
};

/// The best for this machine.
Multiplier best_multiplier();

#if defined(__aarch64__)
Multiplier smlal_multiplier();
Multiplier sdot_multiplier();
#else
Multiplier pmaddwd_multiplier();
Multiplier vnni_multiplier();
#endif

}  // namespace tercet::neon::integer
