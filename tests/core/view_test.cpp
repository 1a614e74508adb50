#include "core/tensor/view.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <random>
#include <vector>

namespace tercet {
namespace {

std::vector<std::int64_t> positions(const View& view) {
  std::vector<std::int64_t> all(view.size(), view.offset);
  for (std::int64_t index = 0; index < view.size(); ++index) {
    std::int64_t rest = index;
    for (int axis = view.rank() - 1; axis >= 0; --axis) {
      all[index] += rest % view.shape[axis] * view.strides[axis];
      rest /= view.shape[axis];
    }
  }
  return all;
}

View random_view(std::mt19937& random) {
  Dims shape = Dims::filled(static_cast<int>(random() % 6), 0);
  for (std::int64_t& extent : shape) extent = 1 + random() % 4;
  View view = View::dense({DataType::Float, shape});
  for (int axis = 0; axis < view.rank(); ++axis) {
    const std::int64_t extent = shape[axis];
    switch (random() % 8) {
      case 0: view = sliced(view, axis, extent - 1, extent, -1); break;
      case 1: view = sliced(view, axis, 0, (extent + 1) / 2, 2); break;
      case 2: view.strides[axis] = 0; break;
    }
  }
  Dims order = shape;
  std::iota(order.begin(), order.end(), 0);
  if (random() % 3 == 0) std::shuffle(order.begin(), order.end(), random);
  return permuted(view, order);
}

Dims random_factors(std::int64_t count, std::mt19937& random) {
  Dims shape;
  for (int tries = 0; tries < 6; ++tries) {
    const std::int64_t factor = 1 + random() % 6;
    if (count % factor != 0) continue;
    shape.push_back(factor);
    count /= factor;
  }
  shape.push_back(count);
  return shape;
}

// The only strides that could work are the steps to each axis's second element.
View only_candidate(const std::vector<std::int64_t>& wanted, const Dims& shape) {
  View view = View::dense({DataType::Float, shape});
  view.offset = wanted[0];
  for (int axis = 0; axis < view.rank(); ++axis) {
    if (shape[axis] > 1) view.strides[axis] = wanted[view.strides[axis]] - wanted[0];
  }
  return view;
}

TEST(View, ReshapeIsAViewExactlyWhenStridesCanExpressIt) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 3000; ++trial) {
    const View view = random_view(random);
    const Dims shape = random_factors(view.size(), random);
    const std::vector<std::int64_t> wanted = positions(view);
    const std::optional<View> result = reshaped(view, shape);
    ASSERT_EQ(result.has_value(), positions(only_candidate(wanted, shape)) == wanted) << trial;
    ASSERT_EQ(positions(result.value_or(view)), wanted) << trial;
  }
}

TEST(View, CoalescingKeepsEachViewsOrder) {
  std::mt19937 random(2);
  for (int trial = 0; trial < 1000; ++trial) {
    const View view = random_view(random);
    std::array views{view, View::dense(view.info())};
    const int left = coalesce(views, 0, view.rank());
    ASSERT_EQ(left, views[0].rank());
    ASSERT_EQ(positions(views[0]), positions(view)) << trial;
    ASSERT_TRUE(views[1].is_contiguous());
    ASSERT_EQ(left <= 1 && views[0].is_contiguous(), view.is_contiguous()) << trial;
  }
}

TEST(View, FootprintSpansTheLowestToTheHighestElement) {
  std::mt19937 random(3);
  for (int trial = 0; trial < 1000; ++trial) {
    const View view = random_view(random);
    const std::vector<std::int64_t> all = positions(view);
    ASSERT_EQ(footprint(view).begin, *std::min_element(all.begin(), all.end()));
    ASSERT_EQ(footprint(view).end, *std::max_element(all.begin(), all.end()) + 1);
  }
}

}  // namespace
}  // namespace tercet
