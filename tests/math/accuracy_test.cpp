// A quick share of what tercet_sweep shows for all inputs.
#include <gtest/gtest.h>

#include <cmath>
#include <numbers>
#include <vector>

#include "conformance/numbers.hpp"
#include "conformance/reference/reference.hpp"
#include "neon/math/float_functions.hpp"
#include "sweep/sweep.hpp"

namespace tercet::neon {
namespace {

using enum ElementOp;

TEST(Accuracy, HoldsAtTheHardSpotsAndOnASample) {
  for (const ElementOpRow& row : sweep::swept_operators()) {
    const sweep::Tally tally = sweep::sweep_operator(row, Device(), {.stride = 16381});
    EXPECT_EQ(tally.failures, 0) << "tercet_sweep --stride 16381 " << row.name;
  }
}

TEST(Accuracy, HoldsAtTheWorstInputsOfTheFullSweep) {
  struct Case {
    ElementOp op;
    float x;
  };
  const std::vector<Case> cases = {
      {Exp, 0x1.4ce72p+2F},    {Log, 0x1.64654ap-1F},   {Sin, 0x1.9e2e26p+121F},
      {Cos, 0x1.d6bc86p+42F},  {Tan, 0x1.468466p+57F},  {Sinh, 0x1.9389dcp-2F},
      {Cosh, 0x1.22247cp+2F},  {Asin, 0x1.ebb738p-1F},  {Acos, -0x1.002072p-1F},
      {Atan, 0x1.1286fp+0F},   {Asinh, 0x1.593e6cp-2F}, {Acosh, 0x1.0f8adp+0F},
      {Atanh, 0x1.7effacp-1F}, {Erf, 0x1.cd755ep-1F},   {Sigmoid, -0x1.0a47d2p+4F},
      {Tanh, 0x1.feccf2p-5F},
  };
  for (const auto& [op, x] : cases) {
    float y = 0;
    float_function(op)(&x, &y, 1);
    const double exact = conformance::real_reference(op, x);
    EXPECT_LE(conformance::ulp_error(DataType::Float, y, exact), row_of(op).ulps.cpu)
        << row_of(op).name << " of " << x;
  }
}

// An overshoot would make a later acos or sqrt(1 - y^2) NaN.
TEST(Accuracy, SineAndCosineNeverExceedOne) {
  std::vector<float> x(1 << 17);
  for (std::size_t i = 0; i < x.size(); ++i) x[i] = static_cast<float>(i * std::numbers::pi / 2);
  for (const ElementOp op : {Sin, Cos}) {
    std::vector<float> y(x.size());
    float_function(op)(x.data(), y.data(), x.size());
    for (std::size_t i = 0; i < x.size(); ++i) {
      ASSERT_LE(std::abs(y[i]), 1) << row_of(op).name << " of " << x[i];
    }
  }
}

}  // namespace
}  // namespace tercet::neon
