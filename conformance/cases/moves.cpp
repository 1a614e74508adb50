// Select, where, copy, concat and the views: the operators that only move bits.
#include <limits>

#include "conformance/cases/case_list.hpp"
#include "conformance/cases/special_values.hpp"

namespace tercet::conformance {
namespace {

constexpr std::int64_t kBeforeFirst = std::numeric_limits<std::int64_t>::min();

Input data(DataType type, const Dims& shape, Spacing spacing = Spacing::Dense) {
  return {{type, shape}, any_bits(), spacing};
}

Input condition(const Dims& shape, DataType type = DataType::Bool,
                Spacing spacing = Spacing::Dense) {
  return {{type, shape}, conditions(), spacing};
}

void add_each_type(CaseList& list, DataType type) {
  // The side not chosen holds infinities and NaNs, and the chosen one -0 and signalling NaNs.
  const Input specials{{type, {7, 293}},
                       type == DataType::String || kNarrowTypes.contains(type)
                           ? any_bits()
                           : one_of(special_values(type))};
  list.add(Select{}, "specials", {condition({7, 293}, DataType::Uint8), specials, specials});
  list.add(Where{}, "specials", {condition({7, 293}), specials, specials}, Spacing::Dense);
  list.add(Copy{}, "specials", {specials});

  const Input x = data(type, {3, 1, 5, 7});
  list.add(Concat{2}, "inner_axis", {x, data(type, {3, 1, 2, 7})});
  list.add(Reshape{{5, -1}}, "inferred_extent", {x});
  list.add(Transpose{{2, 0, 3, 1}}, "rank_4", {x});
  list.add(Slice{-1, 1, 6, 2}, "every_second", {x});
  list.add(Expand{{2, 1, 4, 1, 7}}, "both_ways", {x});
  list.add(Squeeze{}, "all", {x});
  list.add(Unsqueeze{{-1, 1}}, "two_axes", {x});
}

void add_select_shapes(CaseList& list, DataType type) {
  for (const Dims& shape : std::vector<Dims>{
           {}, {1}, {0, 3}, {3, 0}, {67}, {67, 1}, {67, 3}, {17, 17}, {5, 64}, {4, 3, 4099}}) {
    const Input x = data(type, shape);
    list.add(Select{}, label_of(shape), {condition(shape), x, x});
    if (shape.size() < 2) continue;
    for (const Spacing spacing : {Spacing::Dense, Spacing::Offset}) {
      list.add(Select{}, fmt::format("slices_of_{}_{}", label_of(shape), label_of(spacing)),
               {condition({shape[0]}), x, x}, spacing);
    }
  }
  const Dims shape{5, 3, 37};
  for (const Spacing spacing : kViewSpacings) {
    list.add(
        Select{}, label_of(spacing),
        {condition(shape, DataType::Bool, spacing), data(type, shape), data(type, shape, spacing)});
  }
}

void add_where_shapes(CaseList& list, DataType type) {
  const std::vector<std::array<Dims, 3>> triples{
      {{{2, 3, 37}, {3, 37}, {37}}}, {{{37}, {2, 3, 37}, {3, 1}}}, {{{3, 1}, {}, {2, 3, 37}}},
      {{{17}, {17, 17}, {17, 17}}},  {{{}, {1027}, {1027}}},       {{{1027}, {}, {}}},
      {{{5, 1, 1}, {7, 1}, {9}}},    {{{1}, {0, 3}, {3}}}};
  for (const auto& [c, x, y] : triples) {
    list.add(Where{}, fmt::format("{}_{}_{}", label_of(c), label_of(x), label_of(y)),
             {condition(c), data(type, x), data(type, y)});
  }
}

void add_copies(CaseList& list, DataType type) {
  for (const Spacing spacing : kViewSpacings) {
    const Input x = data(type, {3, 37, 70}, spacing);
    list.add(Copy{}, label_of(spacing), {x}, Spacing::Dense);
    list.add(Reshape{{111, 2, 35}}, label_of(spacing), {x});
  }
  list.add(Transpose{}, "large_matrix", {data(type, {259, 517})}, Spacing::Dense);
  // Parts of odd length end inside a word of the output.
  list.add(Concat{-1}, "odd_parts",
           {data(type, {5, 1}), data(type, {5, 0}), data(type, {5, 3}, Spacing::Reversed),
            data(type, {5, 67})});
  list.add(Concat{0}, "outer_axis", {data(type, {1, 7}), data(type, {2, 7}), data(type, {9, 7})});
}

void add_view_edges(CaseList& list) {
  const Input x = data(DataType::Float, {5, 1, 11});
  list.add(Slice{2, -1, kBeforeFirst, -3}, "backwards", {x});
  list.add(Slice{0, -100, 100}, "clamped", {x});
  list.add(Slice{2, 100, -4, -1}, "clamped_backwards", {x});
  list.add(Slice{0, 3, 2}, "to_nothing", {x});
  list.add(Squeeze{{-2}}, "negative_axis", {x});
  list.add(Expand{{0, 11}}, "to_nothing", {x});
  list.add(Concat{1}, "one_part", {x});
  list.add(Unsqueeze{{0}}, "scalar", {data(DataType::Float, {})});
  list.add(Reshape{}, "to_scalar", {data(DataType::Float, {1, 1})});
  list.add(Transpose{{7, 0, 5, 2, 3, 6, 1, 4}}, "rank_8",
           {data(DataType::Float, {2, 3, 2, 3, 2, 2, 3, 5})});
}

}  // namespace

void add_move_cases(CaseList& list) {
  for (const DataType type : kAllTypes.members()) add_each_type(list, type);
  std::vector<DataType> widths(kEachWidth.begin(), kEachWidth.end());
  widths.insert(widths.end(), {DataType::Complex128, DataType::String});
  for (const DataType type : widths) {
    add_select_shapes(list, type);
    add_where_shapes(list, type);
    add_copies(list, type);
  }
  add_view_edges(list);

  // More than 65,535 groups of 64 invocations, with four elements for each.
  constexpr std::int64_t kSide = 4099;
  const Input row = data(DataType::Float, {1, kSide});
  list.add(Where{}, "more_than_65535_groups", {condition({kSide, 1}), row, row});
}

}  // namespace tercet::conformance
