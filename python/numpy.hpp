// Sharing memory with NumPy, through its C API. DLPack takes a microsecond each way.
#pragma once

#include "python/bindings.hpp"

namespace tercet::python {

/// Before any of the others.
void import_numpy();

/// Over the memory of a plain ndarray, which it keeps alive. Undefined for any other object, and
/// where that is not possible, as for a type that Tercet lacks or an unaligned address.
Tensor share_numpy_array(nb::handle object, bool must_be_writable);

/// A view of a strided CPU tensor's memory. Of any other, and of strings, a dense copy.
nb::object to_numpy(const Tensor& tensor);

/// The tensor itself, if it is both.
Tensor strided_on_cpu(const Tensor& tensor);

}  // namespace tercet::python
