#include "shaders/launch/parameters.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <utility>

namespace tercet::shaders {
namespace {

// A divisor above every index.
constexpr std::int64_t kEndless = std::int64_t{1} << 31;

// Granlund and Montgomery's division by a multiplication and a shift.
void append_divisor(std::vector<std::uint32_t>& words, std::uint64_t divisor) {
  const int shift = static_cast<int>(std::bit_width(divisor - 1));
  words.push_back((((std::uint64_t{1} << shift) - divisor) << 32) / divisor + 1);
  words.push_back(shift);
}

// The extent of `axis`, and how far the index jumps, beyond its usual step, when that axis wraps.
void append_wrap(std::vector<std::uint32_t>& words, const View& view, int axis) {
  append_divisor(words, axis > 0 ? view.shape[axis] : kEndless);
  words.push_back(axis > 0 ? view.strides[axis - 1] - view.shape[axis] * view.strides[axis] : 0);
}

}  // namespace

void Parameters::add(std::string name, std::int64_t value) {
  entries_.push_back({std::move(name), Kind::Word, fixed_.size()});
  fixed_.push_back(value);
}

void Parameters::add_pair(std::string name, std::uint64_t value) {
  entries_.push_back({std::move(name), Kind::Pair, fixed_.size()});
  fixed_.push_back(value);
  fixed_.push_back(value >> 32);
}

void Parameters::add_divisor(std::string name, std::int64_t divisor) {
  entries_.push_back({std::move(name), Kind::Pair, fixed_.size()});
  append_divisor(fixed_, divisor);
}

void Parameters::add_count(const std::string& name, std::int64_t count) {
  add(name, count);
  add_divisor(name + "_divisor", std::min(count, kEndless));
}

void Parameters::add_axes(std::string name, View view) {
  entries_.push_back({std::move(name), Kind::Axes, fixed_.size()});
  const int innermost = coalesce({&view, 1}, 0, view.rank()) - 1;
  fixed_.push_back(innermost < 0 ? 1 : view.strides[innermost]);
  append_wrap(fixed_, view, innermost);
  fixed_.push_back(tables_.size());
  for (int axis = innermost - 1; axis > 0; --axis) append_wrap(tables_, view, axis);
  fixed_.push_back(tables_.size());
}

std::size_t Parameters::most_axes_words(int rank) { return 6 + 3 * std::max(rank - 2, 0); }

std::string Parameters::declarations() const {
  std::string text = fmt::format("#define PARAMETER_TABLES {}u\n", fixed_.size());
  for (const auto& [name, kind, position] : entries_) {
    text += fmt::format("#define {}(c) ", name);
    switch (kind) {
      case Kind::Word: text += fmt::format("PARAMETER(c, {})\n", position); break;
      case Kind::Pair:
        text +=
            fmt::format("make_uint2(PARAMETER(c, {}), PARAMETER(c, {}))\n", position, position + 1);
        break;
      case Kind::Axes: text += fmt::format("axes_at(c, {}u)\n", position); break;
    }
  }
  return text;
}

std::vector<std::uint32_t> Parameters::words() const {
  std::vector<std::uint32_t> all = fixed_;
  all.insert(all.end(), tables_.begin(), tables_.end());
  return all;
}

}  // namespace tercet::shaders
