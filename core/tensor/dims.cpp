#include "tercet/dims.hpp"

#include <fmt/format.h>

#include "core/base/fail.hpp"
#include "core/tensor/view_algebra.hpp"

namespace tercet {

void check_rank(std::int64_t rank) {
  if (rank < 0) reject("rank {} is negative", rank);
  if (rank > kMaxRank)
    fail(ErrorCode::Unsupported, "rank {} is above the limit, {}", rank, kMaxRank);
}

Dims::Dims(std::span<const std::int64_t> values) {
  check_rank(std::ssize(values));
  std::copy(values.begin(), values.end(), values_.begin());
  size_ = static_cast<int>(values.size());
}

Dims Dims::filled(int size, std::int64_t value) {
  check_rank(size);
  Dims dims;
  dims.values_.fill(value);
  dims.size_ = size;
  return dims;
}

void Dims::insert(int index, std::int64_t value) {
  check_rank(size_ + 1);
  std::copy_backward(begin() + index, end(), end() + 1);
  values_[index] = value;
  ++size_;
}

void Dims::erase(int index) {
  std::copy(begin() + index + 1, end(), begin() + index);
  --size_;
}

std::int64_t Dims::product() const {
  // Unsigned, so that a shape that has not been checked yet cannot overflow.
  std::uint64_t product = 1;
  for (const std::int64_t value : *this) product *= static_cast<std::uint64_t>(value);
  return static_cast<std::int64_t>(product);
}

std::string to_string(const Dims& dims) {
  return fmt::format("[{}]", fmt::join(dims.begin(), dims.end(), ", "));
}

}  // namespace tercet
