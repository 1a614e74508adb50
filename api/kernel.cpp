#include "tercet/kernel.hpp"

#include <algorithm>
#include <memory>

#include "api/layouts/operators.hpp"
#include "core/base/fail.hpp"
#include "scheduler/direct.hpp"

namespace tercet {
namespace {

bool any_has_layout(const std::vector<TensorInfo>& inputs) {
  return std::ranges::any_of(inputs,
                             [](const TensorInfo& each) { return each.layout != Layout::Strided; });
}

template <class Check>
Status never_throwing(const Check& check) noexcept {
  try {
    return as_status(check);
  } catch (const std::exception&) {
    return {ErrorCode::OutOfMemory, "out of memory"};  // Short enough to need none.
  }
}

}  // namespace

struct Kernel::State {
  struct Step {
    const DeviceKernel& kernel() const { return *part->routine.kernels[index]; }

    const PreparedOperator::Part* part;
    std::size_t index;
    Bindings bindings;
  };

  State(const Operator& op, BoundOperator operation) : bound(std::move(operation)) {
    const BufferPtr& output = Internal::state(bound.output).buffer;
    for (const PreparedOperator::Part& part : bound.prepared.parts()) {
      const Bindings bindings = bound.prepared.bind(part, bound.inputs, output);
      for (std::size_t i = 0; i < part.routine.kernels.size(); ++i) {
        steps.push_back({&part, i, bindings});
      }
    }
    if (steps.size() == 1) {
      traits = steps[0].kernel().traits();
      return;
    }
    // An empty output needs no step. Several steps make one item, since each waits for the last.
    traits.name = name_of(op);
    traits.items = steps.empty() ? 0 : 1;
    traits.is_parallelisable = steps.empty() && bound.prepared.backend().is_host();
    for (const Step& step : steps) {
      traits.scratch_bytes = std::max(traits.scratch_bytes, step.kernel().traits().scratch_bytes);
    }
  }

  BoundOperator bound;
  std::vector<Step> steps;
  KernelTraits traits;
};

Kernel::Kernel(std::unique_ptr<State> state) : state_(std::move(state)) {}
Kernel::Kernel(Kernel&&) noexcept = default;
Kernel& Kernel::operator=(Kernel&&) noexcept = default;
Kernel::~Kernel() = default;

const Kernel::State& Kernel::state() const {
  if (!state_) reject("the kernel was moved from");
  return *state_;
}

const std::string& Kernel::name() const { return state().traits.name; }
Window Kernel::window() const { return {0, state().traits.items}; }
bool Kernel::is_parallelisable() const { return state().traits.is_parallelisable; }

std::size_t Kernel::scratch_bytes() const {
  const std::size_t needed = state().traits.scratch_bytes;
  return needed == 0 ? 0 : needed + kHostAlignment - 1;
}

void Kernel::run(Window window, std::span<std::byte> scratch) const {
  const KernelTraits& traits = state().traits;
  if (window.begin < 0 || window.end < window.begin || window.end > traits.items) {
    reject("{}: window [{}, {}) is not within the kernel's, [0, {})", name(), window.begin,
           window.end, traits.items);
  }
  if (!traits.is_parallelisable && window != this->window()) {
    reject("{}: the kernel is not parallelisable, so the window must be [0, {}), not [{}, {})",
           name(), traits.items, window.begin, window.end);
  }
  if (window.size() == 0) return;
  if (scratch.size() < scratch_bytes()) {
    reject("{}: scratch has {} bytes, but the kernel needs {}", name(), scratch.size(),
           scratch_bytes());
  }

  void* start = scratch.data();
  std::size_t space = scratch.size();
  if (traits.scratch_bytes > 0) std::align(kHostAlignment, traits.scratch_bytes, start, space);
  const std::span aligned(static_cast<std::byte*>(start), traits.scratch_bytes);
  const double share = static_cast<double>(window.size()) / static_cast<double>(traits.items);
  state_->bound.forget_old_output();
  for (const State::Step& step : state_->steps) {
    const trace::Span span = state_->bound.prepared.traced(*step.part, step.index, share);
    const DeviceKernel& kernel = step.kernel();
    kernel.run(step.bindings, traits.is_parallelisable ? window : kernel.window(), aligned);
  }
  state_->bound.prepared.backend().flush();
}

Status validate(const Operator& op, const std::vector<TensorInfo>& inputs,
                const TensorInfo& output) noexcept {
  return never_throwing([&] {
    if (any_has_layout(inputs)) return layouts::validate_on_arrays(nullptr, op, inputs, output);
    check_output(op, inputs, output);
    return Status();
  });
}

Status validate_on(const Device& device, const Operator& op, const std::vector<TensorInfo>& inputs,
                   const TensorInfo& output) noexcept {
  return never_throwing([&] {
    if (any_has_layout(inputs))
      return layouts::validate_on_arrays(Internal::backend(device).get(), op, inputs, output);
    const View result = View::dense(check_output(op, inputs, output));
    std::vector<View> views(inputs.size());
    std::transform(inputs.begin(), inputs.end(), views.begin(), View::dense);
    return device_support(*Internal::backend(device), views, result,
                          lower_operator(op, views, result));
  });
}

Kernel configure(const Operator& op, const std::vector<Tensor>& inputs, Tensor& output) {
  auto state = std::make_unique<Kernel::State>(op, bind_operator(op, inputs, output));
  output = state->bound.output;
  return Kernel(std::move(state));
}

}  // namespace tercet
