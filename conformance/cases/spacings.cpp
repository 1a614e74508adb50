// Sizes, ranks, views and broadcasts, through a few elementwise operators.
#include "conformance/cases/case_list.hpp"
#include "conformance/cases/number_texts.hpp"

namespace tercet::conformance {
namespace {

constexpr Binary kSubtract{BinaryOp::Subtract};

Input operand(DataType type, const Dims& shape, Spacing spacing = Spacing::Dense) {
  return {{type, shape}, any_magnitude(), spacing};
}

void add_sizes(CaseList& list, DataType type) {
  for (const std::int64_t size : {1, 2, 3, 5, 7, 15, 16, 17, 33, 63, 65, 255, 257, 1025, 200003}) {
    for (const Spacing spacing : {Spacing::Dense, Spacing::Offset}) {
      list.add(Unary{UnaryOp::Neg}, fmt::format("size_{}_{}", size, label_of(spacing)),
               {operand(type, {size}, spacing)}, spacing);
    }
  }
}

// Transposed inputs keep the axes from being merged.
void add_ranks(CaseList& list, DataType type) {
  const Dims extents{3, 2, 5, 2, 3, 2, 2, 3};
  for (int rank = 0; rank <= kMaxRank; ++rank) {
    const Dims shape = extents.slice(0, rank);
    list.add(kSubtract, fmt::format("rank_{}", rank),
             {operand(type, shape), operand(type, shape, Spacing::Transposed)});
  }
  for (const Dims& shape : std::vector<Dims>{{0}, {0, 5}, {3, 0, 2}}) {
    list.add(kSubtract, "empty_" + label_of(shape),
             {operand(type, shape), operand(type, {shape.back()})});
  }
}

void add_views(CaseList& list, DataType type) {
  for (const Dims& shape : std::vector<Dims>{{3, 5, 7}, {2, 67, 131}, {4, 16, 32}}) {
    const Input dense = operand(type, shape);
    for (const Spacing spacing : kViewSpacings) {
      const std::string label = fmt::format("{}_{}", label_of(shape), label_of(spacing));
      list.add(kSubtract, label + "_input", {dense, operand(type, shape, spacing)});
      if (spacing != Spacing::Broadcast)
        list.add(kSubtract, label + "_output", {dense, dense}, spacing);
    }
    for (const Spacing spacing : {Spacing::Dense, Spacing::Offset, Spacing::Strided}) {
      list.add(kSubtract, fmt::format("{}_{}_in_place", label_of(shape), label_of(spacing)),
               {operand(type, shape, spacing), dense}, Spacing::InPlace);
    }
  }
}

void add_broadcasts(CaseList& list, DataType type) {
  const std::vector<std::pair<Dims, Dims>> pairs{
      {{}, {1027}},           {{1027}, {1}},
      {{37, 1}, {1, 41}},     {{9, 67}, {67}},
      {{9, 1}, {9, 67}},      {{1001, 3}, {3}},
      {{1001, 2}, {1001, 1}}, {{2, 8, 4, 16}, {8, 1, 1}},
      {{6, 64}, {64}},        {{2, 1, 3, 1, 2, 1, 3, 1}, {3, 1, 2, 1, 3, 1, 5}}};
  for (const auto& [a, b] : pairs) {
    for (const Spacing spacing : {Spacing::Dense, Spacing::Offset}) {
      list.add(kSubtract, fmt::format("{}_by_{}_{}", label_of(a), label_of(b), label_of(spacing)),
               {operand(type, a), operand(type, b)}, spacing);
    }
  }
}

// Inputs and outputs of different widths step through memory at different rates.
void add_mixed_widths(CaseList& list) {
  const Dims shape{5, 3, 67};
  for (const Spacing spacing : kViewSpacings) {
    const std::string label(label_of(spacing));
    list.add(Binary{BinaryOp::Less}, label,
             {operand(DataType::Float, shape, spacing), operand(DataType::Float, {67})});
    list.add(Cast{DataType::Int64}, "to_int64_" + label, {operand(DataType::Int8, shape, spacing)});
    list.add(Cast{DataType::Float16}, "to_float16_" + label,
             {operand(DataType::Float, shape, spacing)});
    list.add(Cast{DataType::Complex128}, "to_complex128_" + label,
             {operand(DataType::Int8, shape, spacing)});
    list.add(Cast{DataType::String}, "to_string_" + label,
             {operand(DataType::Int32, shape, spacing)});
    list.add(Cast{DataType::Float}, "to_float32_" + label,
             {{{DataType::String, shape}, any_decimals(), spacing}});
    list.add(Unary{UnaryOp::Abs}, label, {operand(DataType::Complex64, shape, spacing)});
    list.add(Unary{UnaryOp::Exp}, label, {operand(DataType::Float, shape, spacing)});
  }
  for (const std::int64_t size : {1, 3, 17}) {
    list.add(Unary{UnaryOp::Exp}, fmt::format("size_{}", size), {operand(DataType::Float, {size})});
  }
}

}  // namespace

void add_spacing_cases(CaseList& list) {
  for (const DataType type : kEachWidth) {
    add_sizes(list, type);
    add_ranks(list, type);
    add_views(list, type);
    add_broadcasts(list, type);
  }
  for (const DataType type : {DataType::Double, DataType::Complex128}) {
    add_ranks(list, type);
    add_views(list, type);
    add_broadcasts(list, type);
  }
  add_mixed_widths(list);
}

}  // namespace tercet::conformance
