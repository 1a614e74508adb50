#include "api/layouts/pattern.hpp"

#include <algorithm>

#include "core/base/fail.hpp"
#include "core/operators/families.hpp"
#include "tercet/functions.hpp"

namespace tercet::layouts {
namespace {

// "[1, 7]", for an element of an array of this shape.
std::string subscript(const Dims& shape, std::int64_t number) {
  Dims at = shape;
  for (int axis = shape.size() - 1; axis >= 0; number /= shape[axis--])
    at[axis] = number % shape[axis];
  return to_string(at);
}

void expect_shape(std::string_view name, const Tensor& array, const Dims& shape) {
  operators::expect_type(name, array.type(), kIndexTypes);
  if (array.shape() != shape) reject("{} has shape {}; it must be {}", name, array.shape(), shape);
}

void check_offsets(const Pattern& pattern, std::int64_t lines) {
  const Dims shape = joined(pattern.batch(), {lines + 1});
  expect_shape("offsets", pattern.offsets, shape);
  const HostIndices offsets(pattern.offsets);
  const auto refuse = [&](std::int64_t i, const std::string& rule) {
    reject("offsets{} is {}; it must {}", subscript(shape, i), offsets[i], rule);
  };
  for (std::int64_t first = 0, size = offsets.size(); first < size; first += lines + 1) {
    if (offsets[first] != 0) refuse(first, "be 0");
    for (std::int64_t i = first + 1; i <= first + lines; ++i) {
      if (offsets[i] < offsets[i - 1])
        refuse(i, fmt::format("not be below the one before it, {}", offsets[i - 1]));
      if (offsets[i] > pattern.entries)
        refuse(i, fmt::format("not be above the number of entries, {}", pattern.entries));
    }
    if (offsets[first + lines] != pattern.entries)
      refuse(first + lines, fmt::format("be the number of entries, {}", pattern.entries));
  }
}

void check_compressed(const Pattern& pattern) {
  const bool by_columns = is_by_columns(pattern.layout);
  const Dims extents = pattern.shape_in_blocks();
  const std::int64_t lines = pattern.lines();
  const std::int64_t length = extents[pattern.rank() - (by_columns ? 2 : 1)];
  check_offsets(pattern, lines);
  const Dims shape = joined(pattern.batch(), {pattern.entries});
  expect_shape("indices", pattern.indices, shape);
  operators::expect_same_type("indices", pattern.indices.type(), "offsets", pattern.offsets.type());

  const HostIndices offsets(pattern.offsets);
  const HostIndices indices(pattern.indices);
  const std::string_view unit = has_blocks(pattern.layout) ? "block " : "";
  for (std::int64_t matrix = 0, count = pattern.batch().product(); matrix < count; ++matrix) {
    std::int64_t i = matrix * pattern.entries;
    for (std::int64_t line = 0; line < lines; ++line) {
      const std::int64_t end = matrix * pattern.entries + offsets[matrix * (lines + 1) + line + 1];
      for (std::int64_t before = -1; i < end; before = indices[i++]) {
        if (indices[i] > before && indices[i] < length) continue;
        if (indices[i] < 0 || indices[i] >= length) {
          reject("indices{} is {}, but there are {} {}{}", subscript(shape, i), indices[i], length,
                 unit, by_columns ? "rows" : "columns");
        }
        reject("indices{} is {}, after {} in {}{} {}; they must rise. sparse_coo() takes any order",
               subscript(shape, i), indices[i], before, unit, by_columns ? "column" : "row", line);
      }
    }
  }
}

bool check_coordinates(const Pattern& pattern) {
  expect_shape("indices", pattern.indices, {pattern.rank(), pattern.entries});
  const HostIndices indices(pattern.indices);
  bool rises = true;
  for (std::int64_t entry = 0, before = -1; entry < pattern.entries; ++entry) {
    std::int64_t place = 0;
    for (int axis = 0; axis < pattern.rank(); ++axis) {
      const std::int64_t index = indices[axis * pattern.entries + entry];
      if (index < 0 || index >= pattern.shape[axis]) {
        reject("indices[{}, {}] is {}, but axis {} has extent {}", axis, entry, index, axis,
               pattern.shape[axis]);
      }
      place = place * pattern.shape[axis] + index;
    }
    rises = rises && place > before;
    before = place;
  }
  return rises;
}

}  // namespace

bool has_blocks(Layout layout) {
  return layout == Layout::SparseBsr || layout == Layout::SparseBsc;
}
bool is_by_columns(Layout layout) {
  return layout == Layout::SparseCsc || layout == Layout::SparseBsc;
}
bool is_compressed(Layout layout) {
  return layout == Layout::SparseCsr || layout == Layout::SparseCsc || has_blocks(layout);
}
bool is_sparse(Layout layout) { return layout == Layout::Sparse || is_compressed(layout); }

Dims Pattern::shape_in_blocks() const {
  Dims extents = shape;
  if (!has_blocks(layout)) return extents;
  extents[rank() - 2] /= block[0];
  extents[rank() - 1] /= block[1];
  return extents;
}

Dims Pattern::value_axes() const { return joined(joined(batch(), {entries}), block); }

Pattern Pattern::on_host() const {
  Pattern host = *this;
  for (Tensor* array : {&host.offsets, &host.indices}) {
    if (array->defined()) *array = contiguous(array->to(Device()));
  }
  return host;
}

bool check_pattern(const Pattern& pattern) {
  if (pattern.layout == Layout::Sparse) return check_coordinates(pattern);
  if (pattern.layout == Layout::Jagged) check_offsets(pattern, pattern.shape[0]);
  if (is_compressed(pattern.layout)) check_compressed(pattern);
  return true;
}

HostIndices::HostIndices(const Tensor& tensor) : tensor_(tensor) {
  if (tensor.type() == DataType::Int64) wide_ = tensor.data<std::int64_t>().data();
  if (tensor.type() == DataType::Int32) narrow_ = tensor.data<std::int32_t>().data();
}

HostIndices::HostIndices(const Dims& shape, std::int64_t most)
    : HostIndices(Tensor::empty({most <= INT32_MAX ? DataType::Int32 : DataType::Int64, shape})) {}

std::int64_t longest_line(const HostIndices& offsets) {
  std::int64_t longest = 0;
  for (std::int64_t line = 0, lines = offsets.size() - 1; line < lines; ++line)
    longest = std::max(longest, offsets[line + 1] - offsets[line]);
  return longest;
}

Dims joined(Dims a, const Dims& b) {
  for (const std::int64_t value : b) a.push_back(value);
  return a;
}

}  // namespace tercet::layouts
