// Whether a GPU's result of one operator is as near to the CPU's as their error bounds allow.
#pragma once

#include <span>
#include <string>

#include "core/tensor/handles.hpp"
#include "tercet/operators.hpp"

namespace tercet {

/// Empty if it is; else the first element that is not, with both values and the error. All tensors
/// are on `cpu`.
std::string disagreement(const Operator& op, std::span<const Tensor> inputs,
                         const Tensor& gpu_result, const DeviceInfo& gpu, const BackendPtr& cpu);

/// The same for two results that must be equal, but for the payloads of NaN.
std::string inequality(const Tensor& got, const Tensor& expected, const BackendPtr& cpu);

}  // namespace tercet
