#include "neon/product/packer.hpp"

#include <cstring>
#include <utility>

#include "neon/product/byte_loops.hpp"

namespace tercet::neon::product {
namespace {

// Shorter rows lie end to end, so that one call converts them all.
constexpr std::int64_t kLongRowBytes = 512;

}  // namespace

Packer::Packer(Factor factor, DataType to, const Extents& extents, ScratchLayout& layout)
    : operand_(std::move(factor.values)),
      convert_(factor_conversion(factor.type, to)),
      element_size_(bytes_of(factor.type)),
      packed_size_(bytes_of(to)),
      unit_(extents.unit),
      is_ready_(convert_ == nullptr && operand_->has_dense_rows() && unit_ == 1),
      pitch_(round_up(extents.columns, unit_) * packed_size_) {
  if (pitch_ >= kLongRowBytes) pitch_ = row_pitch(pitch_);
  packed_at_ = layout.reserve(extents.rows * pitch_);
  if (convert_ != nullptr && !operand_->has_dense_rows())
    gathered_at_ = layout.reserve(extents.rows * pitch_ / packed_size_ * element_size_);
}

Source Packer::pack(Inputs inputs, const Block& block, std::byte* scratch) const {
  const Target packed{scratch + packed_at_, pitch_, packed_size_};
  const std::int64_t columns = block.columns.count;
  if (columns % unit_ != 0) std::memset(packed.data, 0, block.rows.count * pitch_);
  if (convert_ == nullptr) {
    operand_->gather(inputs, block, packed);
    return packed.read_only();
  }
  const Source from = unconverted(inputs, block, scratch);
  if (from.row_step == columns * element_size_ && pitch_ == columns * packed_size_) {
    convert_(from.data, packed.data, block.rows.count * columns);
  } else {
    for (std::int64_t row = 0; row < block.rows.count; ++row)
      convert_(from.address(row), packed.address(row), columns);
  }
  return packed.read_only();
}

Source Packer::unconverted(Inputs inputs, const Block& block, std::byte* scratch) const {
  if (operand_->has_dense_rows()) return operand_->locate(inputs, block);
  const Target gathered{scratch + gathered_at_, pitch_ / packed_size_ * element_size_,
                        element_size_};
  operand_->gather(inputs, block, gathered);
  return gathered.read_only();
}

ColumnValues::ColumnValues(const Factor& factor, DataType to, std::int64_t columns,
                           std::int64_t least, ScratchLayout& layout) {
  if (factor.values) {
    packer_.emplace(factor, to, Packer::Extents{1, columns, columns < least ? least : 1}, layout);
  } else {
    zeros_.resize(std::max(columns, least) * size_of(to));
  }
}

}  // namespace tercet::neon::product
