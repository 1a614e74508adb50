#include "neon/gemm/packer.hpp"

#include <cstring>
#include <utility>

#include "neon/gemm/multiply.hpp"

namespace tercet::neon::gemm {

Packer::Packer(OperandPtr operand, DataType type, std::int64_t rows, std::int64_t columns,
               std::int64_t lanes, ScratchLayout& layout)
    : operand_(std::move(operand)),
      element_size_(size_of(type)),
      sum_size_(size_of(sum_type(type))),
      lanes_(lanes),
      pitch_(row_pitch(round_up(columns, lanes) * sum_size_)),
      packed_at_(layout.reserve(rows * pitch_)) {
  if (element_size_ == sum_size_) {
    is_ready_ = operand_->has_dense_rows();
    return;
  }
  widen_ = convert_function(type, sum_type(type));
  if (!operand_->has_dense_rows()) {
    gathered_pitch_ = row_pitch(columns * element_size_);
    gathered_at_ = layout.reserve(rows * gathered_pitch_);
  }
}

Source Packer::pack(const Bindings& bindings, const Block& block, std::byte* scratch) const {
  const Target packed{scratch + packed_at_, pitch_, sum_size_};
  const std::int64_t columns = block.columns.count;
  if (columns % lanes_ != 0) {
    // Stale lanes reach no result, but subnormal ones would be slow. Clearing their whole cache
    // line takes no call.
    const std::int64_t line = columns * sum_size_ / kHostAlignment * kHostAlignment;
    for (std::int64_t row = 0; row < block.rows.count; ++row) {
      std::memset(packed.address(row) + line, 0, kHostAlignment);
    }
  }
  if (widen_ == nullptr) {
    operand_->gather(bindings, block, packed);
  } else {
    const Source narrow = unconverted(bindings, block, scratch);
    for (std::int64_t row = 0; row < block.rows.count; ++row) {
      widen_(narrow.address(row), packed.address(row), columns);
    }
  }
  return packed.read_only();
}

Source Packer::unconverted(const Bindings& bindings, const Block& block, std::byte* scratch) const {
  if (operand_->has_dense_rows()) return operand_->locate(bindings, block);
  const Target gathered{scratch + gathered_at_, gathered_pitch_, element_size_};
  operand_->gather(bindings, block, gathered);
  return gathered.read_only();
}

}  // namespace tercet::neon::gemm
