#include "conformance/array.hpp"

#include <algorithm>
#include <cstring>

#include "core/base/fail.hpp"
#include "core/tensor/types.hpp"
#include "tercet/functions.hpp"

namespace tercet::conformance {
namespace {

template <class Word>
Bits load(const std::byte* from) {
  Word word = 0;
  std::memcpy(&word, from, sizeof word);
  return word;
}

template <class Word>
void store(Bits bits, std::byte* to) {
  const auto word = static_cast<Word>(bits);
  std::memcpy(to, &word, sizeof word);
}

}  // namespace

Placement Placement::dense(const Dims& shape) {
  Dims strides = Dims::filled(shape.size(), 1);
  for (int axis = shape.size() - 1; axis > 0; --axis) {
    strides[axis - 1] = strides[axis] * shape[axis];
  }
  return {shape, strides};
}

Array::Array(const TensorInfo& info)
    : info_(info),
      size_(info.shape.product()),
      element_bytes_(info.type == DataType::String ? 0 : size_of(info.type)),
      bytes_(size_ * element_bytes_),
      texts_(info.type == DataType::String ? size_ : 0) {}

Array::Array(const Tensor& tensor) : Array(tensor.info()) {
  if (type() == DataType::String) {
    texts_ = tensor.to_vector<std::string>();
    return;
  }
  const Tensor host = contiguous(tensor.to(Device()));
  std::copy_n(host.bytes().begin(), bytes_.size(), bytes_.begin());
}

Tensor Array::to_tensor(const Device& device) const {
  if (type() == DataType::String) return Tensor::from(texts_, shape());
  return Tensor::from_bytes(bytes_, info_).to(device);
}

Bits Array::bits(std::int64_t index) const {
  const std::byte* from = &bytes_[index * element_bytes_];
  switch (element_bytes_) {
    case 1: return load<std::uint8_t>(from);
    case 2: return load<std::uint16_t>(from);
    case 4: return load<std::uint32_t>(from);
    default: return load<std::uint64_t>(from);
  }
}

void Array::set(std::int64_t index, Bits bits) {
  std::byte* to = &bytes_[index * element_bytes_];
  switch (element_bytes_) {
    case 1: return store<std::uint8_t>(bits, to);
    case 2: return store<std::uint16_t>(bits, to);
    case 4: return store<std::uint32_t>(bits, to);
    default: return store<std::uint64_t>(bits, to);
  }
}

Array Array::parts() const {
  if (!kComplex.contains(type())) return *this;
  Array parts(TensorInfo{real_type_of(type()), {size_, 2}});
  parts.bytes_ = bytes_;
  return parts;
}

Array Array::from_parts(const TensorInfo& info, Array parts) {
  parts.info_ = info;
  if (kComplex.contains(info.type)) {
    parts.size_ /= 2;
    parts.element_bytes_ *= 2;
  }
  return parts;
}

void Array::copy_element(std::int64_t index, const Array& from, std::int64_t from_index) {
  if (type() == DataType::String) {
    texts_[index] = from.texts_[from_index];
  } else if (element_bytes_ <= sizeof(Bits)) {
    set(index, from.bits(from_index));
  } else {
    std::memcpy(&bytes_[index * element_bytes_], &from.bytes_[from_index * element_bytes_],
                element_bytes_);
  }
}

bool Array::has_same_bits(std::int64_t index, const Array& other) const {
  if (type() == DataType::String) return texts_[index] == other.texts_[index];
  if (element_bytes_ <= sizeof(Bits)) return bits(index) == other.bits(index);
  const std::size_t start = index * element_bytes_;
  return std::memcmp(&bytes_[start], &other.bytes_[start], element_bytes_) == 0;
}

std::string Array::describe(std::int64_t index) const {
  if (type() == DataType::String) return quote(texts_[index]);
  if (!kComplex.contains(type())) return conformance::describe(type(), bits(index));
  const Array both = gather({{1}, {1}, index}).parts();
  return fmt::format("({}, {})", both.describe(0), both.describe(1));
}

Array Array::gather(const Placement& from) const {
  Array values(TensorInfo{type(), from.shape});
  from.for_each(
      [&](std::int64_t index, std::int64_t at) { values.copy_element(index, *this, at); });
  return values;
}

void Array::scatter(const Array& values, const Placement& to) {
  to.for_each([&](std::int64_t index, std::int64_t at) { copy_element(at, values, index); });
}

Array Array::reshaped(const Dims& shape) const {
  Array same = *this;
  same.info_.shape = shape;
  return same;
}

bool operator==(const Array& a, const Array& b) {
  return a.info_ == b.info_ && a.texts_ == b.texts_ &&
         (a.bytes_.empty() || std::memcmp(a.bytes_.data(), b.bytes_.data(), a.bytes_.size()) == 0);
}

}  // namespace tercet::conformance
