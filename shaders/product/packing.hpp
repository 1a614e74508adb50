// A right factor, rearranged so that each 128-bit load gives a word of the depth for four columns.
#pragma once

#include "core/backend.hpp"
#include "shaders/product/problem.hpp"

namespace tercet::shaders::product {

/// What makes the bytes in a word of `type` signed. That leaves their differences as they were.
constexpr std::uint32_t flip_of(DataType type) { return type == DataType::Uint8 ? 0x80808080 : 0; }

/// The words are [matrix, panel, tap, word of the depth, column of the panel], with zeros for
/// padding. A factor with zero points is flipped, and the host adds [matrix, column] sums of it.
class Panels {
 public:
  /// A row of a panel is a cache line, which neighbouring invocations share.
  static constexpr std::int64_t kColumns = 16;

  Panels(const Problem& problem, int word_terms);

  /// Whether they fit a binding with room to spare, and are not mostly padding or repeats.
  bool are_affordable(const GpuLimits& limits) const;

  /// The whole of them, as words in `slot`.
  Operand operand(Slot slot) const;
  /// The strides are in words, and are between words for kDepth and between panels for kColumn.
  const Array& array() const { return array_; }
  /// Where the column sums start. Those of a panel follow its own position, over
  /// words_per_column().
  std::int64_t first_sum() const { return matrices() * array_.strides[kGroup]; }
  std::int64_t words_per_column() const { return taps_ * words_; }

  std::size_t bytes() const { return byte_size(operand(1).view.info()); }
  /// `factor` is the start of the right's buffer.
  void pack(const std::byte* factor, std::byte* panels) const;
  Packing packing() const;
  /// The pass that packs them on the GPU, at the start of the workspace, without sums.
  Pass pass(Shader shader, const KernelSpec& spec, const GpuLimits& limits) const;

 private:
  std::int64_t matrices() const { return sources_.size(); }
  void pack_column(const std::byte* from, std::uint32_t* to, std::uint32_t* sum) const;

  Array right_;
  ByAxis<std::int64_t> extents_;
  bool has_sums_;
  std::int64_t word_terms_;
  std::int64_t words_;
  std::int64_t taps_;
  std::int64_t panels_;
  View sources_;  // [batches..., groups], without the batches if they all share one matrix.
  Array array_;
};

}  // namespace tercet::shaders::product
