#include "core/extents/shape.hpp"

#include <algorithm>
#include <functional>

#include "core/tensor/view_algebra.hpp"

namespace tercet {

Shape::Shape(std::span<const Extent> extents) {
  check_rank(std::ssize(extents));
  std::ranges::copy(extents, extents_.begin());
  size_ = static_cast<int>(extents.size());
}

Shape::Shape(const Dims& dims) : size_(dims.size()) {
  std::copy(dims.begin(), dims.end(), extents_.begin());
}

Shape Shape::filled(int size, Extent extent) {
  check_rank(size);
  Shape shape;
  shape.size_ = size;
  std::fill(shape.begin(), shape.end(), extent);
  return shape;
}

void Shape::insert(int index, Extent extent) {
  check_rank(size_ + 1);
  std::copy_backward(begin() + index, end(), end() + 1);
  extents_[index] = extent;
  ++size_;
}

void Shape::erase(int index) {
  std::copy(begin() + index + 1, end(), begin() + index);
  --size_;
}

Extent Shape::product() const {
  Extent product = 1;
  for (const Extent extent : *this) product *= extent;
  return product;
}

bool Shape::is_fixed() const { return std::all_of(begin(), end(), std::mem_fn(&Extent::is_fixed)); }

Dims Shape::example() const {
  Dims dims = Dims::filled(size_, 0);
  std::transform(begin(), end(), dims.begin(), std::mem_fn(&Extent::example));
  return dims;
}

Dims Shape::pinned() const {
  for (const Extent extent : *this) extent.pinned();
  return example();
}

// A difference between fixed extents settles it without a guard.
bool operator==(const Shape& a, const Shape& b) {
  const auto may_be_equal = [](Extent x, Extent y) {
    return !x.is_fixed() || !y.is_fixed() || x == y;
  };
  return std::equal(a.begin(), a.end(), b.begin(), b.end(), may_be_equal) &&
         std::equal(a.begin(), a.end(), b.begin());
}

bool is_same(std::span<const Extent> a, std::span<const Extent> b) {
  return std::ranges::equal(a, b, [](Extent x, Extent y) { return is_same(x, y); });
}

void check_info(const SymbolicInfo& info) {
  check_info(info.example());
  if (info.shape.is_fixed()) return;
  // These hold in the example, and are compared for their guards.
  Extent count = 1;
  for (const Extent extent : info.shape) count *= extent < 0 ? extent : std::max<Extent>(extent, 1);
  static_cast<void>(count <= kMaxElements);
}

Extent byte_size(const SymbolicInfo& info) { return info.shape.product() * size_of(info.type); }

std::optional<Shape> broadcast_shapes(const Shape& a, const Shape& b) {
  return view_algebra::broadcast_shapes(a, b);
}

}  // namespace tercet
