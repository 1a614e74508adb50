// Sharing a CPU tensor's memory with NumPy, PyTorch and others.
#pragma once

#include <nanobind/ndarray.h>

#include "python/bindings.hpp"

namespace tercet::python {

/// Over the memory of anything that has DLPack or the buffer protocol, which it keeps alive.
/// Undefined if that is not possible, as for a type that Tercet lacks or an unaligned address.
Tensor share_memory_of(nb::handle array, bool must_be_writable);

/// Over a Strided CPU tensor's memory, which it keeps alive. `type` has the tensor's width.
nb::ndarray<> lend_memory_of(const Tensor& tensor, DataType type);

}  // namespace tercet::python
