// Running a case on tensors of another layout, so that the dense reference can judge it.
//
// An elementwise case's arrays, of kStoredValues elements each, become the stored values, and so
// does its result. For any other case the first input is converted, and the result converted back.
#pragma once

#include <vector>

#include "conformance/case.hpp"

namespace tercet::conformance {

inline constexpr std::int64_t kStoredValues = 48;

TensorInfo info_in_layout(const Case& staged, std::size_t input);
std::vector<Tensor> inputs_in_layout(const Case& staged, std::vector<Tensor> inputs);
Tensor result_as_strided(const Case& staged, const Tensor& result);

}  // namespace tercet::conformance
