// Casts from and to the narrow types, their Dequantize, and CastBits.
#include "conformance/cases/case_list.hpp"
#include "conformance/cases/special_values.hpp"
#include "conformance/narrow_floats.hpp"
#include "tercet/kernel.hpp"

namespace tercet::conformance {
namespace {

// Each value of `to`, each tie between two, and the neighbours of all those.
std::vector<Bits> edges_of_narrow(DataType from, DataType to) {
  std::vector<Bits> values = special_values(from);
  if (!kFloats.contains(from)) return values;
  const std::vector<double>& magnitudes =
      narrow_magnitudes(kNarrowFloats.contains(to) ? to : DataType::Float8E4M3FN);
  for (std::size_t i = 1; i < magnitudes.size(); ++i) {
    for (const double centre : {magnitudes[i - 1], (magnitudes[i - 1] + magnitudes[i]) / 2}) {
      const Bits bits = from_real(from, centre);
      values.insert(values.end(), {bits - 1, bits, bits + 1, bits | format_of(from).sign()});
    }
  }
  return values;
}

void add_narrow_cast(CaseList& list, DataType from, const Cast& op, std::string_view mode = "") {
  const std::string label = fmt::format("to_{}{}", op.to, mode);
  if (size_of(from) == 1)
    return list.add(op, label + "_every_value", {{{from, {259}}, counting()}});
  const std::vector<Bits> edges = edges_of_narrow(real_type_of(from), op.to);
  list.add(op, label + "_edges", {{{from, {std::ssize(edges)}}, cycle(edges)}});
}

}  // namespace

void add_narrow_cases(CaseList& list) {
  for (const DataType from : (kFixedSize | kNarrowTypes).members()) {
    for (const DataType to : (kFixedSize | kNarrowTypes).members()) {
      if (kNarrowTypes.contains(from) || kNarrowTypes.contains(to))
        add_narrow_cast(list, from, {to});
      if (from != DataType::Bool && to != DataType::Bool && validate(CastBits{to}, {{from, {1}}}))
        list.add(CastBits{to}, fmt::format("to_{}", to),
                 {{{from, {3, 37}}, any_bits(), Spacing::Padded}});
    }
  }
  for (const DataType type : kSignedNarrowFloats.members()) {
    for (const DataType real : {DataType::Float, DataType::Float16, DataType::Double}) {
      list.add(Dequantize{}, fmt::format("to_{}_every_value", real),
               {{{type, {259}}, counting()},
                {{real, {259}}, between(-4, 4)},
                {{type, {2, 1}}, cycle({0, 3})}});
    }
  }
  list.add(CastBits{DataType::Uint8}, "to_uint8", {{{DataType::Bool, {37}}, one_of({0, 1})}});
  for (const DataType from : {DataType::Float, DataType::Double}) {
    for (const DataType to : kNarrowFloats.members())
      add_narrow_cast(list, from, {to, false}, "_unsaturated");
    add_narrow_cast(list, from, {DataType::Float8E8M0, true, ExponentRounding::Down}, "_down");
    add_narrow_cast(list, from, {DataType::Float8E8M0, false, ExponentRounding::Nearest},
                    "_nearest");
  }
}

}  // namespace tercet::conformance
