#include "scheduler/running/ports.hpp"

#include "scheduler/direct.hpp"

namespace tercet {
namespace {

bool is_usable_as_it_is(const TensorState& state, const Backend& backend) {
  return share_memory(*state.backend, backend) && state.view.offset == 0 &&
         state.view.is_contiguous();
}

bool is_one_transfer_away(const TensorState& state, const Backend& backend) {
  return state.backend->is_host() != backend.is_host() && state.view.is_contiguous();
}

BufferRange range_of(const TensorState& state) {
  return {*state.backend, state.buffer, state.view.offset * size_of(state.view.type)};
}

}  // namespace

void bind_input(Port& port, const Tensor& tensor, const BackendPtr& backend) {
  const TensorState& state = Internal::state(tensor);
  if (is_one_transfer_away(state, *backend)) {
    const std::size_t bytes = byte_size(tensor.info());
    port.bound = port.staging.with_room_for(bytes, *backend);
    copy_bytes(range_of(state), {*backend, port.bound}, bytes);
  } else if (is_usable_as_it_is(state, *backend)) {
    port.bound = state.buffer;
  } else {
    const Tensor moved = transfer(tensor, backend);
    const bool is_ready = is_usable_as_it_is(Internal::state(moved), *backend);
    port.bound = Internal::state(is_ready ? moved : packed_copy(moved)).buffer;
  }
}

void bind_output(Port& port, const Tensor& tensor, Backend& backend) {
  const TensorState& state = Internal::state(tensor);
  if (is_usable_as_it_is(state, backend)) {
    port.bound = state.buffer;
  } else if (tensor.type() == DataType::String) {
    port.bound = allocate_elements(tensor.info(), backend);
  } else {
    port.bound = port.staging.with_room_for(byte_size(tensor.info()), backend);
  }
}

void deliver_output(const Port& port, const Tensor& tensor, const BackendPtr& backend) {
  const TensorState& state = Internal::state(tensor);
  if (port.bound == state.buffer) return;
  if (is_one_transfer_away(state, *backend)) {
    return copy_bytes({*backend, port.bound}, range_of(state), byte_size(tensor.info()));
  }
  const Tensor staged = Internal::tensor({View::dense(tensor.info()), backend, port.bound});
  const Tensor arrived = transfer(staged, state.backend);
  bind_operator(Copy{}, {&arrived, 1}, tensor).run();
}

}  // namespace tercet
