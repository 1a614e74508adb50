// Running totals.
#include <limits>

#include "conformance/cases/case_list.hpp"

namespace tercet::conformance {
namespace {

using enum DataType;

void add_each_way(CaseList& list, const std::string& label, int axis, const Input& x) {
  list.add(CumulativeSum{axis}, label, {x});
  list.add(CumulativeSum{axis, true, false}, label + "_exclusive", {x}, Spacing::Dense);
  list.add(CumulativeSum{axis, false, true}, label + "_reverse", {x});
  list.add(CumulativeSum{axis, true, true}, label + "_exclusive_reverse", {x});
}

void add_scan_values(CaseList& list, DataType type) {
  const Input x{{type, {19, 43}}, between(-2, 3)};
  add_each_way(list, "rows", 1, x);
  add_each_way(list, "columns", 0, x);
  if (!kFloats.contains(type)) return;
  using Limits = std::numeric_limits<double>;
  const std::vector<Bits> specials =
      bits_of(type, {Limits::infinity(), -Limits::infinity(), Limits::quiet_NaN()});
  add_each_way(list, "not_finite", 1, {x.info, sprinkled(x.fill, specials, 29)});
}

void add_scan_shapes(CaseList& list, DataType type) {
  const auto x = [&](const Dims& shape, Spacing spacing = Spacing::Dense) {
    return Input{{type, shape}, between(-2, 3), spacing};
  };
  for (int axis = -kMaxRank; axis < 0; ++axis) {
    list.add(CumulativeSum{axis, axis % 2 == 0, axis % 3 == 0}, fmt::format("rank_8_axis_{}", axis),
             {x({3, 2, 5, 1, 2, 2, 3, 7})});
  }
  for (const Spacing spacing : kViewSpacings) {
    for (const int axis : {1, 2}) {
      list.add(CumulativeSum{axis}, fmt::format("{}_axis_{}", label_of(spacing), axis),
               {x({3, 17, 36}, spacing)});
    }
  }
  for (const Dims& shape : std::vector<Dims>{{1}, {2101, 2}, {3, 1027}, {0, 5}, {5, 0}}) {
    list.add(CumulativeSum{-1}, label_of(shape), {x(shape)});
  }
}

void add_long_scans(CaseList& list) {
  add_each_way(list, "long_rows", 1, {{Int64, {2, 33'001}}, any_bits()});
  add_each_way(list, "long_columns", 0, {{Int16, {2101, 18}}, any_bits()});
  list.add(CumulativeSum{}, "three_levels", {{{Int32, {300'007}}, any_bits()}});
  // Equal terms round the same way time after time, which a plain running total does not survive.
  const Fill tenths = cycle(bits_of(Float, {0.1}));
  list.add(CumulativeSum{}, "long_row_of_equal_terms", {{{Float, {70'001}}, tenths}});
  list.add(CumulativeSum{}, "long_columns_of_equal_terms", {{{Float, {2040, 16}}, tenths}});
  list.add(CumulativeSum{}, "long_row", {{{Double, {33'001}}, between(-2, 3)}});
  for (const DataType type : kHalfFloats.members()) {
    list.add(CumulativeSum{}, "wide_accumulator", {{{type, {33'001}}, between(0.5, 1)}});
  }
}

}  // namespace

void add_scan_cases(CaseList& list) {
  for (const DataType type : accepted_types(CumulativeSum{}, {{3}})) add_scan_values(list, type);
  for (const DataType type : kEachWidth) add_scan_shapes(list, type);
  add_long_scans(list);
}

}  // namespace tercet::conformance
