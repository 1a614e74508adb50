// Suppression of overlapping boxes.
#include "conformance/cases/case_list.hpp"
#include "conformance/cases/special_values.hpp"

namespace tercet::conformance {
namespace {

using enum DataType;

struct Boxes {
  std::string_view label;
  Dims shape;  // Without the corners.
  Fill corners;
  double threshold = 0.5;
  std::int64_t most_kept = INT64_MAX;
  Fill candidates = conditions();
  Spacing spacing = Spacing::Dense;
};

// Of sides up to 2, either corner first.
Fill scattered_over(double field) {
  return [field](Array& boxes, Random& random) {
    for (std::int64_t i = 0; i < boxes.size(); ++i) {
      const double corner =
          i % 4 < 2 ? random.between(0, field) : boxes.real(i - 2) + random.between(-2, 2);
      boxes.set(i, from_real(Float, corner));
    }
  };
}

// Many pairs then have the very same ratio.
Fill on_a_grid(double unit) {
  return each([unit](DataType type, Random& random) {
    return from_real(type, unit * static_cast<double>(random.below(6)));
  });
}

void add(CaseList& list, const Boxes& boxes) {
  Dims corners = boxes.shape;
  corners.push_back(4);
  list.add(SuppressOverlaps{boxes.most_kept}, boxes.label,
           {{{Float, corners}, boxes.corners, boxes.spacing},
            {{Bool, boxes.shape}, boxes.candidates, boxes.spacing},
            {{Float, {}}, cycle(bits_of(Float, {boxes.threshold})), Spacing::Offset}});
}

}  // namespace

void add_suppress_cases(CaseList& list) {
  const Fill all = cycle({1});
  const double third = 1.0F / 3;
  const std::vector<Boxes> cases{
      {"crowded", {3, 67}, scattered_over(2), 0.25},
      {"one_box", {1}, scattered_over(2), 0.5, 1, all},
      {"no_boxes", {2, 0}, scattered_over(2)},
      {"none_kept", {2, 9}, scattered_over(2), 0.5, 0},
      {"few_kept", {2, 3, 41}, scattered_over(4), 0.25, 3},
      {"any_overlap", {2, 99}, scattered_over(9), 0},
      {"negative_threshold", {2, 99}, scattered_over(9), -1},
      {"several_blocks", {2, 1101}, scattered_over(9), 0.25},
      {"limit_in_a_later_block", {1101}, scattered_over(40), 0.25, 400},
      {"few_candidates", {5, 2500}, scattered_over(2), 0.25, 100, sprinkled(cycle({0}), {1}, 97)},
      {"more_kept_than_a_dispatch_meets", {5200}, scattered_over(150), 0.125, INT64_MAX, all},
      {"ratio_at_threshold", {9, 50}, on_a_grid(1), third},
      {"ratio_just_above_threshold", {9, 50}, on_a_grid(1), third - 0x1p-25},
      {"subnormal_areas", {9, 50}, on_a_grid(0x1p-72), third},
      {"special_values", {9, 50}, sprinkled(on_a_grid(1), special_values(Float), 7), 0.25},
  };
  for (const Boxes& boxes : cases) add(list, boxes);
  for (const Spacing spacing : kViewSpacings) {
    add(list, {label_of(spacing), {2, 3, 37}, scattered_over(2), 0.25, 9, conditions(), spacing});
  }
}

}  // namespace tercet::conformance
