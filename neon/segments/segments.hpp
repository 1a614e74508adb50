// Reading offsets and positions, which no kernel trusts.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "core/backend.hpp"

namespace tercet::neon {

/// A vector of int32 or int64, whose elements outside [0, most] read as `most`.
class IndexVector {
 public:
  IndexVector() = default;
  IndexVector(const BufferPtr& buffer, const View& view, std::int64_t most)
      : first_(buffer->host_data() + view.offset * size_of(view.type)),
        stride_(view.strides[0]),
        most_(most),
        is_wide_(view.type == DataType::Int64) {}

  [[gnu::always_inline]] std::int64_t operator[](std::int64_t i) const {
    const std::int64_t given = is_wide_ ? *address<std::int64_t>(i) : *address<std::int32_t>(i);
    return static_cast<std::int64_t>(std::min<std::uint64_t>(given, most_));
  }

  bool is_wide() const { return is_wide_; }
  bool is_packed() const { return stride_ == 1; }
  /// For a loop that has looked at is_wide().
  template <class Index>
  [[gnu::always_inline]] const Index* address(std::int64_t i) const {
    return reinterpret_cast<const Index*>(first_) + i * stride_;
  }

 private:
  const std::byte* first_ = nullptr;
  std::int64_t stride_ = 0;
  std::uint64_t most_ = 0;
  bool is_wide_ = false;
};

/// The first number in `range` for which `holds` is false, if it is true for all before that.
template <class Predicate>
std::int64_t first_failing(Window range, const Predicate& holds) {
  while (range.begin < range.end) {
    const std::int64_t middle = range.begin + range.size() / 2;
    range = holds(middle) ? Window{middle + 1, range.end} : Window{range.begin, middle};
  }
  return range.begin;
}

struct Segments {
  IndexVector offsets;
  std::int64_t count;

  [[gnu::always_inline]] Window entries_of(std::int64_t segment) const {
    const std::int64_t begin = offsets[segment];
    return {begin, std::max(begin, offsets[segment + 1])};
  }

  /// The last that starts at or before `entry`, or else the first.
  std::int64_t holding(std::int64_t entry) const {
    return first_failing({1, count}, [&](std::int64_t s) { return offsets[s] <= entry; }) - 1;
  }
};

}  // namespace tercet::neon
