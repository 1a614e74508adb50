#include <algorithm>

#include "core/base/fail.hpp"
#include "tercet/kernel.hpp"

namespace tercet {

Window Window::split(std::int64_t part, std::int64_t parts) const {
  if (part < 0 || part >= parts) reject("split: there is no part {} of {}", part, parts);
  const auto boundary = [&](std::int64_t index) {
    return begin + index * (size() / parts) + std::min(index, size() % parts);
  };
  return {boundary(part), boundary(part + 1)};
}

}  // namespace tercet
