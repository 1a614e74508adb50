// The factors of a product, as batches of matrices whose blocks can be gathered.
#pragma once

#include <memory>

#include "core/backend.hpp"
#include "neon/gemm/matrix.hpp"

namespace tercet::neon::gemm {

class Operand {
 public:
  virtual ~Operand() = default;

  /// Whether it lies in memory as matrices with adjacent elements along each row, or each column.
  virtual bool has_dense_rows() const { return false; }
  virtual bool has_dense_columns() const { return false; }

  /// Where `block` lies. Only for an operand with dense rows or dense columns.
  virtual Source locate(const Bindings& /*bindings*/, const Block& /*block*/) const { return {}; }

  /// Copies `block`, unconverted.
  virtual void gather(const Bindings& bindings, const Block& block, const Target& to) const = 0;
};

using OperandPtr = std::unique_ptr<Operand>;

/// Input number `input`, as `view` [batch axes..., rows, column axes...].
OperandPtr strided_operand(int input, const View& view, int row_axis);

OperandPtr transposed(OperandPtr operand);

}  // namespace tercet::neon::gemm
