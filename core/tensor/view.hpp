// Where a tensor's elements lie in a buffer.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "tercet/tensor.hpp"

namespace tercet {

/// Element (i, j, ...) is number `offset + i * strides[0] + j * strides[1] + ...` of its buffer.
struct View {
  DataType type = DataType::Undefined;
  Dims shape{};
  Dims strides{};  ///< In elements; may be zero or negative.
  std::int64_t offset = 0;

  /// Row-major, at the start of the buffer.
  static View dense(const TensorInfo& info);

  TensorInfo info() const { return {type, shape}; }
  int rank() const { return shape.size(); }
  std::int64_t size() const { return shape.product(); }
  bool is_contiguous() const;

  friend bool operator==(const View&, const View&) = default;
};

/// The buffer elements [begin, end) from the lowest to the highest that a view touches.
struct Footprint {
  std::int64_t begin = 0;
  std::int64_t end = 0;

  std::int64_t size() const { return end - begin; }
};

Footprint footprint(const View& view);

/// Whether a map over two views of one shape reads each element just where it writes it, which
/// makes it safe to run in place.
bool is_in_step(const View& read, const View& written);

/// Throws unless `info` is Strided, with a real type and a shape within the limits.
void check_info(const TensorInfo& info);
/// For a tensor that had to be Strided.
[[noreturn]] void reject_layout(Layout layout);

/// The view of a caller's memory, whose strides are in bytes, or empty for contiguous rows. Its
/// offset is 0, so that with a negative stride its footprint begins below 0. Throws if it is not
/// valid.
View view_of_callers(const TensorInfo& info, const Dims& byte_strides);

/// The size of a contiguous tensor.
std::size_t byte_size(const TensorInfo& info);

/// The shape that `a` and `b` broadcast to, as in NumPy, if they do.
std::optional<Dims> broadcast_shapes(const Dims& a, const Dims& b);

/// `view` with zero strides on the axes that it lacks or has with extent 1.
View broadcast_to(const View& view, const Dims& shape);

View permuted(const View& view, const Dims& permutation);

/// The permutation that brings `axis` to the front, and the one that takes it back.
Dims axis_to_front(int axis, int rank);
Dims front_to_axis(int axis, int rank);

/// The first axis with which in front the view is contiguous, if there is one.
std::optional<int> outer_axis_of(const View& view);
/// A view that has that outer axis, at the start of the buffer.
View dense_with_outer_axis(const TensorInfo& info, int axis);

/// The `count` indices start, start + step, ... along `axis`.
View sliced(const View& view, int axis, std::int64_t start, std::int64_t count,
            std::int64_t step = 1);

/// The same elements in the same row-major order under a new shape, if strides can express that.
std::optional<View> reshaped(const View& view, const Dims& shape);

/// Among the axes [from, to), on which all `views` agree in extent, drops those of extent 1 and
/// merges neighbours that every view steps through evenly. Row-major order is kept. Returns how
/// many of those axes are left, which may be none.
int coalesce(std::span<View> views, int from, int to);

}  // namespace tercet
