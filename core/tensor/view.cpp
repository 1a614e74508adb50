#include "core/tensor/view.hpp"

#include <algorithm>

#include "core/base/fail.hpp"
#include "core/tensor/types.hpp"

namespace tercet {

View View::dense(const TensorInfo& info) {
  View view{info.type, info.shape, info.shape};
  std::int64_t stride = 1;
  for (int axis = view.rank() - 1; axis >= 0; --axis) {
    view.strides[axis] = stride;
    stride *= std::max<std::int64_t>(view.shape[axis], 1);
  }
  return view;
}

bool View::is_contiguous() const {
  if (size() == 0) return true;
  std::int64_t expected = 1;
  for (int axis = rank() - 1; axis >= 0; --axis) {
    if (shape[axis] != 1 && strides[axis] != expected) return false;
    expected *= shape[axis];
  }
  return true;
}

Footprint footprint(const View& view) {
  if (view.size() == 0) return {};
  Footprint span{view.offset, view.offset + 1};
  for (int axis = 0; axis < view.rank(); ++axis) {
    const std::int64_t reach = (view.shape[axis] - 1) * view.strides[axis];
    (reach < 0 ? span.begin : span.end) += reach;
  }
  return span;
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
    if (extent > kMaxElements / count) {
      reject("shape {} is above the limit of {} elements", info.shape, kMaxElements);
    }
    count *= std::max<std::int64_t>(extent, 1);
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
  const Dims& shorter = a.size() < b.size() ? a : b;
  Dims result = a.size() < b.size() ? b : a;
  const int skipped = result.size() - shorter.size();
  for (int axis = 0; axis < shorter.size(); ++axis) {
    std::int64_t& extent = result[skipped + axis];
    if (extent == 1) extent = shorter[axis];
    if (shorter[axis] != 1 && shorter[axis] != extent) return std::nullopt;
  }
  return result;
}

View broadcast_to(const View& view, const Dims& shape) {
  View result{view.type, shape, Dims::filled(shape.size(), 0), view.offset};
  const int added = shape.size() - view.rank();
  for (int axis = 0; axis < view.rank(); ++axis) {
    if (view.shape[axis] != 1) result.strides[added + axis] = view.strides[axis];
  }
  return result;
}

View permuted(const View& view, const Dims& permutation) {
  View result = view;
  for (int axis = 0; axis < view.rank(); ++axis) {
    const int source = static_cast<int>(permutation[axis]);
    result.shape[axis] = view.shape[source];
    result.strides[axis] = view.strides[source];
  }
  return result;
}

View sliced(const View& view, int axis, std::int64_t start, std::int64_t count, std::int64_t step) {
  View result = view;
  result.shape[axis] = count;
  if (count > 0) result.offset += start * view.strides[axis];
  if (count > 1) result.strides[axis] *= step;  // An unused step may be large enough to overflow.
  return result;
}

std::optional<View> reshaped(const View& view, const Dims& shape) {
  View result = View::dense({view.type, shape});
  result.offset = view.offset;
  if (view.is_contiguous()) return result;

  // Each evenly stepped run of the source must be cut into whole axes of the result.
  View runs = view;
  int run = coalesce({&runs, 1}, 0, runs.rank()) - 1;
  std::int64_t taken = 1;
  for (int axis = shape.size() - 1; axis >= 0; --axis) {
    if (shape[axis] == 1) continue;
    result.strides[axis] = runs.strides[run] * taken;
    taken *= shape[axis];
    if (taken > runs.shape[run]) return std::nullopt;
    if (taken == runs.shape[run]) {
      taken = 1;
      --run;
    }
  }
  return result;
}

int coalesce(std::span<View> views, int from, int to) {
  const auto erase_axis = [&](int axis) {
    for (View& view : views) {
      view.shape.erase(axis);
      view.strides.erase(axis);
    }
    --to;
  };
  for (int axis = to - 1; axis >= from; --axis) {
    if (views[0].shape[axis] == 1) erase_axis(axis);
  }
  for (int outer = to - 2; outer >= from; --outer) {
    const bool even = std::all_of(views.begin(), views.end(), [outer](const View& view) {
      return view.strides[outer] == view.strides[outer + 1] * view.shape[outer + 1];
    });
    if (!even) continue;
    for (View& view : views) view.shape[outer + 1] *= view.shape[outer];
    erase_axis(outer);
  }
  return to - from;
}

}  // namespace tercet
