#include "shaders/launch/layout.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <numeric>

namespace tercet::shaders {

Dims axes_by_stride(const View& view) {
  Dims order = Dims::filled(view.rank(), 0);
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](int a, int b) {
    return std::abs(view.strides[a]) > std::abs(view.strides[b]);
  });
  return order;
}

double memory_traffic(const View& view) {
  constexpr double kCacheLine = 64;
  const double step = static_cast<double>(std::abs(view.strides.back())) * size_of(view.type);
  return view.size() * std::min(step, kCacheLine);
}

bool has_aligned_fours(const View& view) {
  for (int axis = 0; axis + 1 < view.rank(); ++axis) {
    if (view.shape[axis] > 1 && view.strides[axis] % 4 != 0) return false;
  }
  return view.strides.back() == 1 && view.shape.back() % 4 == 0 && view.offset % 4 == 0;
}

std::string four_floats_of(const std::string& buffer, const View& view, bool are_whole) {
  return fmt::format("{}#include \"elements/four_floats.shader\" name={} bytes={} whole={:d}\n",
                     view.type == DataType::Float16 ? "#include \"elements/floats.shader\"\n" : "",
                     buffer, size_of(view.type), are_whole);
}

std::vector<WorkAxis> work_axes(const Dims& shape) {
  std::vector<WorkAxis> axes;
  for (const std::int64_t extent : shape) axes.push_back({extent});
  return axes;
}

}  // namespace tercet::shaders
