// Sizes at and past the limits that drivers of Malis have.
#include "conformance/cases/case_list.hpp"

namespace tercet::conformance {
namespace {

constexpr std::int64_t kPeriod = 1021;  // A prime, so that a part in the wrong place shows.
constexpr std::int64_t kMostInvocations = 65535 * 64;  // In PanVK's most groups.
constexpr std::int64_t kFloatsPerMiB = 1 << 18;

Input floats(const Dims& shape) { return {{DataType::Float, shape}, between(-8, 8)}; }

void add_large(CaseList& list, const Operator& op, std::vector<Input> inputs,
               std::string_view label, std::int64_t rows) {
  list.add({.name = {}, .op = op, .inputs = std::move(inputs), .large_rows = rows},
           fmt::format("limit_{}", label));
}

void add_each_family(CaseList& list, std::string_view label, std::int64_t elements) {
  constexpr std::int64_t kColumns = 3;
  const Input x = floats({kPeriod});
  add_large(list, Unary{UnaryOp::Exp}, {x}, label, elements);
  add_large(list, Select{}, {{{DataType::Bool, {kPeriod}}, conditions()}, x, x}, label, elements);
  add_large(list, ArgMinMaxDescriptor{ArgMinMaxFunction::Max}, {floats({kPeriod, kColumns})}, label,
            (elements + kColumns - 1) / kColumns);
}

}  // namespace

std::vector<Case> limit_cases() {
  CaseList list;
  const Unary exp{UnaryOp::Exp};
  add_large(list, exp, {floats({kPeriod})}, "at_65535_groups", 4 * kMostInvocations);
  add_large(list, exp, {floats({kPeriod})}, "at_128_MiB", 128 * kFloatsPerMiB);
  add_each_family(list, "past_65535_groups", 4 * kMostInvocations + 1);
  add_each_family(list, "past_256_MiB", 256 * kFloatsPerMiB + 1);
  add_each_family(list, "600_MiB", 600 * kFloatsPerMiB);
  // Sums of integers are exact in any order, so tiles of any shape must give the same bits.
  add_large(
      list, MatMul{},
      {{{DataType::Int32, {kPeriod, 16}}, any_bits()}, {{DataType::Int32, {16, 5}}, any_bits()}},
      "past_256_MiB", 256 * kFloatsPerMiB / 16 + 1);
  return std::move(list).take();
}

}  // namespace tercet::conformance
