// Getting a caller's tensors into and out of a run. Kernels are prepared for contiguous values at
// the start of a buffer on their own device; any other tensor is copied.
#pragma once

#include "core/handles.hpp"
#include "scheduler/running/frame.hpp"

namespace tercet {

void bind_input(Port& port, const Tensor& tensor, const BackendPtr& backend);
void bind_output(Port& port, const Tensor& tensor, Backend& backend);

/// After the run, brings the values to the tensor, unless they were written there.
void deliver_output(const Port& port, const Tensor& tensor, const BackendPtr& backend);

}  // namespace tercet
