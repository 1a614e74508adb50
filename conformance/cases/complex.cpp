// Values for the operators of the table on complex numbers.
#include <limits>

#include "conformance/cases/case_list.hpp"
#include "conformance/cases/special_values.hpp"
#include "core/kernels/element_op.hpp"

namespace tercet::conformance {
namespace {

// Few, since the reference computes in long double, which an emulator does slowly.
constexpr std::int64_t kComplexCount = 515;

// The parts of every complex number that can be made of `values`, each `repeats` times in a row.
std::vector<Bits> combinations(const std::vector<Bits>& values, std::int64_t repeats = 1) {
  std::vector<Bits> parts;
  for (const Bits real : values) {
    for (const Bits imaginary : values) {
      for (std::int64_t i = 0; i < repeats; ++i) parts.insert(parts.end(), {real, imaginary});
    }
  }
  return parts;
}

// Special values without the extremes of the range, where NumPy's own formulas overflow.
std::vector<Bits> moderate_specials(DataType part_type) {
  using Limits = std::numeric_limits<double>;
  return bits_of(part_type,
                 {0.0, -0.0, 1, -3, Limits::infinity(), -Limits::infinity(), Limits::quiet_NaN()});
}

void add_row(CaseList& list, const ElementOpRow& row, DataType type) {
  const DataType part_type = real_type_of(type);
  const auto add_random = [&](std::string_view label, const Fill& fill) {
    list.add(row.descriptor(), label,
             std::vector<Input>(row.arity(), {{type, {kComplexCount}}, fill}));
  };
  const bool divides =
      row.op == ElementOp::Divide || row.op == ElementOp::Recip || row.op == ElementOp::Sign;
  add_random("any_magnitude", any_magnitude());
  add_random("near_the_unit_circle", between(-1.25, 1.25));
  if (divides || row.op == ElementOp::Abs || row.op == ElementOp::Sqrt) {
    const double huge = part_type == DataType::Float ? 1e30 : 1e300;
    add_random("squares_overflow", between(-huge, huge));
    add_random("squares_underflow", between(-1 / huge, 1 / huge));
  }
  if (row.op == ElementOp::Round) add_random("ties", one_of(bits_of(part_type, {-2.5, -0.5, 1.5})));

  // Signed zeros put values on both sides of each branch cut.
  const std::vector<Bits> values =
      divides || row.arity() == 2 ? moderate_specials(part_type) : special_values(part_type);
  const std::int64_t count = std::ssize(values) * std::ssize(values);
  if (row.arity() == 1) {
    list.add(row.descriptor(), "specials", {{{type, {count}}, cycle(combinations(values))}});
  } else {
    const TensorInfo info{type, {count * count}};
    list.add(row.descriptor(), "special_pairs",
             {{info, cycle(combinations(values, count))}, {info, cycle(combinations(values))}});
  }
}

}  // namespace

void add_complex_cases(CaseList& list) {
  for (const ElementOpRow& row : element_ops()) {
    for (const DataType type : (row.types & kComplex).members()) add_row(list, row, type);
  }
}

}  // namespace tercet::conformance
