// Dense values on the host, in which cases, the reference and results are held.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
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
  /// All bits zero, or empty strings.
  explicit Array(const TensorInfo& info);
  /// The values of any view on any device.
  explicit Array(const Tensor& tensor);

  Tensor to_tensor(const Device& device = {}) const;

  const TensorInfo& info() const { return info_; }
  DataType type() const { return info_.type; }
  const Dims& shape() const { return info_.shape; }
  int rank() const { return info_.shape.size(); }
  std::int64_t size() const { return size_; }
  /// Strings have none.
  std::span<std::byte> bytes() { return bytes_; }
  std::span<const std::byte> bytes() const { return bytes_; }

  // These four are for real numbers and bools.
  Bits bits(std::int64_t index) const;
  double real(std::int64_t index) const { return to_real(type(), bits(index)); }
  Integer integer(std::int64_t index) const { return to_integer(type(), bits(index)); }
  /// Keeps the low bits that the type holds.
  void set(std::int64_t index, Bits bits);

  std::string& text(std::int64_t index) { return texts_[index]; }
  const std::string& text(std::int64_t index) const { return texts_[index]; }

  /// Complex numbers as real ones, in a matrix with a column for each part. Any other array as it
  /// is.
  Array parts() const;
  /// The inverse, for an array of `info`.
  static Array from_parts(const TensorInfo& info, Array parts);

  // These three are for any type.
  void copy_element(std::int64_t index, const Array& from, std::int64_t from_index);
  bool has_same_bits(std::int64_t index, const Array& other) const;
  std::string describe(std::int64_t index) const;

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
  std::vector<std::string> texts_;
};

}  // namespace tercet::conformance
