// Making and comparing small tensors.
#pragma once

#include <gtest/gtest.h>

#include "tercet/tercet.hpp"

namespace tercet::testing {

/// 0, 1, 2, ... in row-major order.
Tensor counting(const Dims& shape, DataType type = DataType::Float);

/// Seeded values between -2 and 2.
Tensor noise(const Dims& shape, unsigned seed);

/// Equal in type, shape and every bit.
::testing::AssertionResult same_bits(const Tensor& got, const Tensor& expected);

}  // namespace tercet::testing
