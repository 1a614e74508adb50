// Gathers and scatters. Indices are random and of both signs, so a scatter's often repeat.
#include <cmath>
#include <limits>

#include "conformance/cases/case_list.hpp"

namespace tercet::conformance {
namespace {

Input values(DataType type, const Dims& shape, Spacing spacing = Spacing::Dense) {
  return {{type, shape}, any_bits(), spacing};
}

// Element i is an index along an axis of `extents[i % extents.size()]`.
Input indices(const Dims& shape, const Dims& extents, Spacing spacing = Spacing::Dense,
              DataType type = DataType::Int64) {
  const auto fill = [extents](Array& array, Random& random) {
    for (std::int64_t i = 0; i < array.size(); ++i) {
      const std::int64_t extent = extents[static_cast<int>(i % extents.size())];
      array.set(i, static_cast<Bits>(random.below(2 * extent) - extent));
    }
  };
  return {{type, shape}, fill, spacing};
}

void add_each_operator(CaseList& list, DataType type, std::string_view label, Spacing spacing) {
  const Input data = values(type, {5, 4, 37}, spacing);
  const Input elements = indices({4, 7, 35}, {4}, spacing, DataType::Int32);
  const Input pairs = indices({3, 9, 2}, {4}, spacing);
  list.add(Gather{1}, label, {data, indices({2, 3}, {4}, spacing)});
  list.add(GatherElements{-2}, label, {data, elements});
  list.add(GatherNd{}, label, {data, pairs});
  list.add(ScatterElements{-2}, label, {data, elements, values(type, {4, 7, 35}, spacing)});
  list.add(ScatterNd{}, label, {data, pairs, values(type, {3, 9, 37}, spacing)});
}

void add_gather_shapes(CaseList& list, DataType type) {
  const auto add = [&](std::string_view label, const Dims& shape, int axis, const Dims& picks) {
    list.add(Gather{axis}, label, {values(type, shape), indices(picks, {shape[axis]})},
             Spacing::Dense);
  };
  add("embedding", {50, 384}, 0, {2, 150});
  add("channel_shuffle", {2, 12, 7, 7}, 1, {12});
  add("last_axis", {300, 9}, 1, {3});
  add("short_rows", {100, 3}, 0, {700});
  add("scalar_index", {3, 4, 5}, 1, {});
  add("to_scalar", {9}, 0, {});
  add("no_indices", {3, 4}, 0, {0});
  add("empty_rows", {3, 0}, 0, {2});
  add("rank_8", {2, 2, 3, 2, 2, 3}, 2, {2, 2, 3});
  list.add(GatherElements{}, "long", {values(type, {999}), indices({9001}, {999})});
  list.add(GatherNd{}, "elements", {values(type, {3, 11, 5}), indices({300, 3}, {3, 11, 5})});
  list.add(GatherNd{}, "one_tuple", {values(type, {3, 11}), indices({2}, {3, 11})});
  list.add(GatherNd{2}, "batches", {values(type, {2, 3, 7, 19}), indices({2, 3, 4, 1}, {7})});
}

void add_scatter_shapes(CaseList& list, DataType type, ScatterOp op, std::string_view name,
                        const Fill& fill) {
  const auto add = [&](const Operator& scatter, std::string_view label, const Dims& shape,
                       const Input& places, const Dims& updates) {
    list.add(scatter, fmt::format("{}_{}", name, label),
             {{{type, shape}, fill}, places, {{type, updates}, fill}});
  };
  add(ScatterNd{op}, "rows", {20, 133}, indices({31, 1}, {20}), {31, 133});
  add(ScatterNd{op}, "one_row", {4, 3, 64}, indices({2}, {4, 3}), {64});
  add(ScatterNd{op}, "few_of_many", {70, 90}, indices({17, 2}, {3, 2}), {17});
  add(ScatterNd{op}, "no_updates", {4, 3}, indices({0, 1}, {4}), {0, 3});
  add(ScatterElements{1, op}, "last_axis", {90, 11}, indices({89, 13}, {11}), {89, 13});
  add(ScatterElements{0, op}, "first_axis", {9, 300}, indices({30, 290}, {9}), {30, 290});
  add(ScatterElements{1, op}, "broadcast_indices", {3, 6, 40},
      indices({3, 8, 40}, {6}, Spacing::Broadcast), {3, 8, 40});
}

// Values whose sums and products are neither subnormal nor, if complex, inexact.
Fill tame(DataType type) {
  if (kComplex.contains(type)) return one_of(bits_of(real_type_of(type), {-2, -1, 1, 2}));
  return type == DataType::Bool ? any_bits() : between(0.5, 1.5);
}

void add_combining(CaseList& list) {
  using enum DataType;
  struct Way {
    ScatterOp op;
    std::string_view name;
    std::vector<DataType> types;  // Each is one more shader, so not all.
  };
  for (const auto& [op, name, types] : {
           Way{ScatterOp::Add, "add", {Float, Float16, Int8, Bool, Double, Complex128}},
           Way{ScatterOp::Multiply, "multiply", {Float, Int64, Complex64}},
           Way{ScatterOp::Min, "min", {Float, Int16, Bool}},
           Way{ScatterOp::Max, "max", {Float, BFloat16, Uint32}},
       }) {
    for (const DataType type : types) {
      if (type == Complex64) {
        const Input x{{type, {40}}, tame(type)};
        list.add(ScatterElements{0, op}, name, {x, indices({40}, {40}), x});
      } else {
        add_scatter_shapes(list, type, op, name, tame(type));
      }
    }
    if (op != ScatterOp::Min && op != ScatterOp::Max) continue;
    const double infinity = std::numeric_limits<double>::infinity();
    const Input specials{{Float, {500}}, one_of(bits_of(Float, {0.0, -0.0, 1, -infinity, NAN}))};
    list.add(ScatterElements{0, op}, fmt::format("{}_specials", name),
             {specials, indices({500}, {500}), specials});
  }
}

}  // namespace

void add_indexing_cases(CaseList& list) {
  for (const DataType type : kAllTypes.members())
    add_each_operator(list, type, "rank_3", Spacing::Dense);
  for (const Spacing spacing : kViewSpacings) {
    for (const DataType type : {DataType::Uint8, DataType::Float})
      add_each_operator(list, type, label_of(spacing), spacing);
  }
  for (const DataType type : kEachWidth) {
    add_gather_shapes(list, type);
    add_scatter_shapes(list, type, ScatterOp::Replace, "replace", any_bits());
  }
  add_combining(list);

  // More updates of one element than an invocation's loop may take.
  const Input terms{{DataType::Float, {70001}}, between(-1, 1)};
  list.add(ScatterElements{0, ScatterOp::Add}, "all_into_one",
           {{{DataType::Float, {1}}, between(-1, 1)}, indices({70001}, {1}), terms});
}

}  // namespace tercet::conformance
