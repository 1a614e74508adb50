// The weights of a BlockQuantizedMatMulPrimitive, and the form in which every back end packs them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/backend.hpp"

namespace tercet {

inline constexpr int kCodesInput = 1;
inline constexpr int kScalesInput = 2;
inline constexpr int kZeroPointsInput = 3;

/// A packed block has a multiple of so many terms.
inline constexpr std::int64_t kBlockUnit = 16;

/// With RowRounding::Dynamic, a GPU keeps a row in shared memory.
inline constexpr std::int64_t kMostDynamicDepth = 8192;

/// How to read a narrow float that is at the top of a word, with no subnormal float32 on the way.
/// Take `normal` to have the bits ((word >> shift) & mask) + rebias. The magnitude is then the
/// lesser of `normal` and 2 * normal - least_normal.
struct FloatCodes {
  FloatCodes() = default;
  explicit FloatCodes(DataType type);

  std::uint32_t shift = 0;
  std::uint32_t mask = 0;
  std::uint32_t rebias = 0;
  float least_normal = 0;
};

/// No code of the operator is further from the middle one.
double widest_code(const BlockQuantizedMatMul& op);

/// Each input is packed in panels of some columns, with a 32-bit word for each column side by side.
/// For the codes, which become unsigned, a word is the next 8 or 4 terms. For the scales it is the
/// next block's. In place of a zero point stands its shift: the middle code less the zero point.
class QuantizedWeights {
 public:
  QuantizedWeights(const BlockQuantizedMatMul& op, const KernelSpec& spec,
                   std::int64_t panel_columns);

  int bits() const { return bits_; }
  const std::optional<FloatCodes>& float_codes() const { return float_codes_; }
  int middle_code() const { return float_codes_ ? 0 : 1 << (bits_ - 1); }
  bool has_shifts() const { return std::ssize(views_) > kZeroPointsInput; }
  std::int64_t columns() const { return views_[kCodesInput].shape[0]; }
  std::int64_t blocks() const { return views_[kCodesInput].shape[1]; }
  /// With any padding.
  std::int64_t block_terms() const { return block_words_ * 32 / bits_; }
  std::int64_t padded_depth() const { return blocks() * block_terms(); }

  std::int64_t panel_columns() const { return panel_columns_; }
  std::int64_t panels() const { return (columns() + panel_columns_ - 1) / panel_columns_; }
  std::int64_t panel_bytes(int input) const;

  /// `from` is the start of the input's buffer, and may be unaligned.
  void pack_panel(int input, const std::byte* from, std::int64_t panel, std::byte* to) const;
  Packing packing(int input) const;

 private:
  void pack_codes(const std::byte* from, std::int64_t column, std::byte* to) const;
  void pack_numbers(int input, const std::byte* from, std::int64_t column, std::byte* to) const;

  std::vector<View> views_;
  int bits_;
  std::optional<FloatCodes> float_codes_;
  std::int64_t panel_columns_;
  std::int64_t block_words_;
};

}  // namespace tercet
