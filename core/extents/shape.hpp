// Dims and TensorInfo, with extents that may be symbolic.
#pragma once

#include <array>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>

#include "core/base/fail.hpp"
#include "core/extents/extent.hpp"
#include "tercet/tensor.hpp"

namespace tercet {

/// Its members are those of Dims.
class Shape {
 public:
  Shape() = default;
  Shape(std::initializer_list<Extent> extents)
      : Shape(std::span(extents.begin(), extents.size())) {}
  explicit Shape(std::span<const Extent> extents);
  Shape(const Dims& dims);

  static Shape filled(int size, Extent extent);

  int size() const { return size_; }
  bool empty() const { return size_ == 0; }
  Extent operator[](int index) const { return extents_[index]; }
  Extent& operator[](int index) { return extents_[index]; }
  Extent back() const { return extents_[size_ - 1]; }
  Extent& back() { return extents_[size_ - 1]; }
  const Extent* begin() const { return extents_.data(); }
  const Extent* end() const { return extents_.data() + size_; }
  Extent* begin() { return extents_.data(); }
  Extent* end() { return extents_.data() + size_; }

  void push_back(Extent extent) { insert(size_, extent); }
  void insert(int index, Extent extent);
  void erase(int index);
  Shape slice(int from, int to) const { return Shape(std::span(begin() + from, begin() + to)); }
  Extent product() const;

  // These are as Extent's.
  bool is_fixed() const;
  Dims example() const;
  Dims pinned() const;

  friend bool operator==(const Shape& a, const Shape& b);

 private:
  std::array<Extent, kMaxRank> extents_{};
  int size_ = 0;
};

struct SymbolicInfo {
  DataType type = DataType::Undefined;
  Shape shape{};

  TensorInfo example() const { return {type, shape.example()}; }

  friend bool operator==(const SymbolicInfo&, const SymbolicInfo&) = default;
};

/// It must be Strided.
inline SymbolicInfo symbolic(const TensorInfo& info) { return {info.type, info.shape}; }

/// As for two extents.
bool is_same(std::span<const Extent> a, std::span<const Extent> b);

// These are as in core/tensor/view.hpp.
void check_info(const SymbolicInfo& info);
Extent byte_size(const SymbolicInfo& info);
std::optional<Shape> broadcast_shapes(const Shape& a, const Shape& b);

inline std::string to_string(const Shape& shape) { return to_string(shape.example()); }
inline std::string to_string(const SymbolicInfo& info) { return to_string(info.example()); }

}  // namespace tercet

template <>
struct fmt::formatter<tercet::Extent> : tercet::ToStringFormatter<tercet::Extent> {};
template <>
struct fmt::formatter<tercet::Shape> : tercet::ToStringFormatter<tercet::Shape> {};
template <>
struct fmt::formatter<tercet::SymbolicInfo> : tercet::ToStringFormatter<tercet::SymbolicInfo> {};
