// Dense values on the host, in which cases, the reference and results are held.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "conformance/numbers.hpp"
#include "tercet/tensor.hpp"

namespace tercet::conformance {

/// Where the elements of a strided view lie in an Array.
struct Placement {
  Dims shape;
  Dims strides;
  std::int64_t offset = 0;

  /// Row-major, from the start.
  static Placement dense(const Dims& shape);

  /// Calls `visit(index, position)` for each element, in row-major order.
  template <class Visitor>
  void for_each(Visitor visit) const {
    Dims coordinates = Dims::filled(shape.size(), 0);
    std::int64_t position = offset;
    for (std::int64_t index = 0, count = shape.product(); index < count; ++index) {
      visit(index, position);
      for (int axis = shape.size() - 1; axis >= 0; --axis) {
        position += strides[axis];
        if (++coordinates[axis] < shape[axis]) break;
        position -= strides[axis] * shape[axis];
        coordinates[axis] = 0;
      }
    }
  }
};

/// Elements of one type in row-major order. Unlike a Tensor it is a value: copies do not alias.
class Array {
 public:
  Array() = default;
  /// All bits zero.
  explicit Array(const TensorInfo& info);
  /// The values of any view on any device.
  explicit Array(const Tensor& tensor);

  Tensor to_tensor(const Device& device = {}) const;

  const TensorInfo& info() const { return info_; }
  DataType type() const { return info_.type; }
  const Dims& shape() const { return info_.shape; }
  int rank() const { return info_.shape.size(); }
  std::int64_t size() const { return size_; }
  std::span<std::byte> bytes() { return bytes_; }
  std::span<const std::byte> bytes() const { return bytes_; }

  Bits bits(std::int64_t index) const;
  double real(std::int64_t index) const { return to_real(type(), bits(index)); }
  Integer integer(std::int64_t index) const { return to_integer(type(), bits(index)); }
  /// Keeps the low bits that the type holds.
  void set(std::int64_t index, Bits bits);

  Array gather(const Placement& from) const;
  void scatter(const Array& values, const Placement& to);
  /// The same elements under a shape of the same size.
  Array reshaped(const Dims& shape) const;

  /// Compares bits.
  friend bool operator==(const Array& a, const Array& b);

 private:
  TensorInfo info_;
  std::int64_t size_ = 0;
  std::size_t element_bytes_ = 0;
  std::vector<std::byte> bytes_;
};

}  // namespace tercet::conformance
