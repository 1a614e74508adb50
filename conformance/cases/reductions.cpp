// Reductions, argmin and argmax.
#include <limits>

#include "conformance/cases/case_list.hpp"
#include "conformance/cases/special_values.hpp"

namespace tercet::conformance {
namespace {

using enum DataType;

constexpr std::int64_t kSide = 131;
constexpr std::array kFunctions{ArgMinMaxFunction::Min, ArgMinMaxFunction::Max};

// A square with `value` on its diagonal, and so in every position of a row or a column.
Input diagonal(DataType type, Fill background, double value) {
  return {{type, {kSide, kSide}},
          sprinkled(std::move(background), {from_real(real_type_of(type), value)}, kSide + 1)};
}

// Few distinct values, so many ties, and all within the type's limits.
Fill middling(DataType type) { return one_of(bits_of(type, {1, 2, 3, 100})); }

Input extreme_on_diagonal(DataType type, bool seeks_max) {
  if (type == Bool) return diagonal(type, cycle({seeks_max ? 0U : 0x80U}), seeks_max ? 1 : 0);
  return diagonal(type, middling(type), seeks_max ? kInfinity : -kInfinity);
}

Fill ordered_specials(DataType type) {
  std::vector<Bits> values = special_values(type);
  std::erase_if(values, [&](Bits bits) { return is_nan(type, bits); });
  return one_of(std::move(values));
}

Fill signed_zeros(DataType type) { return one_of(bits_of(type, {0.0, -0.0})); }

// Factors whose product neither overflows nor, for integers, runs out of low bits.
Bits lasting_factor(DataType type, Random& random) {
  if (!kFloats.contains(type)) return random.bits() | 1;
  const double sign = random.one_in(2) ? 1 : -1;
  return from_real(type, sign * random.between(0.9, 1.1));
}

Fill terms_for(ReduceOp op) {
  return op == ReduceOp::Product ? each(lasting_factor) : between(-2, 3);
}

// Adds a case along the rows of a matrix and one along its columns, which kernels treat apart.
void add_both_ways(CaseList& list, ReduceOp op, const std::string& label, const Input& x) {
  list.add(Reduce{op, {1}}, label + "_rows", {x});
  list.add(Reduce{op, {0}}, label + "_columns", {x});
}

void add_both_ways(CaseList& list, ArgMinMaxDescriptor op, std::string label, const Input& x) {
  if (op.select_last_index) label += "_last";
  op.axis = 1;
  list.add(op, label + "_rows", {x});
  op.axis = 0;
  list.add(op, label + "_columns", {x});
}

void add_reduce_values(CaseList& list, ReduceOp op, DataType type) {
  add_both_ways(list, op, "random", {{type, {37, 133}}, terms_for(op)});
  list.add(Reduce{op, {1}}, "of_nothing", {{{type, {3, 0}}, any_bits()}});
  if (op == ReduceOp::Min || op == ReduceOp::Max) {
    add_both_ways(list, op, "extreme_anywhere", extreme_on_diagonal(type, op == ReduceOp::Max));
    add_both_ways(list, op, "specials", {{type, {5, 301}}, ordered_specials(type)});
    if (kFloats.contains(type)) {
      add_both_ways(list, op, "one_zero_negative", diagonal(type, cycle({0}), -0.0));
      add_both_ways(list, op, "one_zero_positive", diagonal(type, cycle(bits_of(type, {-0.0})), 0));
    }
  }
  // In a complex product or mean, the parts that a NaN reaches depend on the order of the steps.
  if (!kFloats.contains(op == ReduceOp::Sum ? real_type_of(type) : type)) return;
  add_both_ways(list, op, "nan_anywhere", diagonal(type, terms_for(op), kNaN));
  add_both_ways(
      list, op, "infinities",
      {{type, {37, 41}},
       sprinkled(terms_for(op), bits_of(real_type_of(type), {kInfinity, 0, -kInfinity}), 29)});
}

void add_reduce_shapes(CaseList& list, ReduceOp op, DataType type) {
  const auto x = [&](const Dims& shape, Spacing spacing = Spacing::Dense) {
    return Input{{type, shape}, terms_for(op), spacing};
  };
  for (int mask = 0; mask < 16; ++mask) {
    Dims axes;
    for (int axis = 0; axis < 4; ++axis) {
      if ((mask >> axis & 1) != 0) axes.push_back(axis % 2 == 0 ? axis : axis - 4);
    }
    list.add(Reduce{op, axes, mask % 3 == 0}, fmt::format("axes_{:04b}", mask), {x({3, 5, 4, 19})},
             mask % 2 == 0 ? Spacing::Dense : Spacing::Offset);
  }
  for (const Spacing spacing : kViewSpacings) {
    add_both_ways(list, op, std::string(label_of(spacing)), x({37, 70}, spacing));
  }
  for (const Dims& shape : std::vector<Dims>{{1, 67}, {2, 1025}, {3, 4096}, {16, 64}, {0, 5}}) {
    add_both_ways(list, op, label_of(shape), x(shape));
  }
  list.add(Reduce{op}, "scalar", {x({})});
  list.add(Reduce{op, {0, 2, 5, 7}}, "rank_8", {x({2, 3, 2, 3, 2, 2, 3, 5})});
}

void add_long_reductions(CaseList& list) {
  // The bound on a long sum is too wide to show one lost term, unless few terms are not zero.
  constexpr std::int64_t kLong = 1'000'003;
  const Fill few_ones = planted(cycle({0}), from_real(Float, 1),
                                {0, 4095, 4096, 65535, 65536, kLong / 2, kLong - 2, kLong - 1});
  list.add(Reduce{ReduceOp::Sum}, "long_sparse_row", {{{Float, {kLong}}, few_ones}});
  list.add(Reduce{ReduceOp::Mean}, "long_row", {{{Float, {kLong}}, between(0, 1)}});
  list.add(Reduce{ReduceOp::Sum}, "long_row", {{{Int64, {kLong}}, any_bits()}});
  list.add(Reduce{ReduceOp::Sum, {0}}, "long_columns", {{{Int32, {70001, 5}}, any_bits()}});
  list.add(Reduce{ReduceOp::Sum, {0, 2}}, "long_split_rows",
           {{{Int32, {301, 3, 307}}, any_bits()}});
  list.add(Reduce{ReduceOp::Product, {1}}, "long_rows",
           {{{Int32, {2, 70001}}, each(lasting_factor)}});
  list.add(Reduce{ReduceOp::Max}, "long_row_ending_in_nan",
           {{{Float, {kLong}}, planted(between(-1, 1), from_real(Float, kNaN), {kLong - 1})}});
  for (const DataType type : {Double, Complex64, Complex128}) {
    list.add(Reduce{ReduceOp::Mean}, "long_row", {{{type, {70001}}, between(0, 1)}});
  }
  for (const DataType type : kHalfFloats.members()) {
    // A 16-bit accumulator would stall on the first, and as float16 overflow on the second.
    add_both_ways(list, ReduceOp::Sum, "wide_accumulator", {{type, {3, 9001}}, between(0.5, 1)});
    list.add(Reduce{ReduceOp::Mean, {0}}, "long_columns",
             {{{type, {70001, 3}}, between(4e4, 6e4)}});
  }
}

void add_arg_values(CaseList& list, ArgMinMaxDescriptor op, DataType type) {
  const bool seeks_max = op.function == ArgMinMaxFunction::Max;
  add_both_ways(list, op, "extreme_anywhere", extreme_on_diagonal(type, seeks_max));
  add_both_ways(list, op, "ties", {{type, {37, 531}}, middling(type)});
  add_both_ways(list, op, "specials", {{type, {5, 301}}, ordered_specials(type)});
  add_both_ways(list, op, "all_at_far_limit",
                {{type, {5, 67}}, cycle(bits_of(type, {seeks_max ? -kInfinity : kInfinity}))});
  if (!kFloats.contains(type)) return;
  add_both_ways(list, op, "nan_anywhere", diagonal(type, ordered_specials(type), kNaN));
  add_both_ways(list, op, "many_nans", {{type, {37, 67}}, one_of(special_values(type))});
  add_both_ways(list, op, "signed_zeros", {{type, {37, 67}}, signed_zeros(type)});
}

void add_arg_shapes(CaseList& list, ArgMinMaxFunction function, DataType type) {
  const Dims rank_8{3, 2, 5, 1, 2, 4, 3, 7};
  for (int axis = -kMaxRank; axis < kMaxRank; ++axis) {
    const ArgMinMaxDescriptor op{function, axis, axis < 0 ? Int32 : Int64, axis % 2 == 0, axis < 0};
    list.add(op, fmt::format("rank_8_axis_{}", axis), {{{type, rank_8}, middling(type)}});
  }
  for (const Spacing spacing : kViewSpacings) {
    add_both_ways(list, {function}, std::string(label_of(spacing)),
                  {{type, {37, 70}}, any_magnitude(), spacing});
  }
  for (const std::int64_t length : {1, 2, 3, 16, 17, 255, 257, 1024}) {
    add_both_ways(list, {function}, fmt::format("length_{}", length),
                  {{type, {21, length}}, any_magnitude()});
  }
  list.add(ArgMinMaxDescriptor{function}, "no_rows", {{{type, {0, 5}}, any_bits()}});
}

// The indices are beyond what a counter as narrow as the type can hold, and the ties lie in
// different chunks of the row.
void add_long_args(CaseList& list) {
  constexpr std::int64_t kLong = 300'007;
  for (const DataType type : kEachWidth) {
    const Fill tied = planted(middling(type), from_real(type, 101), {70'001, 200'003, kLong - 1});
    for (const bool last : {false, true}) {
      const std::string suffix = last ? "_last" : "";
      const ArgMinMaxDescriptor op{ArgMinMaxFunction::Max, 0, last ? Int64 : Int32, false, last};
      list.add(op, "long_row" + suffix, {{{type, {kLong}}, tied}});
      list.add(op, "long_columns" + suffix, {{{type, {kLong / 3 + 1, 3}}, tied}});
    }
  }
  const Fill late_nans =
      planted(between(-1, 1), from_real(Float, kNaN), {kLong - 5, kLong + 99'999});
  list.add(ArgMinMaxDescriptor{}, "long_rows_with_nan", {{{Float, {3, kLong}}, late_nans}});

  // An index above 2^24 does not survive being held in a float.
  constexpr std::int64_t kHuge = (1 << 24) + 5;
  list.add(ArgMinMaxDescriptor{ArgMinMaxFunction::Max}, "index_above_2_to_24",
           {{{Uint8, {kHuge}}, planted(cycle({7}), 8, {kHuge - 2})}});
  list.add(ArgMinMaxDescriptor{ArgMinMaxFunction::Max}, "more_than_65535_groups",
           {{{Uint8, {65'536 * 64 + 3, 2}}, any_bits()}});
}

}  // namespace

void add_reduction_cases(CaseList& list) {
  using enum ReduceOp;
  for (const ReduceOp op : {Sum, Mean, Product, Min, Max}) {
    for (const DataType type : accepted_types(Reduce{op}, {{3}})) add_reduce_values(list, op, type);
  }
  add_reduce_shapes(list, Sum, Float);
  add_reduce_shapes(list, Sum, Int64);
  add_reduce_shapes(list, Sum, Double);
  add_reduce_shapes(list, Sum, Complex64);
  add_reduce_shapes(list, Mean, Float16);
  add_reduce_shapes(list, Max, Uint8);
  add_long_reductions(list);

  for (const ArgMinMaxFunction function : kFunctions) {
    for (const DataType type : accepted_types(ArgMinMaxDescriptor{function}, {{3}})) {
      for (const bool last : {false, true}) {
        add_arg_values(list, {function, -1, last ? Int64 : Int32, false, last}, type);
      }
    }
  }
  add_arg_shapes(list, ArgMinMaxFunction::Min, Float);
  add_arg_shapes(list, ArgMinMaxFunction::Min, Double);
  add_arg_shapes(list, ArgMinMaxFunction::Max, Uint8);
  add_long_args(list);
}

}  // namespace tercet::conformance
