// Bringing blocks of an operand into the form that a micro-kernel reads.
#pragma once

#include "neon/convert.hpp"
#include "neon/product/operand.hpp"
#include "neon/product/scratch_layout.hpp"

namespace tercet::neon::product {

/// An operand, and the input that it reads.
struct Factor {
  OperandPtr values;
  DataType type = DataType::Undefined;
  int input = 0;
};

/// Gives blocks of a factor as dense rows of another type.
class Packer {
 public:
  struct Extents {
    std::int64_t rows = 1;  ///< Of a block at most, like the columns.
    std::int64_t columns = 1;
    /// A row can be read up to a multiple of this, and has zeros there.
    std::int64_t unit = 1;
  };

  Packer(Factor factor, DataType to, const Extents& extents, ScratchLayout& layout);

  /// A copy in `scratch`, valid until the next call.
  Source pack(Inputs inputs, const Block& block, std::byte* scratch) const;

  /// The block where it lies, if it has that form already; otherwise pack().
  Source fetch(Inputs inputs, const Block& block, std::byte* scratch) const {
    return is_ready_ ? operand_->locate(inputs, block) : pack(inputs, block, scratch);
  }

  /// Of what fetch() gives.
  std::int64_t row_step() const { return is_ready_ ? operand_->row_step() : pitch_; }
  bool is_ready() const { return is_ready_; }

 private:
  Source unconverted(Inputs inputs, const Block& block, std::byte* scratch) const;

  OperandPtr operand_;
  ConvertFunction convert_;
  std::int64_t element_size_;
  std::int64_t packed_size_;
  std::int64_t unit_;
  bool is_ready_;
  std::int64_t pitch_;
  std::int64_t packed_at_;
  std::int64_t gathered_at_ = 0;
};

/// A value for each column of a product, as a dense row of some type. With no factor, it is zeros.
class ColumnValues {
 public:
  /// The factor is [batches, 1, columns]. Rows have up to `columns`, and room for `least`.
  ColumnValues(const Factor& factor, DataType to, std::int64_t columns, std::int64_t least,
               ScratchLayout& layout);

  const std::byte* fetch(Inputs inputs, std::int64_t batch, Range columns,
                         std::byte* scratch) const {
    if (!packer_) return zeros_.data();
    return packer_->fetch(inputs, {batch, {0, 1}, columns}, scratch).data;
  }

 private:
  std::optional<Packer> packer_;
  std::vector<std::byte> zeros_;
};

}  // namespace tercet::neon::product
