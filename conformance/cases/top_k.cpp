// Top-k, from one element up to a whole sort.
#include "conformance/cases/case_list.hpp"
#include "conformance/cases/special_values.hpp"

namespace tercet::conformance {
namespace {

using enum DataType;

void add_both_ends(CaseList& list, const std::string& label, std::int64_t k, const Input& x) {
  list.add(TopK{k, -1, true}, fmt::format("{}_largest_{}", label, k), {x});
  list.add(TopK{k, -1, false}, fmt::format("{}_smallest_{}", label, k), {x}, Spacing::Dense);
}

void add_values(CaseList& list, DataType type) {
  const TensorInfo info{type, {3, 301}};
  for (const std::int64_t k : {5, 40, 301}) {
    add_both_ends(list, "random", k, {info, any_bits()});
    add_both_ends(list, "specials", k, {info, one_of(special_values(type))});
  }
}

void add_shapes(CaseList& list, DataType type) {
  const auto x = [&](const Dims& shape, Spacing spacing = Spacing::Dense) {
    return Input{{type, shape}, any_magnitude(), spacing};
  };
  const Dims rank_8{3, 2, 5, 1, 2, 2, 3, 7};
  for (int axis = 0; axis < kMaxRank; ++axis) {
    list.add(TopK{(rank_8[axis] + 1) / 2, axis, axis % 2 == 0}, fmt::format("rank_8_axis_{}", axis),
             {x(rank_8)});
  }
  for (const Spacing spacing : kViewSpacings) {
    list.add(TopK{3, 1}, fmt::format("{}_columns", label_of(spacing)), {x({3, 17, 70}, spacing)});
    list.add(TopK{20}, fmt::format("{}_rows", label_of(spacing)), {x({3, 17, 70}, spacing)});
  }
  for (const std::int64_t k : {0, 1, 16, 17, 32, 33, 127, 128, 999}) {
    list.add(TopK{k}, fmt::format("{}_of_1000", k), {x({2, 1000})});
  }
  list.add(TopK{2}, "many_short_rows", {x({2101, 4})});
  list.add(TopK{2}, "no_rows", {x({0, 5})});
  list.add(TopK{0}, "empty_rows", {x({5, 0})});
}

void add_long_rows(CaseList& list) {
  list.add(TopK{50}, "50_of_a_vocabulary", {{{Float, {250'002}}, between(-9, 9)}});
  list.add(TopK{1000}, "1000_of_many_ties", {{{Float16, {100'003}}, between(0, 1)}});
  list.add(TopK{25'000}, "whole_sort", {{{Float, {25'000}}, any_magnitude()}});
  list.add(TopK{5000, 0}, "more_than_a_chunk", {{{Int64, {33'001, 2}}, any_magnitude()}});
  // Every element beats all those before it, or none does.
  for (const std::int64_t k : {7, 300}) {
    add_both_ends(list, "rising", k, {{Int32, {33'001}}, counting()});
  }
}

}  // namespace

void add_top_k_cases(CaseList& list) {
  for (const DataType type : accepted_types(TopK{}, {{3}})) add_values(list, type);
  for (const DataType type : {Uint8, Float, Int64}) add_shapes(list, type);
  add_long_rows(list);
}

}  // namespace tercet::conformance
