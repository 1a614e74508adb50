// Every operator that takes a layout other than Strided, on each such layout. validate() decides
// which those are, so one that gains a layout gains its cases.
#include <cmath>

#include "conformance/cases/case_list.hpp"
#include "conformance/layout_staging.hpp"
#include "core/kernels/element_op.hpp"
#include "tercet/kernel.hpp"

namespace tercet::conformance {
namespace {

using enum DataType;

const std::vector<std::int64_t> kRowLengths{9, 1, 4, 9, 2, 7};
constexpr std::int64_t kLongestRow = 9;

// Two elements in three are zero. So are all of rows 2 and 3, and none of row 5.
Fill mostly_zeros(const Fill& fill) {
  return [=](Array& values, Random& random) {
    fill(values, random);
    for (std::int64_t i = 0; i < values.size(); ++i) {
      const std::int64_t row = i / (values.size() / values.shape()[0]);
      if (row / 2 == 1 || (!random.one_in(3) && row != 5)) values.set(i, 0);
    }
  };
}

// What lies past each row's end changes nothing in the dense operator's result.
Fill padded_with(double neutral) {
  return [=](Array& values, Random& random) {
    between(-2, 3)(values, random);
    for (std::int64_t i = 0; i < values.size(); ++i) {
      const std::int64_t entry = i / values.shape()[2];
      if (entry % kLongestRow >= kRowLengths[entry / kLongestRow])
        values.set(i,
                   values.type() == Bool ? Bits{neutral > 0} : from_real(values.type(), neutral));
    }
  };
}

class LayoutCases {
 public:
  LayoutCases(CaseList& list, Layout layout) : list_(list), layout_(layout) {}

  void add_elementwise() {
    const auto values = [](DataType type) {
      return Input{{type, {kStoredValues}}, any_magnitude()};
    };
    const Input x = values(Float);
    for (const ElementOpRow& row : element_ops()) {
      const DataType type = row.types.contains(Float)   ? Float
                            : row.types.contains(Int32) ? Int32
                                                        : Bool;
      add(row.descriptor(), "values", std::vector(row.arity(), values(type)));
    }
    for (auto op = static_cast<int>(ActivationOp::LeakyRelu);
         op <= static_cast<int>(ActivationOp::Shrink); ++op)
      add(Activation{static_cast<ActivationOp>(op)}, "values", {x});
    const Input number{{Float, {}}, between(0.5, 3)};
    add(Binary{BinaryOp::Multiply}, "scaled", {x, number});
    add(Binary{BinaryOp::Divide}, "scaled", {x, number});
    for (const DataType to : {Float16, Int8, Bool}) add(Cast{to}, fmt::format("to_{}", to), {x});
    add(Copy{}, "values", {x});
    const Input condition{{Bool, {kStoredValues}}, conditions()};
    add(Select{}, "values", {condition, x, x});
    add(Where{}, "values", {condition, x, x});
  }

  void add_reductions(DataType type) {
    for (const int axis : {0, 1}) {
      const std::string label = fmt::format("axis_{}", axis);
      add_whole(Reduce{ReduceOp::Sum, {axis}}, label, type, 0);
      add_whole(Reduce{ReduceOp::Min, {axis}}, label, type, HUGE_VAL);
      add_whole(Reduce{ReduceOp::Max, {axis}, true}, label, type, -HUGE_VAL);
      add_whole(ArgMinMaxDescriptor{ArgMinMaxFunction::Min, axis}, label, type, HUGE_VAL);
      add_whole(ArgMinMaxDescriptor{ArgMinMaxFunction::Max, axis, Int64}, label, type, -HUGE_VAL);
      add(Reduce{ReduceOp::Mean, {axis}}, label, {matrix(type)});
    }
    add_whole(Reduce{}, "all_axes", type, 0);
  }

  void add_products(DataType type) {
    Input a = matrix(type);
    if (layout_ == Layout::Jagged) a.info.shape.insert(0, 2);
    add(MatMul{}, "by_matrix", {a, {{type, {12, 7}}, between(-2, 3)}});
    add(MatMul{}, "by_vector", {a, {{type, {12}}, between(-2, 3)}});
  }

  void add_layers(DataType type) {
    if (layout_ == Layout::Jagged) {
      for (const NormalizeOp op : {NormalizeOp::Softmax, NormalizeOp::LogSoftmax})
        add_whole(Normalize{op, {1}}, "ragged_axis", type, -HUGE_VAL);
    }
    const Input images{{type, {2, 6, 6, 9}}, between(-1, 1)};
    for (const NormalizeOp op : {NormalizeOp::LayerNorm, NormalizeOp::RmsNorm})
      add(Normalize{op}, "last_axis", {images});
    add(Convolution{.pads_begin = {1, 1}}, "images",
        {images, {{type, {5, 6, 3, 3}}, between(-1, 1)}});
    for (const PoolOp op : {PoolOp::Max, PoolOp::Average})
      add(Pool{op, {2, 3}, {2, 2}}, "images", {images});
  }

 private:
  static Input matrix(DataType type) { return {{type, {8, 12}}, mostly_zeros(between(-3, 2))}; }

  void add_whole(const Operator& op, const std::string& label, DataType type, double neutral) {
    if (layout_ != Layout::Jagged) return add(op, label, {matrix(type)});
    add(op, label, {{{type, {std::ssize(kRowLengths), kLongestRow, 5}}, padded_with(neutral)}},
        kRowLengths);
  }

  void add(const Operator& op, const std::string& label, std::vector<Input> inputs,
           std::vector<std::int64_t> row_lengths = {}) {
    Case candidate{{}, op, std::move(inputs), Spacing::Dense, layout_, std::move(row_lengths)};
    if (validate(op, candidate.input_infos()))
      list_.add(std::move(candidate), fmt::format("{}_{}", layout_, label));
  }

  CaseList& list_;
  Layout layout_;
};

}  // namespace

void add_layout_cases(CaseList& list) {
  for (int number = 1; number < static_cast<int>(Layout::NumOptions); ++number) {
    const auto layout = static_cast<Layout>(number);
    LayoutCases cases(list, layout);
    cases.add_elementwise();
    // The other layouts take the same way from a type to the kernels.
    const bool has_all_types = layout == Layout::SparseCsr || layout == Layout::Jagged;
    for (const DataType type : (has_all_types ? kVectorTypes : TypeSet{Float}).members()) {
      cases.add_reductions(type);
      cases.add_products(type);
      cases.add_layers(type);
    }
  }
}

}  // namespace tercet::conformance
