// Softmax and the norms.
#include <limits>

#include "conformance/cases/case_list.hpp"

namespace tercet::conformance {
namespace {

using enum DataType;
using enum NormalizeOp;

bool is_norm(NormalizeOp op) { return op == LayerNorm || op == RmsNorm; }

// The bias is too small to cancel a whole row, whose results would then all be rounding error.
std::vector<Input> with_parameters(const Input& x, const Dims& shape,
                                   Spacing spacing = Spacing::Dense) {
  return {x,
          {{x.info.type, shape}, between(0.5, 2), spacing},
          {{x.info.type, shape}, between(-0.25, 0.25), spacing}};
}

// Kernels treat the rows of a matrix and its columns apart.
void add_both_ways(CaseList& list, NormalizeOp op, const std::string& label, const Input& x) {
  list.add(Normalize{op, {1}}, label + "_rows", {x});
  list.add(Normalize{op, {0}}, label + "_columns", {x});
}

void add_values(CaseList& list, NormalizeOp op, DataType type) {
  const auto add = [&](const std::string& label, Fill fill) {
    add_both_ways(list, op, label, {{type, {37, 41}}, std::move(fill)});
  };
  const auto among_others = [&](const std::vector<double>& values, std::int64_t spacing) {
    return sprinkled(between(-3, 3), bits_of(type, values), spacing);
  };
  add("random", between(-8, 8));
  add("any_magnitude", any_magnitude());
  add("constant", cycle(bits_of(type, {1234.567})));
  add("large_mean", between(1000, type == Float || type == Double ? 1000.01 : 1020));
  add("very_negative", between(-60000, -59990));
  add("not_finite", among_others({kNaN, kInfinity, -kInfinity}, 101));
  if (is_norm(op)) {
    const Input x{{type, {37, 41}}, between(-3, 5)};
    list.add(Normalize{op, {1}, 0.5F}, "scale", {x, {{type, {41}}, any_magnitude()}});
    list.add(Normalize{op, {1}, 0}, "scale_and_bias_rows", with_parameters(x, {41}));
    list.add(Normalize{op, {0}}, "scale_and_bias_columns", with_parameters(x, {37, 1}));
    list.add(Normalize{op, {1}, 0}, "zeros_without_epsilon", {{x.info, cycle({0})}});
    return;
  }
  add("masked", among_others({-kInfinity}, 3));
  add("all_masked", cycle(bits_of(type, {-kInfinity})));
  add("far_apart", between(-300, 300));
}

void add_shapes(CaseList& list, NormalizeOp op, DataType type) {
  const auto add = [&](const std::string& label, const Dims& shape, const Dims& axes,
                       const Dims& parameters, Spacing spacing = Spacing::Dense) {
    const Input x{{type, shape}, between(-4, 6), spacing};
    list.add(Normalize{op, axes}, label,
             is_norm(op) ? with_parameters(x, parameters, spacing) : std::vector{x},
             spacing == Spacing::Dense ? Spacing::Dense : Spacing::Offset);
  };
  for (int mask = 0; mask < 16; ++mask) {
    Dims axes;
    for (int axis = 0; axis < 4; ++axis) {
      if ((mask >> axis & 1) != 0) axes.push_back(axis % 2 == 0 ? axis : axis - 4);
    }
    add(fmt::format("axes_{:04b}", mask), {3, 5, 4, 19}, axes, {5, 1, mask % 3 == 0 ? 19 : 1});
  }
  for (const Spacing spacing : kViewSpacings) {
    add(fmt::format("{}_rows", label_of(spacing)), {3, 17, 36}, {2}, {17, 36}, spacing);
    add(fmt::format("{}_columns", label_of(spacing)), {3, 17, 36}, {1}, {17, 36}, spacing);
  }
  for (const std::int64_t length : {1, 2, 3, 4, 31, 32, 33, 64, 1000}) {
    add(fmt::format("length_{}", length), {length < 5 ? 2101 : 7, length}, {1}, {length});
  }
  add("instances", {2, 3, 9, 12}, {2, 3}, {3, 1, 1});
  add("rank_8", {2, 3, 2, 3, 2, 2, 3, 5}, {0, 2, 5, 7}, {3, 1});
  add("no_rows", {0, 5}, {1}, {5});
  add("empty_rows", {5, 0}, {1}, {1});
  list.add(Normalize{op, {}}, "scalar", {{{type, {}}, between(1, 2)}});
}

// Rows of several chunks, whose summaries differ widely.
void add_long_rows(CaseList& list, NormalizeOp op) {
  constexpr std::int64_t kLong = 33'001;
  const Fill rising = [](Array& x, Random& random) {
    for (std::int64_t i = 0; i < x.size(); ++i) {
      x.set(i, from_real(x.type(), 5000 + 1e-4 * static_cast<double>(i) + random.between(0, 1)));
    }
  };
  const Input row{{Float, {2, kLong}}, rising};
  list.add(Normalize{op}, "long_rows",
           is_norm(op) ? with_parameters(row, {2, 1}) : std::vector{row});
  list.add(Normalize{op, {0}}, "long_columns", {{{Float, {2101, 18}}, rising}});
  list.add(Normalize{op}, "long_row_ending_in_nan",
           {{{Float, {kLong}}, planted(between(-1, 1), from_real(Float, kNaN), {kLong - 1})}});
  if (op == Softmax) {
    const Fill half_masked = cycle(bits_of(Float, {-kInfinity, -0.3}), kLong / 2);
    list.add(Normalize{op}, "long_masked_row", {{{Float, {kLong}}, half_masked}});
    list.add(Normalize{op}, "vocabulary", {{{Float, {250'002}}, between(-12, 12)}});
    list.add(Normalize{op, {0}}, "very_long_columns", {{{Float16, {8300, 16}}, between(-9, 9)}});
  } else if (op == LayerNorm) {
    list.add(Normalize{op, {1, 2}}, "long_groups",
             with_parameters({{Float16, {2, 3, 11'003}}, between(90, 110)}, {2, 3, 1}));
    list.add(Normalize{op, {0, 2}}, "long_split_rows", {{{Float, {3, 2, 11'003}}, rising}});
    list.add(Normalize{op, {0}}, "very_long_columns", {{{Float, {8300, 17}}, rising}});
    list.add(Normalize{op}, "long_row", {{{Double, {kLong}}, rising}});
    const Bits level = from_real(Float, 12345.678);
    list.add(Normalize{op, {0}, 0}, "one_term_differs_by_one_ulp",
             {{{Float, {kLong}}, planted(cycle({level}), level + 1, {0})}});
  }
}

}  // namespace

void add_normalize_cases(CaseList& list) {
  for (const NormalizeOp op : {Softmax, LogSoftmax, LayerNorm, RmsNorm}) {
    for (const DataType type : accepted_types(Normalize{op}, {{3}})) add_values(list, op, type);
    add_long_rows(list, op);
  }
  add_shapes(list, Softmax, Float);
  add_shapes(list, LogSoftmax, Float16);
  add_shapes(list, LayerNorm, Float);
  add_shapes(list, RmsNorm, BFloat16);
}

}  // namespace tercet::conformance
