#include "scheduler/compiling/run_values.hpp"

#include "core/tensor/container.hpp"
#include "core/tensor/handles.hpp"

namespace tercet {

void RunValues::start(const GraphState& graph, std::span<const Tensor> inputs) {
  values_.resize(graph.value_count());
  for (std::size_t i = 0; i < inputs.size(); ++i) set(graph.input_values[i], inputs[i]);
}

void RunValues::release() { values_.clear(); }

void RunValues::set(int value, Tensor tensor, bool is_known) {
  if (value >= std::ssize(values_)) values_.resize(value + 1);
  if (tensor.defined() && !is_container(tensor)) {
    // A weight may lie unaligned in its file.
    const TensorState& state = Internal::state(tensor);
    if (BufferPtr copy = state.buffer->aligned_copy(false))
      tensor = Internal::tensor({state.view, state.backend, std::move(copy)});
  }
  values_[value] = {std::move(tensor), is_known};
}

}  // namespace tercet
