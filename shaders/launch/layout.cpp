#include "shaders/launch/layout.hpp"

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

std::vector<WorkAxis> work_axes(const Dims& shape) {
  std::vector<WorkAxis> axes;
  for (const std::int64_t extent : shape) axes.push_back({extent});
  return axes;
}

}  // namespace tercet::shaders
