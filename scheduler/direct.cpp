#include "scheduler/direct.hpp"

#include <algorithm>

#include "core/base/fail.hpp"
#include "core/ir/builder.hpp"
#include "core/tensor/bad_index.hpp"
#include "scheduler/recent_calls.hpp"

namespace tercet {
namespace {

const TensorState& real_state(const Operator& op, const Tensor& tensor) {
  const TensorState& state = Internal::state(tensor);
  if (state.builder)
    reject("{}: a tensor inside Graph::capture has no memory to bind", name_of(op));
  return state;
}

// Such a tensor may join those of any device.
bool follows_others(const TensorState& state) {
  return state.backend->is_host() &&
         (state.view.rank() == 0 || state.view.type == DataType::String);
}

const BackendPtr& home_of(const Operator& op, std::span<const Tensor> inputs,
                          const Tensor& output) {
  for (const Tensor& input : inputs) {
    const TensorState& state = real_state(op, input);
    if (!follows_others(state)) return state.backend;
  }
  return real_state(op, output.defined() ? output : inputs[0]).backend;
}

void expect_on(const Backend& home, const Operator& op, std::string_view name,
               const TensorState& state) {
  if (share_memory(*state.backend, home)) return;
  const auto label = [](const DeviceInfo& info) {
    return info.limits.empty() ? info.name : fmt::format("{} as {}", info.name, info.limits);
  };
  reject("{}: {} is on {}, but the operator runs on {}; move it with to()", name_of(op), name,
         label(state.backend->info()), label(home.info()));
}

void expect_writable(const Operator& op, const View& output) {
  if (output.is_contiguous()) return;
  if (!is_elementwise(op)) reject("{}: the output must be contiguous", name_of(op));
  for (int axis = 0; axis < output.rank(); ++axis) {
    if (output.shape[axis] > 1 && output.strides[axis] == 0) {
      reject("{}: the output is broadcast along axis {}, so its elements overlap", name_of(op),
             axis);
    }
  }
}

void expect_no_hazard(const Operator& op, const KernelSpec& spec, std::span<const int> sources,
                      std::span<const Tensor> inputs, const TensorState& output) {
  for (std::size_t i = 0; i < sources.size(); ++i) {
    const View& read = spec.inputs[i];
    const Buffer& buffer = *Internal::state(inputs[sources[i]]).buffer;
    if (!overlap(buffer, read, *output.buffer, output.view)) continue;
    if (!is_elementwise(op) || buffer.host_data() != output.buffer->host_data() ||
        !is_in_step(read, spec.output))
      reject("{}: the output overlaps input {}", name_of(op), sources[i]);
  }
}

// A GPU reads and writes whole words. With gaps between narrow elements, one invocation would read
// a word while another writes the rest of it.
bool would_race_on_gpu(std::span<const Tensor> inputs, const Tensor& output) {
  if (!output.defined() || output.is_contiguous() || size_of(output.type()) >= 4) return false;
  const TensorState& target = Internal::state(output);
  return std::ranges::any_of(inputs, [&](const Tensor& input) {
    const TensorState& state = Internal::state(input);
    return state.buffer && target.buffer &&
           overlap(*state.buffer, state.view, *target.buffer, target.view);
  });
}

std::vector<View> views_of(const Operator& op, std::span<const Tensor> tensors) {
  std::vector<View> views;
  views.reserve(tensors.size());
  for (const Tensor& tensor : tensors) views.push_back(real_state(op, tensor).view);
  return views;
}

BoundOperator bind_on(const BackendPtr& home, const Operator& op, std::span<const Tensor> inputs,
                      Tensor output, const TensorInfo& result, const std::string& reason = {}) {
  std::vector<BufferPtr> buffers;
  buffers.reserve(inputs.size());
  for (const Tensor& input : inputs) {
    const TensorState& state = real_state(op, input);
    expect_on(*home, op, "an input", state);
    buffers.push_back(state.buffer);
  }
  if (!output.defined()) output = allocate_tensor(result, home);
  const TensorState& target = real_state(op, output);
  expect_on(*home, op, "the output", target);
  expect_writable(op, target.view);
  Launches launches = lower_operator(op, views_of(op, inputs), target.view);
  for (const auto& [spec, sources] : launches) expect_no_hazard(op, spec, sources, inputs, target);
  const auto prepare = [&] { return PreparedOperator(home, std::move(launches), reason); };
  return {in_context([&] { return name_of(op); }, prepare), std::move(buffers), std::move(output)};
}

Tensor run_on(const BackendPtr& home, const Operator& op, std::span<const Tensor> inputs,
              const Tensor& output, const TensorInfo& result, const std::string& reason = {}) {
  BoundOperator bound = bind_on(home, op, inputs, output, result, reason);
  in_context([&] { return name_of(op); }, [&] { bound.run(); });
  return std::move(bound.output);
}

Tensor run_and_remember(const BackendPtr& cpu, const Operator& op, std::span<const Tensor> inputs,
                        const Tensor& output, const TensorInfo& result) {
  BoundOperator bound = bind_on(cpu, op, inputs, output, result);
  in_context([&] { return name_of(op); }, [&] { bound.run(); });
  remember_call(op, inputs, output, {std::move(bound.prepared), cpu, View::dense(result)});
  return std::move(bound.output);
}

// Of all the checks, only that for overlap depends on the tensors' memory.
Tensor repeat(const PreparedCall& call, const Operator& op, std::span<const Tensor> inputs,
              Tensor output) {
  if (output.defined()) {
    for (const PreparedOperator::Part& part : call.prepared.parts())
      expect_no_hazard(op, part.spec, part.sources, inputs, Internal::state(output));
  } else {
    output = Internal::tensor(
        {call.result, call.home, allocate_elements(call.result.info(), *call.home)});
  }
  std::vector<BufferPtr> buffers;
  buffers.reserve(inputs.size());
  for (const Tensor& input : inputs) buffers.push_back(Internal::state(input).buffer);
  in_context([&] { return name_of(op); },
             [&] { call.prepared.run(buffers, Internal::state(output).buffer); });
  return output;
}

Status support_on(const Backend& device, const Operator& op, std::span<const Tensor> inputs,
                  const TensorInfo& result) {
  const std::vector<View> views = views_of(op, inputs);
  const View output = View::dense(result);
  return device_support(device, views, output, lower_operator(op, views, output));
}

Tensor run_near_gpu(const BackendPtr& gpu, const BackendPtr& cpu, const Operator& op,
                    std::span<const Tensor> inputs, const Tensor& output,
                    const TensorInfo& result) {
  const Status support = support_on(*gpu, op, inputs, result);
  std::vector<Tensor> moved;
  moved.reserve(inputs.size());
  for (const Tensor& input : inputs) {
    if (!follows_others(Internal::state(input)))
      expect_on(*gpu, op, "an input", Internal::state(input));
    moved.push_back(transfer(input, support ? gpu : cpu));
  }
  if (support && would_race_on_gpu(moved, output)) {
    bind_on(gpu, op, moved, output, result);  // For its checks.
    const Tensor apart = run_on(gpu, op, moved, {}, result);
    return run_on(gpu, Copy{}, {&apart, 1}, output, result);
  }
  if (support) return run_on(gpu, op, moved, output, result);

  gpu->fallbacks.note(name_of(op), support.message());
  const BackendPtr& destination = output.defined() ? real_state(op, output).backend : gpu;
  Tensor arrived = transfer(run_on(cpu, op, moved, {}, result, support.message()), destination);
  if (!output.defined()) return arrived;
  return run_on(destination, Copy{}, {&arrived, 1}, output, result);
}

}  // namespace

void BoundOperator::run() const {
  forget_old_output();
  prepared.run(inputs, Internal::state(output).buffer);
}

void BoundOperator::forget_old_output() const {
  const TensorState& state = Internal::state(output);
  if (std::ranges::find(inputs, state.buffer) != inputs.end()) return;
  forget_bad_indices(*state.backend, *state.buffer, byte_size(output.info()));
}

BoundOperator bind_operator(const Operator& op, std::span<const Tensor> inputs,
                            const Tensor& output) {
  const TensorInfo result = check_output(op, infos_of(inputs), output.info());
  const BackendPtr& home = home_of(op, inputs, output);
  if (const Status support = support_on(*home, op, inputs, result); !support) {
    fail(support.code(), "{}: {}", name_of(op), support.message());
  }
  if (!home->is_host() && would_race_on_gpu(inputs, output)) {
    fail(ErrorCode::Unsupported,
         "{}: a GPU's kernel cannot work in place on {} that is not contiguous; use compute_into()",
         name_of(op), output.type());
  }
  return bind_on(home, op, inputs, output, result);
}

Tensor execute(const Operator& op, std::span<const Tensor> inputs, const Tensor& output,
               const BackendPtr& cpu) {
  if (const PreparedCall* call = find_recent_call(op, inputs, output)) {
    return repeat(*call, op, inputs, output);
  }
  const TensorInfo result = check_output(op, infos_of(inputs), output.info());
  const TensorState& first = real_state(op, inputs[0]);
  if (const auto view = output_as_view(op, first.view); view && !output.defined()) {
    return Internal::tensor({.view = *view,
                             .backend = first.backend,
                             .buffer = first.buffer,
                             .is_read_only = first.is_read_only});
  }
  const BackendPtr& home = home_of(op, inputs, output);
  return home->is_host() ? run_and_remember(home, op, inputs, output, result)
                         : run_near_gpu(home, cpu, op, inputs, output, result);
}

Tensor record_or_execute(const Operator& op, std::span<const Tensor> inputs,
                         const BackendPtr& cpu) {
  for (const Tensor& input : inputs) {
    if (!input.defined()) continue;
    if (const auto& builder = Internal::state(input).builder)
      return builder->record(SymbolicOperator(op), inputs);
  }
  return execute(op, inputs, {}, cpu);
}

Tensor packed_copy(const Tensor& tensor) {
  return run_on(Internal::state(tensor).backend, Copy{}, {&tensor, 1}, {}, tensor.info());
}

bool share_memory(const Backend& a, const Backend& b) {
  return &a == &b || (a.is_host() && b.is_host());
}

void copy_bytes(const BufferRange& from, const BufferRange& to, std::size_t bytes) {
  if (bytes == 0) return;
  if (from.backend.is_host()) {
    to.backend.upload({from.buffer->host_data() + from.offset, bytes}, to.buffer, to.offset);
  } else if (to.backend.is_host()) {
    from.backend.download(from.buffer, from.offset, {to.buffer->host_data() + to.offset, bytes});
  } else {
    const BufferPtr staging = allocate_host(bytes);
    from.backend.download(from.buffer, from.offset, {staging->host_data(), bytes});
    to.backend.upload({staging->host_data(), bytes}, to.buffer, to.offset);
  }
}

BufferPtr copy_across(const BufferRange& from, std::size_t bytes, Backend& to) {
  BufferPtr copy = to.allocate(bytes);
  copy_bytes(from, {to, copy}, bytes);
  return copy;
}

Tensor transfer(const Tensor& tensor, const BackendPtr& to) {
  const TensorState& given = Internal::state(tensor);
  if (given.backend == to) return tensor;
  if (share_memory(*given.backend, *to))
    return Internal::tensor({.view = given.view,
                             .backend = to,
                             .buffer = given.buffer,
                             .is_read_only = given.is_read_only});
  if (tensor.type() == DataType::String) return tensor;

  const Tensor packed = tensor.is_contiguous() ? tensor : packed_copy(tensor);
  const TensorState& from = Internal::state(packed);
  const TensorInfo info = tensor.info();
  const std::size_t offset = from.view.offset * size_of(info.type);
  return Internal::tensor(
      {View::dense(info), to,
       copy_across({*from.backend, from.buffer, offset}, byte_size(info), *to)});
}

}  // namespace tercet
