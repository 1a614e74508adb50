// Tensors: shared handles to typed memory on a device.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "tercet/data_type.hpp"
#include "tercet/device.hpp"
#include "tercet/dims.hpp"
#include "tercet/layout.hpp"

#pragma GCC visibility push(default)
namespace tercet {

/// The most elements in one tensor, and the largest extent of one axis.
inline constexpr std::int64_t kMaxElements = std::int64_t{1} << 40;

/// A tensor's metadata. The default stands for an output that is not yet configured.
struct TensorInfo {
  DataType type = DataType::Undefined;
  Dims shape{};
  Layout layout = Layout::Strided;
  LayoutOptions layout_options{};

  friend bool operator==(const TensorInfo&, const TensorInfo&) = default;
};

/// "float32[2, 3]", or "float32[2, 3] SparseCsr".
std::string to_string(const TensorInfo& info);

/// Copies of a Tensor, and views of it, share its memory. Work on a GPU is queued, and reading a
/// result waits for it. Inside Graph::capture a tensor has a type and a shape, but no values.
class Tensor {
 public:
  /// A handle to nothing: its type is Undefined.
  Tensor() = default;

  /// A contiguous tensor whose values are not set. Strings are empty, and always on the CPU.
  static Tensor empty(const TensorInfo& info, const Device& device = {});

  /// A CPU tensor with a copy of `bytes`, which hold the elements in row-major order.
  static Tensor from_bytes(std::span<const std::byte> bytes, const TensorInfo& info);

  /// A CPU tensor with a copy of `values`, which are in row-major order.
  template <class Range, Element T = typename Range::value_type>
  static Tensor from(const Range& values, const Dims& shape) {
    Tensor tensor = empty_for(std::size(values), {data_type_of<T>(), shape});
    std::copy(std::begin(values), std::end(values), tensor.data<T>().begin());
    return tensor;
  }
  template <Element T>
  static Tensor from(std::initializer_list<T> values, const Dims& shape) {
    return from(std::span(values.begin(), values.size()), shape);
  }

  /// A CPU tensor over the caller's memory, with no copy. `byte_strides` are empty for
  /// contiguous rows. The memory must outlive all uses; `owner` is released after the last.
  static Tensor wrap(void* data, const TensorInfo& info, const Dims& byte_strides = {},
                     std::shared_ptr<void> owner = {});

  // An ONNX model may take or give a sequence, or an optional value. These two stand for them in a
  // Session's inputs and outputs, and are no operands for any function.
  /// The items have one type, which an empty sequence takes from `type`.
  static Tensor sequence(std::vector<Tensor> items, DataType type = DataType::Undefined);
  /// An optional value that is empty. One that is not is just its tensor or sequence.
  static Tensor none();
  bool is_sequence() const;
  bool is_none() const;
  /// Of a sequence.
  std::vector<Tensor> items() const;

  /// False for a default-constructed one, whose type() and info() say Undefined.
  bool defined() const { return state_ != nullptr; }
  TensorInfo info() const;
  DataType type() const;
  Layout layout() const;
  const Dims& shape() const;
  int rank() const;
  /// The number of elements, implicit zeros included.
  std::int64_t size() const;
  /// In elements. A stride is 0 on a broadcast axis and negative on a reversed one. Only a Strided
  /// tensor has any.
  const Dims& strides() const;
  bool is_contiguous() const;
  /// Whether it is a cache that shares its rows with other results of a session, or a view of one.
  bool is_read_only() const;
  /// Where its memory is.
  Device device() const;

  /// A contiguous copy on `device`, or a handle to the same memory if it is there already.
  /// A string tensor stays on the CPU.
  Tensor to(const Device& device) const;

  // The arrays of a layout other than Strided, as in layouts.hpp, with no copy. An operator's
  // result has them coalesced, and so in another order than an unsorted Sparse operand.
  Tensor values() const;
  Tensor indices() const;
  Tensor offsets() const;
  /// The same indices over other values, whose type and dense axes may differ.
  Tensor with_values(const Tensor& values) const;

  /// The memory of a contiguous CPU tensor. It lives as long as any handle to it. A string
  /// tensor has no bytes(); use data<std::string>().
  std::span<std::byte> bytes() const;
  template <Element T>
  std::span<T> data() const {
    return {reinterpret_cast<T*>(bytes_of(data_type_of<T>()).data()),
            static_cast<std::size_t>(size())};
  }

  /// Where element [0, 0, ...] of a CPU tensor lies, contiguous or not. With strides(), which count
  /// elements, this lends the memory to other code, as wrap() borrows it. Null if there is no
  /// element.
  void* address() const;

  /// The elements in row-major order, from any device, view and layout. `T` must be the tensor's
  /// type.
  template <Element T>
  std::vector<T> to_vector() const {
    const Tensor host = readable();
    const std::span<T> values = host.data<T>();
    return {values.begin(), values.end()};
  }

 private:
  friend struct detail::Internal;
  static Tensor empty_for(std::size_t value_count, const TensorInfo& info);
  std::span<std::byte> bytes_of(DataType expected) const;
  Tensor readable() const;

  std::shared_ptr<const detail::TensorState> state_;
};

/// Its type, shape and values: "int8[2, 2] [[1, 2], [3, 4]]". A large one shows each axis's ends.
std::string to_string(const Tensor& tensor);
std::ostream& operator<<(std::ostream& stream, const Tensor& tensor);

}  // namespace tercet
#pragma GCC visibility pop
