// The choices that make one program of the product's shaders.
#pragma once

#include "shaders/fusion/fused_code.hpp"
#include "shaders/product/problem.hpp"
#include "shaders/tuning/kernel_shape.hpp"

namespace tercet::shaders::product {

/// Each has a file in arithmetic/. A word of a factor holds one, two or four terms along the depth.
enum class Arithmetic : std::uint8_t {
  Floats,       ///< Float32 sums.
  Halves,       ///< Float16 sums of a limited length, which are added up in float32.
  Wrapping,     ///< Integers of any width.
  Dots,         ///< Bytes, by the device's dot product.
  ExactFloats,  ///< Bytes without that: a Mali multiplies floats four times as fast as integers.
};

/// How the right factor is read.
enum class RightForm : std::uint8_t {
  Elements,  ///< Any type and strides.
  Rows,      ///< Words of four columns, where they lie.
  Packed,    ///< The same, in panels that the host has packed.
  Staged,    ///< In panels that an earlier pass packs.
};

/// Which four results an invocation stores together.
enum class StoreForm : std::uint8_t {
  Aligned,  ///< Columns, which one access takes.
  Across,   ///< Columns.
  Down,     ///< Rows, since the channels lie in planes.
};

/// How invocations come by their totals. Each has a file in ways/.
enum class Way : std::uint8_t { Alone, Team, Winograd };

/// The invocations that share the depth of a tile. A group has four such teams.
inline constexpr std::int64_t kTeamSize = 16;

struct Variant {
  Variant(const Problem& problem, const KernelSpec& spec, const GpuLimits& limits,
          const KernelShape& shape);

  bool is_packed() const { return right == RightForm::Packed || right == RightForm::Staged; }

  Arithmetic arithmetic;
  Way way = Way::Alone;
  int word_terms = 1;
  ByAxis<std::int64_t> granules{1, 1, 1, 1, 1, 1, 1, 1, 1};  ///< Cuts keep vectors aligned.
  TileShape tile;
  std::uint32_t group_size;
  /// The words in one load of the left, or 0 if it is read element by element.
  int left_words = 0;
  RightForm right = RightForm::Elements;
  StoreForm store = StoreForm::Across;
  /// Taps along x that a depthwise tile takes at once, so that its pixels share their loads.
  int shared_taps = 1;
  bool has_aligned_bias = false;
  bool needs_row_sums = false;  ///< Whether the right may have a zero point.
  bool carries = false;         ///< Whether the sums are too long for their own type.
  std::optional<FusedCode> fused;
};

}  // namespace tercet::shaders::product
