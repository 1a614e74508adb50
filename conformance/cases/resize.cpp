// Resizing: every type on a few shapes, and every setting on float32.
#include <cmath>

#include "conformance/cases/case_list.hpp"
#include "core/operators/names.hpp"

namespace tercet::conformance {
namespace {

using enum DataType;
using enum Interpolation;

struct Resizing {
  std::string label;
  Dims x;
  Resize options;
};

Resize cropped(const Dims& shape, std::vector<double> region) {
  return {.shape = shape,
          .coordinates = ResizeCoordinates::CropAndResize,
          .region = std::move(region),
          .outside_value = 7};
}

// Their weights are short binary fractions, so that results of 8 bits are exact.
std::vector<Resizing> exact_resizings() {
  return {
      {"doubled", {2, 2, 5, 19}, {.scales = {1, 1, 2, 2}}},
      {"halved", {1, 2, 6, 70}, {.shape = {1, 2, 3, 35}}},
      {"blocked_by_8", {1, 2, 3, 5, 8}, {.scales = {1, 1, 2, 2, 1}}},
      {"cropped", {2, 9, 17}, cropped({2, 7, 37}, {0, -0.25, -0.125, 1, 1.25, 1})},
  };
}

std::vector<Resizing> shape_resizings() {
  return {
      {"1d", {67}, {.shape = {150}}},
      {"1d_longer_than_its_shuffles", {11001}, {.shape = {33001}}},
      {"rows_only", {2, 5, 67}, {.shape = {2, 12, 67}}},
      {"first_axis_only", {3, 4, 17}, {.shape = {7, 4, 17}}},
      {"from_one_element", {2, 1, 1}, {.shape = {2, 3, 9}}},
      {"narrow", {2, 3, 2}, {.shape = {2, 7, 3}}},
      {"3d", {1, 2, 3, 4, 5}, {.shape = {1, 2, 7, 3, 11}}},
      {"axes_apart", {3, 2, 5, 2}, {.shape = {5, 2, 9, 2}}},
      {"every_axis", {2, 3, 2, 3, 4}, {.shape = {3, 2, 5, 4, 7}}},
      {"middle_axes", {1, 5, 7, 3}, {.shape = {1, 11, 16, 3}}},
      {"odd_lanes", {1, 4, 5, 21}, {.shape = {1, 7, 3, 21}}},
      {"blocked_by_4", {1, 2, 4, 5, 4}, {.shape = {1, 2, 9, 7, 4}}},
      {"blocked_by_16", {1, 1, 3, 5, 16}, {.scales = {1, 1, 2, 2, 1}}},
      {"crop_reversed", {5, 9}, cropped({4, 13}, {1, 0.875, 0, 0.25})},
      {"crop_of_nothing", {5, 9}, cropped({1, 13}, {0, 2, 1, 3})},
      {"unchanged", {2, 5}, {.shape = {2, 5}}},
      {"empty_batch", {0, 3, 5}, {.scales = {1, 2, 2}}},
      {"to_nothing", {3, 5}, {.scales = {1, 0.125}}},
  };
}

// Extents of 4 to 6 and 14 to 49 put positions on ties and whole numbers.
std::vector<Resizing> coordinate_resizings() {
  std::vector<Resizing> all;
  for (int mode = 0; mode < static_cast<int>(ResizeCoordinates::CropAndResize); ++mode) {
    const auto coordinates = static_cast<ResizeCoordinates>(mode);
    const auto add = [&](std::string_view label, Resize options) {
      options.coordinates = coordinates;
      all.push_back({fmt::format("coordinates_{}_{}", mode, label), {4, 14}, std::move(options)});
    };
    add("by_shape", {.shape = {6, 49}});
    add("to_one", {.shape = {1, 4}});
    add("by_scales", {.scales = {0.6F, 2.3F}});
  }
  return all;
}

std::vector<Resizing> filter_resizings() {
  return {
      {"antialias", {2, 23, 67}, {.shape = {2, 7, 19}, .antialias = true}},
      {"antialias_one_way", {9, 20}, {.shape = {20, 9}, .antialias = true}},
      {"antialias_more_taps_than_a_loop", {270, 260}, {.shape = {1, 2}, .antialias = true}},
      {"exclude_outside",
       {5, 9},
       {.shape = {12, 20}, .cubic_coefficient = -0.5F, .exclude_outside = true}},
      {"antialias_excluding",
       {23, 31},
       {.scales = {0.4F, 0.3F}, .exclude_outside = true, .antialias = true}},
  };
}

void add(CaseList& list, Interpolation interpolation, Resizing resizing, DataType type,
         Spacing spacing = Spacing::Dense, const Fill& fill = {}) {
  resizing.options.interpolation = interpolation;
  const Fill usual = interpolation == Nearest ? any_bits() : between(-1, 1);
  list.add(resizing.options, fmt::format("{}_{}", tercet::name_of(interpolation), resizing.label),
           {{{type, resizing.x}, fill ? fill : usual, spacing}});
}

void add_cases_of(CaseList& list, Interpolation interpolation) {
  const Resize model{.shape = {2}, .interpolation = interpolation};
  for (const DataType type : accepted_types(model, {{1}})) {
    for (const Resizing& each : exact_resizings()) add(list, interpolation, each, type);
  }
  for (const Resizing& each : shape_resizings()) add(list, interpolation, each, Float);
  if (interpolation == Nearest) return;
  for (const Resizing& each : coordinate_resizings()) add(list, interpolation, each, Float);
  for (const Resizing& each : filter_resizings()) add(list, interpolation, each, Float);
}

void add_rounding_cases(CaseList& list) {
  for (int rounding = 0; rounding <= static_cast<int>(NearestRounding::Ceil); ++rounding) {
    for (Resizing each : coordinate_resizings()) {
      each.options.rounding = static_cast<NearestRounding>(rounding);
      each.label += fmt::format("_rounding_{}", rounding);
      add(list, Nearest, each, Float);
    }
  }
}

void add_view_cases(CaseList& list, Interpolation interpolation) {
  for (const Spacing spacing : kViewSpacings) {
    const std::string label(label_of(spacing));
    add(list, interpolation, {label, {2, 3, 5, 9}, {.shape = {2, 3, 8, 19}}}, Float16, spacing);
    add(list, interpolation, {label, {4, 5, 3, 2}, {.shape = {7, 9, 3, 2}}},
        interpolation == Nearest ? Int64 : Float, spacing);
  }
}

}  // namespace

void add_resize_cases(CaseList& list) {
  for (const Interpolation interpolation : {Nearest, Linear, Cubic})
    add_cases_of(list, interpolation);
  add_rounding_cases(list);
  add_view_cases(list, Nearest);
  add_view_cases(list, Linear);
  add(list, Linear, {"3d", {3, 4, 5}, {.scales = {2, 2, 2}}}, Uint8);
  // They reach the outputs that weigh them, and no others.
  const Fill non_finite = sprinkled(between(-1, 1), bits_of(Float, {HUGE_VAL, std::nan("")}), 23);
  const Resize corners{.shape = {9, 37}, .coordinates = ResizeCoordinates::AlignCorners};
  add(list, Linear, {"non_finite", {5, 19}, corners}, Float, Spacing::Dense, non_finite);
}

}  // namespace tercet::conformance
