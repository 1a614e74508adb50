#include "onnx/weights/sparse_tensor.hpp"

#include <algorithm>

#include "core/tensor/types.hpp"
#include "core/tensor/view.hpp"
#include "onnx/wire/fields.hpp"
#include "tercet/functions.hpp"

namespace tercet::onnx {
namespace {

// Each value's row-major position. `indices` holds those, or else a row of coordinates per value.
std::vector<std::int64_t> positions_of(const Tensor& indices, std::int64_t count,
                                       const Dims& shape) {
  const bool is_flat = indices.shape() == Dims{count};
  if (!kIntegers.contains(indices.type()) ||
      (!is_flat && indices.shape() != Dims{count, shape.size()})) {
    fail(ErrorCode::InvalidFile, "the indices are {}, which does not fit {} values in shape {}",
         indices.info(), count, shape);
  }
  const Dims extents = is_flat ? Dims{shape.product()} : shape;
  const auto numbers = cast(indices, DataType::Int64).to_vector<std::int64_t>();
  auto next = numbers.begin();
  std::vector<std::int64_t> positions(count);
  for (std::int64_t& position : positions) {
    for (const std::int64_t extent : extents) {
      const std::int64_t index = *next++;
      if (index < 0 || index >= extent)
        fail(ErrorCode::InvalidFile, "index {} is outside shape {}", index, shape);
      position = position * extent + index;
    }
  }
  return positions;
}

// Each value is `width` elements.
template <class T>
void spread(std::span<T> values, std::span<const std::int64_t> positions, std::size_t width,
            std::span<T> dense) {
  std::fill(dense.begin(), dense.end(), T());
  for (std::size_t i = 0; i < positions.size(); ++i)
    std::copy_n(&values[i * width], width, &dense[positions[i] * width]);
}

}  // namespace

Tensor decode_sparse_tensor(std::string_view message,
                            const std::function<Tensor(std::string_view)>& decode) {
  Tensor values;
  Tensor indices;
  std::vector<std::int64_t> dims;
  for_each_field(message, [&](Field& field) {
    if (field.number() == 1) values = decode(field.bytes());
    if (field.number() == 2) indices = decode(field.bytes());
    if (field.number() == 3) field.append_to(dims);
  });
  if (!values.defined()) fail(ErrorCode::InvalidFile, "the sparse tensor has no values");
  const TensorInfo info{values.type(), Dims(dims)};
  check_info(info);
  std::vector<std::int64_t> positions;
  if (values.size() > 0) positions = positions_of(indices, values.size(), info.shape);

  Tensor dense = Tensor::empty(info);
  if (info.type == DataType::String) {
    spread(values.data<std::string>(), positions, 1, dense.data<std::string>());
  } else {
    spread(values.bytes(), positions, size_of(info.type), dense.bytes());
  }
  return dense;
}

}  // namespace tercet::onnx
