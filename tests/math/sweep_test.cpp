// The sweep must catch every kind of wrong result, and its short cuts must change nothing.
#include "sweep/sweep.hpp"

#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <vector>

#include "conformance/reference/reference.hpp"
#include "sweep/hard_inputs.hpp"
#include "sweep/reference_values.hpp"

namespace tercet::sweep {
namespace {

using conformance::real_reference;
using enum ElementOp;

constexpr float kInfinity = std::numeric_limits<float>::infinity();
constexpr float kNaN = std::numeric_limits<float>::quiet_NaN();

// Judges one result among many correctly rounded ones.
Tally tally_of(const Promise& promise, float input, float result) {
  constexpr std::size_t kCount = 200;
  constexpr std::size_t kPosition = 100;
  std::vector<float> x(kCount, 0.5F);
  std::vector<double> exact(kCount, real_reference(promise.op, 0.5));
  std::vector<float> got(kCount, static_cast<float>(exact[0]));
  x[kPosition] = input;
  exact[kPosition] = real_reference(promise.op, input);
  got[kPosition] = result;
  Tally tally;
  tally.judge(promise, x, got, exact);
  return tally;
}

TEST(Tally, MeasuresTheErrorAndHoldsItToTheBound) {
  const float two_ulps_off = 3 + 0x1p-21F;
  const Tally tally = tally_of({Sqrt, 2}, 9, two_ulps_off);
  EXPECT_EQ(tally.worst_ulps, 2);
  EXPECT_EQ(tally.worst_input, 9);
  EXPECT_EQ(tally.failures, 0);
  EXPECT_EQ(tally_of({Sqrt, 1}, 9, two_ulps_off).failures, 1);
}

TEST(Tally, TakesOnlyTheNearestFloatAsExact) {
  EXPECT_EQ(tally_of({Sqrt, 0}, 2, std::sqrt(2.0F)).failures, 0);
  EXPECT_EQ(tally_of({Sqrt, 0}, 2, std::nextafter(std::sqrt(2.0F), 2.0F)).failures, 1);
}

TEST(Tally, FailsWrongSpecialValues) {
  EXPECT_EQ(tally_of({Sin, 2}, -0.0F, 0.0F).failures, 1);
  EXPECT_EQ(tally_of({Sin, 2}, kInfinity, 0).failures, 1);
  EXPECT_EQ(tally_of({Sin, 2}, 1, kNaN).failures, 1);
  EXPECT_EQ(tally_of({Cos, 2}, 0, std::nextafter(1.0F, 0.0F)).failures, 1);
  EXPECT_EQ(tally_of({Exp, 2}, 88, kInfinity).failures, 1);
  EXPECT_EQ(tally_of({Log, 2}, -1, -kNaN).failures, 0);
}

TEST(Tally, ExcusesFlushingOnlyWhereTheDeviceDeclaresIt) {
  for (const bool may_flush : {false, true}) {
    const int failures = may_flush ? 0 : 1;
    EXPECT_EQ(tally_of({Exp, 4, may_flush}, -90, 0).failures, failures);
    EXPECT_EQ(tally_of({Log, 4, may_flush}, 1e-40F, -kInfinity).failures, failures);
    EXPECT_EQ(tally_of({Exp, 4, may_flush}, -80, 0).failures, 1);
    EXPECT_EQ(tally_of({Log, 4, may_flush}, 1e-40F, 0).failures, 1);
  }
}

TEST(ReferenceValues, EqualThePlainReference) {
  constexpr std::size_t kRun = 8;
  const std::vector<float> magnitudes = hard_magnitudes();
  std::vector<double> plus(kRun);
  std::vector<double> minus(kRun);
  const auto is_right = [](ElementOp op, float x, double value) {
    const double wanted = real_reference(op, x);
    return std::bit_cast<std::uint64_t>(value) == std::bit_cast<std::uint64_t>(wanted) ||
           (std::isnan(value) && std::isnan(wanted));
  };
  for (const ElementOpRow& row : swept_operators()) {
    for (std::size_t start = 0; start + kRun <= magnitudes.size(); start += kRun) {
      fill_reference(row.op, {&magnitudes[start], kRun}, plus, minus);
      for (std::size_t i = 0; i < kRun; ++i) {
        const float x = magnitudes[start + i];
        ASSERT_TRUE(is_right(row.op, x, plus[i]) && is_right(row.op, -x, minus[i]))
            << row.name << " at " << x;
      }
    }
  }
}

TEST(Sweep, CountsEachSampleOnceOnAnyNumberOfThreads) {
  constexpr std::uint32_t kStride = 1 << 15;
  const Tally alone = sweep_operator(row_of(Exp), Device(), {kStride, 1});
  const Tally shared = sweep_operator(row_of(Exp), Device(), {kStride, 3});
  EXPECT_EQ(alone.inputs, (std::int64_t{1} << 32) / kStride + 2 * std::ssize(hard_magnitudes()));
  EXPECT_EQ(shared.inputs, alone.inputs);
  EXPECT_GT(alone.worst_ulps, 0.5);
  EXPECT_EQ(shared.worst_ulps, alone.worst_ulps);
  EXPECT_EQ(shared.worst_input, alone.worst_input);
}

}  // namespace
}  // namespace tercet::sweep
