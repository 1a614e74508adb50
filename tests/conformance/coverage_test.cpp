// An operator that is added without cases, or a type that one gains, fails here.
#include <gmock/gmock.h>

#include <set>
#include <variant>

#include "conformance/case.hpp"
#include "core/base/fail.hpp"
#include "core/kernels/element_op.hpp"
#include "harness.hpp"
#include "tercet/kernel.hpp"

namespace tercet::conformance {
namespace {

using ::testing::IsEmpty;

// Every value of an enum is found by asking validate(), so that a new one needs no line here.
std::vector<Operator> operators_by_value() {
  std::vector<Operator> ops;
  for (int value = 0; value < 256; ++value) {
    ops.insert(ops.end(),
               {Unary{static_cast<UnaryOp>(value)}, Activation{static_cast<ActivationOp>(value)},
                Binary{static_cast<BinaryOp>(value)}, Cast{static_cast<DataType>(value)},
                Reduce{static_cast<ReduceOp>(value)},
                ArgMinMaxDescriptor{static_cast<ArgMinMaxFunction>(value)}});
  }
  return ops;
}

// The signatures that the library accepts, but `cases` lack.
std::set<std::string> uncovered(const std::vector<Case>& cases) {
  std::set<std::string> wanted;
  for (const DataType type : kAllTypes.members()) {
    for (const ElementOpRow& row : element_ops()) {
      if (row.types.contains(type)) wanted.insert(signature(row.descriptor(), type));
    }
    for (const Operator& op : operators_by_value()) {
      const std::vector<TensorInfo> inputs(std::holds_alternative<Binary>(op) ? 2 : 1, {type, {3}});
      if (validate(op, inputs)) wanted.insert(signature(op, type));
    }
  }
  std::set<std::string> seen;
  for (const Case& each : cases) {
    if (each.layout != Layout::Strided) continue;
    if (!seen.insert(signature(each.op, each.type())).second) continue;
    for (const DataType type : kAllTypes.members()) {
      if (validate(each.op, inputs_as(each, type))) wanted.insert(signature(each.op, type));
    }
  }
  std::erase_if(wanted, [&](const std::string& one) { return seen.contains(one); });
  return wanted;
}

std::vector<Case> all_cases_but(std::string_view prefix) {
  std::vector<Case> cases = all_cases();
  std::erase_if(cases, [&](const Case& each) { return each.name.starts_with(prefix); });
  return cases;
}

TEST(Coverage, EveryAlternativeOfOperatorHasCases) {
  std::set<std::size_t> alternatives;
  for (const Case& each : all_cases()) alternatives.insert(each.op.index());
  for (std::size_t index = 0; index < std::variant_size_v<Operator>; ++index) {
    EXPECT_TRUE(alternatives.contains(index)) << "alternative " << index << " has no cases";
  }
}

TEST(Coverage, EveryOperatorHasCasesOfEveryTypeItTakes) {
  EXPECT_THAT(uncovered(all_cases()), IsEmpty());
}

TEST(Coverage, MissingCasesAreNoticed) {
  using ::testing::ElementsAre;
  EXPECT_THAT(uncovered(all_cases_but("mean/")),
              ElementsAre("mean of bfloat16", "mean of complex128", "mean of complex64",
                          "mean of float16", "mean of float32", "mean of float64"));
  EXPECT_THAT(uncovered(all_cases_but("matmul/int16/")), ElementsAre("matmul of int16"));
}

TEST(Coverage, CasesAreValidAndHaveNamesOfTheirOwn) {
  std::set<std::string> names;
  for (const Case& each : all_cases()) {
    EXPECT_TRUE(names.insert(each.name).second) << each.name << " is there twice";
    EXPECT_EQ(validate(each.op, each.input_infos()).message(), "") << each.name;
  }
}

}  // namespace
}  // namespace tercet::conformance
