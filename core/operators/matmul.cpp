#include "core/operators/matmul.hpp"

#include <numeric>
#include <utility>

#include "core/base/fail.hpp"

namespace tercet::operators {
namespace {

// A vector is a row on the left and a column on the right. These take Dims or a Shape.
template <class AnyShape>
AnyShape as_left_matrix(const AnyShape& shape) {
  return shape.size() == 1 ? AnyShape{1, shape[0]} : shape;
}
template <class AnyShape>
AnyShape as_right_matrix(const AnyShape& shape) {
  return shape.size() == 1 ? AnyShape{shape[0], 1} : shape;
}

auto batch_of(const auto& matrices) { return matrices.slice(0, matrices.size() - 2); }
auto rows_of(const auto& matrices) { return matrices[matrices.size() - 2]; }

auto stack_of(auto batch, auto rows, auto columns) {
  batch.push_back(rows);
  batch.push_back(columns);
  return batch;
}

auto matrices_of(const auto& left, const auto& right) {
  return stack_of(*broadcast_shapes(batch_of(left), batch_of(right)), rows_of(left), right.back());
}

// Many matrices times one shared matrix is one taller product, if their rows are evenly spaced.
// `views` are the inputs and the output: those that have the rows alternate with those that do not.
void fold_batch_into_rows(std::vector<View>& views) {
  const int last = views[0].rank() - 3;
  if (last < 0) return;
  std::vector<View> folded = views;
  for (std::size_t i = 0; i < views.size(); ++i) {
    View& view = folded[i];
    view.shape.erase(last);
    view.strides.erase(last);
    if (i % 2 == 0) {
      view.shape[last] *= views[i].shape[last];
      const std::optional<View> taller = reshaped(views[i], view.shape);
      if (!taller) return;
      view = *taller;
    } else if (views[i].strides[last] != 0) {
      return;
    }
  }
  views = std::move(folded);
}

}  // namespace

SymbolicInfo infer(const MatMul& /*op*/, Infos inputs) {
  expect_input_count(inputs, 2);
  const SymbolicInfo& a = inputs[0];
  const SymbolicInfo& b = inputs[1];
  expect_type("a", a.type, kReals);
  expect_same_type("b", b.type, "a", a.type);
  const auto reject_shapes = [&](std::string_view rule) {
    reject("a has shape {} and b has shape {}; {}", a.shape, b.shape, rule);
  };
  if (a.shape.empty() || b.shape.empty()) reject_shapes("each needs rank 1 or more");

  const Shape left = as_left_matrix(a.shape);
  const Shape right = as_right_matrix(b.shape);
  if (left.back() != rows_of(right)) reject_shapes("a must have as many columns as b has rows");
  std::optional<Shape> shape = broadcast_shapes(batch_of(left), batch_of(right));
  if (!shape) reject_shapes("their leading axes do not broadcast");
  if (a.shape.size() > 1) shape->push_back(rows_of(left));
  if (b.shape.size() > 1) shape->push_back(right.back());
  return {a.type, *shape};
}

Launches lower(const MatMul& /*op*/, Views inputs, const View& output) {
  return lower_matmul(MatMulPrimitive{}, inputs, output);
}

Shape product_matrices(const Shape& a, const Shape& b) {
  return matrices_of(as_left_matrix(a), as_right_matrix(b));
}

Launches lower_matmul(const Primitive& primitive, Views inputs, const View& output) {
  const View left = *reshaped(inputs[0], as_left_matrix(inputs[0].shape));
  const View right = *reshaped(inputs[1], as_right_matrix(inputs[1].shape));
  const std::int64_t rows = rows_of(left.shape);
  const std::int64_t depth = left.shape.back();
  const std::int64_t columns = right.shape.back();
  if (depth == 0) return only(fill_launch(0, output));

  const Dims matrices = matrices_of(left.shape, right.shape);
  const Dims batch = batch_of(matrices);
  std::vector views{broadcast_to(left, stack_of(batch, rows, depth)),
                    broadcast_to(right, stack_of(batch, depth, columns))};
  if (inputs.size() > 2) {
    views.push_back(broadcast_to(inputs[2], stack_of(batch, rows, 1)));
    views.push_back(broadcast_to(inputs[3], stack_of(batch, 1, columns)));
  }
  views.push_back(*reshaped(output, matrices));
  coalesce(views, 0, batch.size());
  fold_batch_into_rows(views);

  Launch launch{{primitive, {views.begin(), views.end() - 1}, views.back()},
                std::vector<int>(inputs.size())};
  std::iota(launch.sources.begin(), launch.sources.end(), 0);
  return only(std::move(launch));
}

}  // namespace tercet::operators
