// The spelling of casts to string, which reading back does not judge. The floats are NumPy's str().
#include <gmock/gmock.h>

#include "arrays.hpp"
#include "tercet/functions.hpp"

namespace tercet::conformance {
namespace {

using enum DataType;
using ::testing::ElementsAre;

std::vector<std::string> texts_of(DataType type, const std::vector<double>& values) {
  return cast(array_of(type, values).to_tensor(), String).to_vector<std::string>();
}

TEST(CastToString, SpellsNumbersAsNumPyDoes) {
  EXPECT_THAT(texts_of(Double, {1, -0.0, 0.1, 1e-4, 1e-5, 1e15, 1e16, 1.0 / 3, 5e-324}),
              ElementsAre("1.0", "-0.0", "0.1", "0.0001", "1e-05", "1000000000000000.0", "1e+16",
                          "0.3333333333333333", "5e-324"));
  EXPECT_THAT(texts_of(Float, {0.1, 1.0 / 3, 999999, 1e6, kInfinity, -kInfinity, kNaN}),
              ElementsAre("0.1", "0.33333334", "999999.0", "1e+06", "inf", "-inf", "nan"));
  EXPECT_THAT(texts_of(Float16, {0.1, 999, 1000, 65504, 0x1p-24}),
              ElementsAre("0.1", "999.0", "1e+03", "6.55e+04", "6e-08"));
  EXPECT_THAT(texts_of(Int8, {-128, 65}), ElementsAre("-128", "65"));
  EXPECT_THAT(texts_of(Bool, {1, 0}), ElementsAre("True", "False"));
}

}  // namespace
}  // namespace tercet::conformance
