// Tensors in NumPy's ".npy" format.
#pragma once

#include <string>
#include <string_view>

#include "tercet/tensor.hpp"

namespace tercet {

Tensor decode_npy(std::string_view file);

/// What comes before a contiguous tensor's bytes. Throws if NumPy lacks the type.
std::string npy_prefix(const TensorInfo& info);

}  // namespace tercet
