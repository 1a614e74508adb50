// Lending a tensor's memory to PyTorch and others.
#pragma once

#include <nanobind/ndarray.h>

#include "python/bindings.hpp"

namespace tercet::python {

/// Tensor.__dlpack__.
nb::object to_dlpack(const Tensor& tensor, const nb::kwargs& options);

}  // namespace tercet::python
