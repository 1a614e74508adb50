// Getting a caller's tensors into and out of a run. Kernels are prepared for values that start at
// the beginning of a buffer on their own device; any other tensor is copied.
#pragma once

#include "core/tensor/handles.hpp"
#include "scheduler/running/frame.hpp"

namespace tercet {

/// How a plan for `device` reads an input: with the input's own strides, from its lowest element
/// on. One whose gaps would be most of an upload is packed instead.
View planned_view(const Tensor& input, const Backend& device);

/// These return whether the tensor is used where it lies.
bool bind_input(Port& port, const Tensor& tensor, const View& planned, const BackendPtr& backend);
bool bind_output(Port& port, const Tensor& tensor, Backend& backend);

/// After the run, brings the values to the tensor, unless they were written there.
void deliver_output(const Port& port, const Tensor& tensor, const BackendPtr& backend);

}  // namespace tercet
