#include "scheduler/running/ports.hpp"

#include "scheduler/direct.hpp"

namespace tercet {
namespace {

View from_lowest_element(View view) {
  if (const std::optional<int> axis = outer_axis_of(view))
    return dense_with_outer_axis(view.info(), *axis);
  view.offset -= footprint(view).begin;
  return view;
}

BufferRange start_of(const TensorState& state) {
  return {*state.backend, state.buffer, footprint(state.view).begin * size_of(state.view.type)};
}

std::size_t bytes_spanned(const View& view) { return footprint(view).size() * size_of(view.type); }

// The tensor's memory as a buffer of `backend` that starts at its lowest element, or null.
BufferPtr alias_of(const TensorState& state, const Backend& backend) {
  if (!share_memory(*state.backend, backend)) return nullptr;
  const std::size_t offset = start_of(state).offset;
  if (offset == 0) return state.buffer;
  return backend.is_host() ? borrow_host(state.buffer->host_data() + offset,
                                         bytes_spanned(state.view), state.buffer)
                           : nullptr;
}

}  // namespace

View planned_view(const Tensor& input, const Backend& device) {
  constexpr std::int64_t kMostSpanPerElement = 4;
  const TensorState& state = Internal::state(input);
  const bool is_mostly_gaps =
      footprint(state.view).size() > kMostSpanPerElement * state.view.size();
  return is_mostly_gaps && !share_memory(*state.backend, device) ? View::dense(input.info())
                                                                 : from_lowest_element(state.view);
}

bool bind_input(Port& port, const Tensor& tensor, const View& planned, const BackendPtr& backend) {
  const TensorState& state = Internal::state(tensor);
  if (state.view != planned && from_lowest_element(state.view) != planned) {
    bind_input(port, packed_copy(tensor), planned, backend);
    return false;
  }
  port.bound = alias_of(state, *backend);
  if (port.bound) return true;

  if (state.backend == backend) {
    const View span{
        state.view.type, {footprint(state.view).size()}, {1}, footprint(state.view).begin};
    port.bound =
        Internal::state(packed_copy(Internal::tensor({span, backend, state.buffer}))).buffer;
  } else {
    port.bound = port.staging.with_room_for(bytes_spanned(planned), *backend);
    copy_bytes(start_of(state), {*backend, port.bound}, bytes_spanned(planned));
  }
  return false;
}

bool bind_output(Port& port, const Tensor& tensor, Backend& backend) {
  port.bound = tensor.is_contiguous() ? alias_of(Internal::state(tensor), backend) : nullptr;
  port.is_staged = !port.bound;
  if (port.is_staged) {
    port.bound = tensor.type() == DataType::String
                     ? allocate_elements(tensor.info(), backend)
                     : port.staging.with_room_for(byte_size(tensor.info()), backend);
  }
  return !port.is_staged;
}

void deliver_output(const Port& port, const Tensor& tensor, const BackendPtr& backend) {
  if (!port.is_staged) return;
  const TensorState& state = Internal::state(tensor);
  if (tensor.is_contiguous() && state.backend != backend) {
    return copy_bytes({*backend, port.bound}, start_of(state), byte_size(tensor.info()));
  }
  const Tensor staged = Internal::tensor({View::dense(tensor.info()), backend, port.bound});
  const Tensor arrived = transfer(staged, state.backend);
  bind_operator(Copy{}, {&arrived, 1}, tensor).run();
}

}  // namespace tercet
