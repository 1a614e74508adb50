// The factors of a product, as batches of matrices whose blocks can be gathered.
#pragma once

#include <memory>
#include <span>

#include "core/backend.hpp"
#include "neon/product/matrix.hpp"

namespace tercet::neon::product {

/// The buffers of a kernel's inputs.
using Inputs = std::span<const BufferPtr>;

class Operand {
 public:
  virtual ~Operand() = default;

  /// Whether it lies in memory as matrices with adjacent elements along each row, or each column.
  virtual bool has_dense_rows() const { return false; }
  virtual bool has_dense_columns() const { return false; }

  /// In bytes, if it has dense rows or dense columns.
  virtual std::int64_t row_step() const { return 0; }
  virtual std::int64_t column_step() const { return 0; }

  /// Where `block` lies. Only for an operand with dense rows or dense columns.
  virtual Source locate(Inputs /*inputs*/, const Block& /*block*/) const { return {}; }

  /// Copies `block`, unconverted.
  virtual void gather(Inputs inputs, const Block& block, const Target& to) const = 0;
};

using OperandPtr = std::shared_ptr<const Operand>;

/// Input number `input`, as `view` [batch axes..., rows, column axes...].
OperandPtr strided_operand(int input, const View& view, int row_axis);

OperandPtr transposed(OperandPtr operand);

}  // namespace tercet::neon::product
