#include "core/tensor/view.hpp"

#include <algorithm>

#include "core/base/fail.hpp"
#include "core/tensor/types.hpp"
#include "core/tensor/view_algebra.hpp"

namespace tercet {

View View::dense(const TensorInfo& info) {
  return view_algebra::dense<View>(info.type, info.shape);
}

bool View::is_contiguous() const { return view_algebra::is_contiguous(*this); }

Footprint footprint(const View& view) {
  const auto [begin, end] = view_algebra::footprint(view);
  return {begin, end};
}

bool is_in_step(const View& read, const View& written) {
  return size_of(read.type) == size_of(written.type) && read.offset == written.offset &&
         read.strides == written.strides;
}

void reject_layout(Layout layout) {
  reject("the tensor has layout {}, but must be Strided here; convert it with to_layout()", layout);
}

void check_info(const TensorInfo& info) {
  if (info.layout != Layout::Strided) reject_layout(info.layout);
  if (!kAllTypes.contains(info.type)) reject_type(info.type);
  // Zero extents count as 1, so that no product of some of the extents can overflow either.
  std::int64_t count = 1;
  for (const std::int64_t extent : info.shape) {
    if (extent < 0) reject("shape {} has a negative extent", info.shape);
    if (__builtin_mul_overflow(count, std::max<std::int64_t>(extent, 1), &count) ||
        count > kMaxElements)
      reject("shape {} is above the limit of {} elements", info.shape, kMaxElements);
  }
}

View view_of_callers(const TensorInfo& info, const Dims& byte_strides) {
  check_info(info);
  if (info.type == DataType::String) fail(ErrorCode::InvalidType, "strings cannot be wrapped");
  View view = View::dense(info);
  if (byte_strides.empty()) return view;
  if (byte_strides.size() != view.rank())
    reject("strides {} do not fit shape {}", byte_strides, info.shape);
  const auto width = static_cast<std::int64_t>(size_of(info.type));
  for (int axis = 0; axis < view.rank(); ++axis) {
    view.strides[axis] = byte_strides[axis] / width;
    if (byte_strides[axis] % width != 0)
      reject("strides {} must be multiples of {} bytes for {}", byte_strides, width, info.type);
    const std::int64_t most = kMaxElements / std::max<std::int64_t>(view.shape[axis], 1);
    if (view.strides[axis] > most || view.strides[axis] < -most)
      reject("strides {} span more than the limit of {} elements", byte_strides, kMaxElements);
  }
  return view;
}

std::size_t byte_size(const TensorInfo& info) {
  return static_cast<std::size_t>(info.shape.product()) * size_of(info.type);
}

std::optional<Dims> broadcast_shapes(const Dims& a, const Dims& b) {
  return view_algebra::broadcast_shapes(a, b);
}

View broadcast_to(const View& view, const Dims& shape) {
  return view_algebra::broadcast_to(view, shape);
}

View permuted(const View& view, const Dims& permutation) {
  return view_algebra::permuted(view, permutation);
}

Dims axis_to_front(int axis, int rank) {
  Dims order{axis};
  for (int other = 0; other < rank; ++other) {
    if (other != axis) order.push_back(other);
  }
  return order;
}

Dims front_to_axis(int axis, int rank) {
  Dims order;
  for (int each = 0; each < rank; ++each)
    order.push_back(each == axis ? 0 : each + (each < axis ? 1 : 0));
  return order;
}

std::optional<int> outer_axis_of(const View& view) {
  if (view.is_contiguous()) return 0;
  for (int axis = 1; axis < view.rank(); ++axis) {
    if (view.strides[axis] * view.shape[axis] == view.size() &&
        permuted(view, axis_to_front(axis, view.rank())).is_contiguous())
      return axis;
  }
  return std::nullopt;
}

View dense_with_outer_axis(const TensorInfo& info, int axis) {
  const View dense = View::dense(info);
  if (axis == 0) return dense;
  return permuted(View::dense(permuted(dense, axis_to_front(axis, dense.rank())).info()),
                  front_to_axis(axis, dense.rank()));
}

View sliced(const View& view, int axis, std::int64_t start, std::int64_t count, std::int64_t step) {
  return view_algebra::sliced(view, axis, start, count, step);
}

std::optional<View> reshaped(const View& view, const Dims& shape) {
  return view_algebra::reshaped(view, shape);
}

int coalesce(std::span<View> views, int from, int to) {
  return view_algebra::coalesce(views, from, to);
}

}  // namespace tercet
