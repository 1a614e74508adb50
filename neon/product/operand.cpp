#include "neon/product/operand.hpp"

#include <utility>

#include "neon/product/copier.hpp"

namespace tercet::neon::product {
namespace {

// The offset of row-major position `index` among the axes [from, to) of `view`.
std::int64_t offset_along(std::int64_t index, const View& view, int from, int to) {
  std::int64_t offset = 0;
  for (int axis = to - 1; axis > from; --axis) {
    offset += index % view.shape[axis] * view.strides[axis];
    index /= view.shape[axis];
  }
  return from < to ? offset + index * view.strides[from] : 0;
}

class StridedOperand final : public Operand {
 public:
  StridedOperand(int input, const View& view, int row_axis)
      : input_(input), view_(view), size_(size_of(view.type)), copier_(size_) {
    if (coalesce({&view_, 1}, row_axis + 1, view_.rank()) == 0) {
      view_.shape.push_back(1);
      view_.strides.push_back(1);
    }
    row_axis_ = coalesce({&view_, 1}, 0, row_axis);
    if (view_.shape[row_axis_] == 1) view_.strides[row_axis_] = 1;
  }

  bool has_dense_rows() const override { return is_matrix() && view_.strides.back() == 1; }
  bool has_dense_columns() const override { return is_matrix() && view_.strides[row_axis_] == 1; }
  std::int64_t row_step() const override { return view_.strides[row_axis_] * size_; }
  std::int64_t column_step() const override { return view_.strides.back() * size_; }

  Source locate(Inputs inputs, const Block& block) const override {
    const std::int64_t row_stride = view_.strides[row_axis_];
    const std::int64_t offset =
        view_.offset + offset_along(block.batch, view_, 0, row_axis_) +
        block.rows.first * row_stride +
        offset_along(block.columns.first, view_, row_axis_ + 1, view_.rank());
    return {inputs[input_]->host_data() + offset * size_, row_step(), column_step()};
  }

  // Each run along the last axis is a matrix of its own.
  void gather(Inputs inputs, const Block& block, const Target& to) const override {
    const std::int64_t run_length = view_.shape.back();
    for (std::int64_t done = 0; done < block.columns.count;) {
      const std::int64_t column = block.columns.first + done;
      const std::int64_t count =
          std::min(block.columns.count - done, run_length - column % run_length);
      copier_.copy(locate(inputs, {block.batch, block.rows, {column, count}}), to.from(0, done),
                   block.rows.count, count);
      done += count;
    }
  }

 private:
  bool is_matrix() const { return view_.rank() == row_axis_ + 2; }

  int input_;
  View view_;
  int row_axis_ = 0;
  std::int64_t size_;
  Copier copier_;
};

class TransposedOperand final : public Operand {
 public:
  explicit TransposedOperand(OperandPtr operand) : operand_(std::move(operand)) {}

  bool has_dense_rows() const override { return operand_->has_dense_columns(); }
  bool has_dense_columns() const override { return operand_->has_dense_rows(); }
  std::int64_t row_step() const override { return operand_->column_step(); }
  std::int64_t column_step() const override { return operand_->row_step(); }

  Source locate(Inputs inputs, const Block& block) const override {
    return operand_->locate(inputs, block.transposed()).transposed();
  }
  void gather(Inputs inputs, const Block& block, const Target& to) const override {
    operand_->gather(inputs, block.transposed(), to.transposed());
  }

 private:
  OperandPtr operand_;
};

}  // namespace

OperandPtr strided_operand(int input, const View& view, int row_axis) {
  return std::make_shared<StridedOperand>(input, view, row_axis);
}

OperandPtr transposed(OperandPtr operand) {
  return std::make_shared<TransposedOperand>(std::move(operand));
}

}  // namespace tercet::neon::product
