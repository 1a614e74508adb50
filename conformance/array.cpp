#include "conformance/array.hpp"

#include <algorithm>
#include <cstring>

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
      element_bytes_(size_of(info.type)),
      bytes_(size_ * element_bytes_) {}

Array::Array(const Tensor& tensor) : Array(tensor.info()) {
  const Tensor host = contiguous(tensor.to(Device()));
  std::copy_n(host.bytes().begin(), bytes_.size(), bytes_.begin());
}

Tensor Array::to_tensor(const Device& device) const {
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

Array Array::gather(const Placement& from) const {
  Array values(TensorInfo{type(), from.shape});
  from.for_each([&](std::int64_t index, std::int64_t at) { values.set(index, bits(at)); });
  return values;
}

void Array::scatter(const Array& values, const Placement& to) {
  to.for_each([&](std::int64_t index, std::int64_t at) { set(at, values.bits(index)); });
}

Array Array::reshaped(const Dims& shape) const {
  Array same = *this;
  same.info_.shape = shape;
  return same;
}

bool operator==(const Array& a, const Array& b) {
  return a.info_ == b.info_ &&
         (a.size_ == 0 || std::memcmp(a.bytes_.data(), b.bytes_.data(), a.bytes_.size()) == 0);
}

}  // namespace tercet::conformance
