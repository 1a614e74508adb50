// Shapes, strides and lists of axes.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>

#pragma GCC visibility push(default)
namespace tercet {

/// The most axes of a tensor.
inline constexpr int kMaxRank = 8;

/// Up to kMaxRank integers, one per axis, outermost first. Growing past that throws.
class Dims {
 public:
  Dims() = default;
  Dims(std::initializer_list<std::int64_t> values)
      : Dims(std::span(values.begin(), values.size())) {}
  explicit Dims(std::span<const std::int64_t> values);

  /// `size` copies of `value`.
  static Dims filled(int size, std::int64_t value);

  /// These are as in std::vector, but indices are ints, and are not checked.
  int size() const { return size_; }
  bool empty() const { return size_ == 0; }
  std::int64_t operator[](int index) const { return values_[index]; }
  std::int64_t& operator[](int index) { return values_[index]; }
  std::int64_t back() const { return values_[size_ - 1]; }
  std::int64_t& back() { return values_[size_ - 1]; }
  const std::int64_t* begin() const { return values_.data(); }
  const std::int64_t* end() const { return values_.data() + size_; }
  std::int64_t* begin() { return values_.data(); }
  std::int64_t* end() { return values_.data() + size_; }

  void push_back(std::int64_t value) { insert(size_, value); }
  void insert(int index, std::int64_t value);
  void erase(int index);

  /// The values in [from, to).
  Dims slice(int from, int to) const { return Dims(std::span(begin() + from, begin() + to)); }

  /// The product of the values; 1 if there are none.
  std::int64_t product() const;

  friend bool operator==(const Dims& a, const Dims& b) {
    return std::equal(a.begin(), a.end(), b.begin(), b.end());
  }

 private:
  std::array<std::int64_t, kMaxRank> values_{};
  int size_ = 0;
};

/// "[2, 3]".
std::string to_string(const Dims& dims);

}  // namespace tercet
#pragma GCC visibility pop
